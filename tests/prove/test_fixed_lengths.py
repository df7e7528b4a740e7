"""Fixing the length of the input makes a claim weaker, and so no harder to prove."""

import dataclasses

import pytest

from dpverify.api.decorator import mechanism_of
from dpverify.lang.lower import lower
from dpverify.mechanisms import lyu, noisy_max, sparse_vector
from dpverify.proofs import Proof
from dpverify.prove.prover import prove


@pytest.mark.parametrize(
    "function, is_right",
    [
        (sparse_vector.sparse_vector, True),
        (sparse_vector.gap_sparse_vector, True),
        (noisy_max.top_k, True),
        (sparse_vector.wrong_sparse_vector, False),
        (lyu.wrong_lyu_6, False),
    ],
)
def test_at_twenty_entries(function, is_right):
    mechanism = mechanism_of(function)
    private = {name: dataclasses.replace(r, length=20) for name, r in mechanism.private.items()}
    fixed = dataclasses.replace(mechanism, private=private)
    assert isinstance(prove(fixed, lower(mechanism.function), {}, 60), Proof) == is_right
