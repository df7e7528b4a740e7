"""Looks for a certificate. Nothing here is trusted: a fault can lose a proof, never forge one."""
