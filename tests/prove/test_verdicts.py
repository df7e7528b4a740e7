import pytest

from dpverify.proofs import NoProof, Proof
from tests.prove import (
    cautions,
    compositions,
    near_misses,
    sparse_vectors,
    traps,
    traps_declared,
    traps_flow,
    traps_values,
    winners,
)
from tests.prove.asking import answer, mechanisms_in

RIGHT = mechanisms_in(compositions, sparse_vectors, winners)
WRONG = mechanisms_in(cautions, near_misses, traps, traps_declared, traps_flow, traps_values)


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_mechanism_is_proved(name):
    found = answer(RIGHT[name])
    assert isinstance(found, Proof), found


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_mechanism_is_not_proved(name):
    assert isinstance(answer(WRONG[name]), NoProof)
