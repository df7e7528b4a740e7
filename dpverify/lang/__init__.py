"""The front end: a subset of Python, lowered to a small IR."""
