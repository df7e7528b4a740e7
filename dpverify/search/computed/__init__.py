"""The search on computed probabilities. Only `witness` certifies; the rest makes proposals."""
