"""How much an observation tells of a secret: exact channels, estimates from samples, beliefs."""
