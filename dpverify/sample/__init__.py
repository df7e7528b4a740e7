"""Ways to draw many outcomes of a mechanism."""
