"""Probabilities of outcomes, computed from the program with rigorous bounds."""
