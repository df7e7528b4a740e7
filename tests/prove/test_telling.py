"""What the prover says besides yes and no."""

import inspect
import linecache
import math

import pytest

import dpverify as dp
from dpverify.api.decorator import mechanism_of
from dpverify.errors import MechanismError
from dpverify.lang.lower import lower
from dpverify.mechanisms import gaussian, laplace, lyu, noisy_max, partial_sums, sparse_vector
from dpverify.proofs import NoProof, Proof
from dpverify.prove.prover import upper_bound
from tests.programs.sources import define
from tests.prove import cautions
from tests.prove.asking import AMPLE, answer


def line_at(position):
    return linecache.getline(position.file, position.line)


def test_the_cost_of_a_false_claim_is_a_formula():
    bound = answer(lyu.wrong_lyu_4).provable
    assert bound.cost == "(1 + 6*cutoff) * epsilon / 4"
    assert [entry.cost for entry in bound.ledger] == ["epsilon / 4", "3 * cutoff * epsilon / 2"]


@pytest.mark.parametrize(
    ("function", "old"),
    [
        (lyu.wrong_lyu_4, "4 / (3 * epsilon)"),
        (laplace.wrong_bounded_sum, "(hi - lo) / epsilon"),
        (laplace.wrong_histogram, "1 / epsilon"),
        (noisy_max.wrong_noisy_max_gumbel, "1 / epsilon"),
        (sparse_vector.wrong_numeric_sparse_vector, "cutoff / epsilon"),
    ],
)
def test_a_repair_pasted_in_is_proved(function, old):
    [(position, scale)] = answer(function).repair.scales
    line = line_at(position)
    assert old in line
    source = inspect.getsource(function).replace(line, line.replace(old, scale))
    assert isinstance(answer(define(source, function.__name__)), Proof)


def test_a_repair_does_not_use_a_name_whose_meaning_has_changed():
    source = """
    @dp.mechanism(private={"x": dp.within(1)})
    def f(x: float, epsilon: float = 1.0):
        epsilon = 4 * epsilon
        return dp.laplace(x, 1 / epsilon)
    """
    [(_, scale)] = answer(define(source)).repair.scales
    assert isinstance(answer(define(source.replace("1 / epsilon", scale))), Proof)


def test_no_scale_repairs_a_cost_that_grows():
    found = answer(lyu.wrong_lyu_3)
    assert found.repair is None
    assert "grows with the length" in found.reason


@pytest.mark.parametrize(
    ("function", "code", "words"),
    [
        (lyu.wrong_lyu_5, "answer >= bar", "can go the other way"),
        (laplace.wrong_mean, "return total /", "can differ between neighbours"),
        (cautions.wrong_scale_from_the_data, "dp.laplace", "scale of this noise depends"),
        (cautions.wrong_gumbel_release, "dp.gumbel", "one direction"),
        (cautions.wrong_gaussian_without_delta, "dp.gaussian", "needs a claim with a delta"),
        (cautions.wrong_for_a_user_with_many_rows, "dp.laplace", "grows with the length"),
    ],
)
def test_a_proof_that_stops_names_the_line_and_the_reason(function, code, words):
    found = answer(function)
    assert code in line_at(found.position)
    assert words in found.reason


def test_a_failed_proof_suggests_the_parameters_that_break_the_claim():
    leads = answer(cautions.wrong_for_large_epsilon).leads
    assert leads
    assert all(lead.parameters["epsilon"] >= 12 for lead in leads)


def test_a_failed_proof_suggests_inputs():
    [lead] = answer(cautions.wrong_past_32_entries).leads
    first, second = (side["qs"] for side in lead.inputs)
    assert 0 < abs(first[32] - second[32]) <= 1


def test_a_proof_is_explained_by_shift_cost_and_invariant():
    said = {
        line_at(at).strip(): text for at, text in answer(sparse_vector.sparse_vector).explanation
    }
    bar, loop, query = said.values()
    assert "moves by 1" in bar and "epsilon / 2" in bar
    assert "the cost so far <= 2 * hits" in loop
    assert "above the bar" in query and "epsilon / 2" in query


def test_a_proof_lists_what_it_trusts():
    trusted = answer(laplace.bounded_sum, lo=0.0).trusted
    assert trusted == ("every record of values is in the declared domain", "lo is pinned to 0.0")


def test_pinning_a_parameter_narrows_the_claim():
    assert isinstance(answer(laplace.wrong_count), NoProof)
    assert isinstance(answer(laplace.wrong_count, epsilon=2.0), Proof)


def test_assumptions_that_nothing_satisfies_are_an_error():
    @dp.mechanism(private={"x": dp.within(1)}, assume=lambda epsilon: epsilon < 0)
    def vacuous(x: float, epsilon: float):
        return x

    with pytest.raises(MechanismError, match="no values"):
        answer(vacuous)


def test_a_domain_that_contradicts_the_annotation_is_refused():
    @dp.mechanism(private={"rows": dp.add_remove({"x": bool})})
    def misdeclared(rows: list[float], epsilon: float = 1.0):
        return dp.laplace(len(rows), 1 / epsilon)

    assert "does not fit" in answer(misdeclared).reason


def test_running_out_of_time_is_no_proof():
    assert "ran out of time" in answer(sparse_vector.sparse_vector, seconds=0).reason


@pytest.mark.parametrize(
    ("function", "parameters", "expected"),
    [
        (lyu.wrong_lyu_4, {"threshold": 0.0, "cutoff": 2, "epsilon": 1.0}, 3.25),
        (partial_sums.smart_sum, {"block": 3, "epsilon": 0.5}, 1.0),
        (lyu.wrong_lyu_5, {"threshold": 0.0, "epsilon": 1.0}, None),
        (lyu.wrong_lyu_3, {"threshold": 0.0, "cutoff": 1, "epsilon": 1.0}, None),
    ],
)
def test_upper_bounds(function, parameters, expected):
    mechanism = mechanism_of(function)
    assert upper_bound(mechanism, lower(mechanism.function), parameters, AMPLE) == expected


def test_the_upper_bound_of_gaussian_noise_is_on_its_exact_curve():
    mechanism = mechanism_of(gaussian.gaussian_classic)
    parameters = {"epsilon": 0.5, "delta": 1e-5}
    epsilon = upper_bound(mechanism, lower(mechanism.function), parameters, AMPLE)
    sigma = math.sqrt(2 * math.log(1.25e5)) / 0.5
    near, far = (math.erfc((epsilon * sigma + x / sigma) / math.sqrt(2)) / 2 for x in (-0.5, 0.5))
    assert near - math.exp(epsilon) * far == pytest.approx(1e-5, rel=1e-6)
