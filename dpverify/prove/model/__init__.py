"""Turns a program into a trace: formulas that describe one run, on inputs of any length."""
