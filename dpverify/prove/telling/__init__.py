"""Puts a proof, or the reason that there is none, in the user's terms."""
