"""Asks the prover about a function, without the rest of a check."""

from dpverify.api.decorator import mechanism_of
from dpverify.lang.ir import OutsideSubset
from dpverify.lang.lower import lower
from dpverify.proofs import NoProof
from dpverify.prove.prover import prove

AMPLE = 120  # seconds, so that a busy machine changes no answer


def answer(function, seconds=AMPLE, **pinned):
    mechanism = mechanism_of(function)
    mechanism.raise_fault()
    try:
        return prove(mechanism, lower(mechanism.function), pinned, seconds)
    except OutsideSubset as outside:
        return NoProof(outside.position, outside.reason)


def mechanisms_in(*modules):
    """By a name that tells them apart."""
    return {
        f"{module.__name__.rpartition('.')[2]}.{name}": value
        for module in modules
        for name, value in vars(module).items()
        if callable(value) and mechanism_of(value) and value.__module__ == module.__name__
    }
