"""What an observer believes of a secret, and how far a query can sharpen that belief."""

from dpverify.beliefs.belief import Belief
from dpverify.beliefs.errors import LooseBound, QueryError, Refused
from dpverify.beliefs.policy import Policy

__all__ = ["Belief", "LooseBound", "Policy", "QueryError", "Refused"]
