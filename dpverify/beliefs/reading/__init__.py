"""Runs a query on a whole box of secrets at once."""
