"""Each local mechanism loses just what it claims, each twin more, and no estimator has a bias."""

import numpy as np
import pytest

from dpverify.api.decorator import mechanism_of
from dpverify.mechanisms import hadamard_response as hadamard
from dpverify.mechanisms import local_hashing as hashing
from dpverify.mechanisms import one_bit_mean as one_bit
from dpverify.mechanisms import randomized_response as response
from dpverify.mechanisms import rappor, treehist, treehist_wrong
from dpverify.mechanisms import unary_encoding as unary
from tests.local.enumeration import distribution, worst_loss

BITS = [False, True]
SMALL_FILTER = {"size": 4, "hashes": 2}
WIDE = [item * 0x0F0F0F0F + item for item in range(16)]
TWINS = [
    (response, "randomized_response", BITS, {"epsilon": 0.3}),
    (response, "warner", BITS, {"p": 0.8}),
    (response, "two_coin_survey", BITS, {}),
    (response, "k_randomized_response", range(5), {"k": 5, "epsilon": 2.0}),
    (unary, "symmetric_unary", range(3), {"k": 3, "epsilon": 0.3}),
    (unary, "optimised_unary", range(3), {"k": 3, "epsilon": 0.3}),
    (hashing, "local_hashing", range(8), {"user": 5, "buckets": 3}),
    (hadamard, "hadamard_response", range(4), {"bits": 2, "epsilon": 0.3}),
    (one_bit, "one_bit_mean", [0.0, 1.0, 3.0], {"top": 3.0}),
    (rappor, "one_time_rappor", range(12), SMALL_FILTER | {"f": 0.5}),
    (rappor, "rappor", range(12), SMALL_FILTER | {"f": 0.5, "p": 0.5, "q": 0.75}),
]
RIGHT = [(getattr(module, name), *rest) for module, name, *rest in TWINS]
RIGHT += [(treehist.report, WIDE, {})]
WRONG = [(getattr(module, "wrong_" + name), *rest) for module, name, *rest in TWINS]
WRONG += [(f, WIDE, {}) for name, f in vars(treehist_wrong).items() if name.startswith("wrong_")]


@pytest.mark.parametrize(("mechanism", "inputs", "parameters"), RIGHT)
def test_the_claim_is_the_exact_loss(mechanism, inputs, parameters):
    claim = mechanism_of(mechanism).claim_at(parameters).epsilon
    assert worst_loss(mechanism, inputs, parameters) == pytest.approx(claim, rel=1e-9)


@pytest.mark.parametrize(("mechanism", "inputs", "parameters"), WRONG)
def test_a_twin_loses_more_than_it_claims(mechanism, inputs, parameters):
    claim = mechanism_of(mechanism).claim_at(parameters).epsilon
    assert worst_loss(mechanism, inputs, parameters) > 1.05 * claim


@pytest.mark.parametrize(
    ("mechanism", "estimator", "held", "parameters", "truth"),
    [
        (response.randomized_response, response.estimate_randomized_response, True, {}, 1),
        (response.warner, response.estimate_warner, False, {"p": 0.9}, 0),
        (response.warner, response.estimate_warner, True, {}, 1),
        (response.two_coin_survey, response.estimate_two_coin_survey, True, {}, 1),
        (
            response.k_randomized_response,
            response.estimate_k_randomized_response,
            2,
            {"k": 3, "epsilon": 0.3},
            [0, 0, 1],
        ),
        (unary.symmetric_unary, unary.estimate_symmetric_unary, 1, {"epsilon": 2}, [0, 1, 0, 0]),
        (unary.optimised_unary, unary.estimate_optimised_unary, 1, {"epsilon": 2}, [0, 1, 0, 0]),
        (hadamard.hadamard_response, hadamard.estimate_hadamard_response, 5, {}, np.eye(8)[5]),
        (one_bit.one_bit_mean, one_bit.estimate_one_bit_mean, 2.5, {"top": 4, "epsilon": 2}, 2.5),
    ],
)
def test_the_expected_estimate_from_one_person_is_the_truth(
    mechanism, estimator, held, parameters, truth
):
    law = distribution(mechanism, held, **parameters)
    mean = sum(p * np.array(estimator([sent], **parameters)) for sent, p in law.items())
    assert mean == pytest.approx(truth, abs=1e-9)


def test_rappor_estimates_without_bias():
    for mechanism, noise in ((rappor.rappor, {}), (rappor.one_time_rappor, {"p": 0, "q": 1})):
        law = distribution(mechanism, 1, f=0.5, **SMALL_FILTER)
        mean = sum(
            p * np.array(rappor.estimate_rappor([sent], [0, 1], 2, 0.5, **noise))
            for sent, p in law.items()
        )
        assert mean == pytest.approx([0, 1], abs=1e-9)


def test_rappor_refuses_candidates_that_it_cannot_tell_apart():
    with pytest.raises(ValueError, match="cannot be told apart"):
        rappor.estimate_rappor([rappor.rappor(0)], range(21))


def test_estimates_from_many_people():
    items = [7] * 6000 + [2] * 3000 + [4] * 1000
    hashed = {user: hashing.local_hashing(x, user, 8, 2.0) for user, x in enumerate(items)}
    unary_bits = [unary.optimised_unary(x, 8, 2.0) for x in items]
    entries = [hadamard.hadamard_response(x, 3, 2.0) for x in items]
    for counts in (
        [hashing.estimate_local_hashing(hashed, item, 8, 2.0) for item in range(8)],
        unary.estimate_optimised_unary(unary_bits, 2.0),
        hadamard.estimate_hadamard_response(entries, 3, 2.0),
    ):
        assert counts == pytest.approx(np.bincount(items), abs=500)  # about four deviations


def test_the_transform_is_the_matrix_of_parities():
    matrix = [[(-1) ** (row & column).bit_count() for column in range(16)] for row in range(16)]
    assert hadamard.hadamard_transform(np.eye(16)).tolist() == matrix
    assert [hadamard.parity(x) for x in WIDE] == [x.bit_count() % 2 for x in WIDE]
