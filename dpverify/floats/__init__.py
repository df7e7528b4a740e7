"""The passes that only the real function can answer: floating point, and running time."""
