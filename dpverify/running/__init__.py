"""Finds, loads and runs mechanisms, each in a process that can be killed."""
