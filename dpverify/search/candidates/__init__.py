"""Proposes cases: values of the public parameters, and pairs of neighbouring inputs."""
