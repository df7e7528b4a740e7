"""The search finds what is wrong, with a witness that a person can read."""

import importlib
import math

import pytest

import dpverify as dp
from dpverify.gallery import examples
from dpverify.mechanisms import lyu, sniper, sparse_vector
from tests.search import faults
from tests.search.searching import black_box, computed, sampled, searched

LYU = [lyu.wrong_lyu_3, lyu.wrong_lyu_4, lyu.wrong_lyu_5, lyu.wrong_lyu_6]
# Their faults are in floating point or in running time, which have passes of their own.
OTHER_PASSES = ("floating_point", "timing")


def name_of(function):
    return function.__name__


def wrong_entries():
    return [
        pytest.param(getattr(module, entry.name), id=f"{entry.module}.{entry.name}")
        for entry in examples()
        if entry.expected == "violated" and entry.module not in OTHER_PASSES
        for module in [importlib.import_module(f"dpverify.mechanisms.{entry.module}")]
    ]


@pytest.mark.parametrize("function", wrong_entries())
def test_every_wrong_entry_of_the_gallery_has_a_computed_witness(function):
    assert searched(function).witness.method == "computed"


@pytest.mark.parametrize("function", LYU, ids=name_of)
def test_computed_witnesses_against_sparse_vectors_are_small(function):
    witness = computed(function).witness
    assert witness.epsilon_lower > witness.claim.epsilon == 1
    assert len(witness.inputs[0]["answers"]) <= 5
    assert len(witness.event) <= 60
    assert witness.probabilities[0] > 1e-3
    assert witness.counts is None


@pytest.mark.parametrize("function", LYU, ids=name_of)
def test_samples_alone_refute_the_sparse_vectors(function):
    witness = sampled(function).witness
    assert witness.method == "sampled"
    assert witness.epsilon_lower > witness.claim.epsilon
    assert len(witness.inputs[0]["answers"]) <= 10


def test_a_computed_witness_does_not_depend_on_the_seed():
    first, second = (searched(lyu.wrong_lyu_6, seed=seed).witness for seed in (1, 2))
    assert first == second


def test_a_raw_release_once_in_ten_million_runs():
    witness = computed(faults.rare_raw_release).witness
    assert witness.epsilon_lower == math.inf
    assert witness.probabilities == (pytest.approx(1e-7), 0)


def test_a_support_that_differs():
    witness = computed(faults.clamped_noise).witness
    assert witness.epsilon_lower == math.inf
    assert 0 < witness.probabilities[0] < 1e-8


def test_the_end_of_a_support_to_which_no_slope_leads():
    assert computed(faults.redrawn_noise).witness.epsilon_lower > 10


@pytest.mark.parametrize(
    "function", [faults.laplace, faults.noisy_max, faults.above_threshold], ids=name_of
)
def test_a_claim_that_is_one_percent_too_small(function):
    witness = computed(function).witness
    true = witness.parameters["epsilon"]
    assert 0.99 * true < witness.epsilon_lower <= true


def test_a_gaussian_just_off_its_curve():
    assert 1 < computed(faults.gaussian_off_the_curve).witness.epsilon_lower < 1.001


def test_a_rho_that_is_one_percent_too_small():
    witness = computed(faults.gaussian_in_rho).witness
    assert witness.claim.rho < witness.rho_lower <= witness.claim.rho / 0.99


def test_public_parameters_are_searched_too():
    assert computed(faults.large_epsilon).witness.parameters["epsilon"] >= 12
    assert "`cutoff: int`" in computed(faults.fractional_cutoff).witness.hint


def test_what_cannot_be_computed_is_sampled():
    @faults.NUMBER
    def product(x: float, epsilon: float = 1.0):
        return dp.laplace(x, 0.1 / epsilon) * dp.uniform(1, 2)

    assert computed(product).witness is None
    assert searched(product).witness.method == "sampled"


@pytest.mark.parametrize("engine", [sampled, black_box])
def test_the_sign_of_a_zero_is_an_outcome(engine):
    @faults.NUMBER
    def signed(x: float, epsilon: float = 1.0):
        return 0.0 if x > 0 else -0.0

    assert "repr(out) == '-0.0'" in engine(signed).witness.event


def test_a_nan_is_no_disagreement_between_model_and_function():
    @dp.mechanism(private={"xs": dp.add_remove(dp.reals(nan=True))})
    def total(xs: list[float], epsilon: float = 1.0):
        return dp.laplace(sum(min(max(x, 0.0), 1.0) for x in xs), 1 / epsilon)

    result = searched(total, seconds=10)
    assert "nan" in repr(result.witness.inputs)
    assert not result.notes


@pytest.mark.parametrize(
    "function",
    [
        sparse_vector.sparse_vector,
        lyu.lyu_2,
        sparse_vector.adaptive_sparse_vector,
        sniper.laplace,
        sniper.noisy_max_exponential,
        sniper.truncated_geometric,
    ],
    ids=name_of,
)
def test_tight_right_mechanisms_have_no_computed_witness(function):
    result = computed(function, seconds=5)
    assert result.pairs > 0
    assert (result.witness, result.notes) == (None, ())


def test_a_fault_at_a_great_fixed_length():
    @dp.mechanism(private={"loads": dp.linf(2, length=500)}, epsilon=1.0)
    def alarms(loads: list[float]):
        level = dp.laplace(50.0, 4.0)
        return [dp.laplace(load, 8.0) > level for load in loads]

    assert len(searched(alarms).witness.inputs[0]["loads"]) == 500
