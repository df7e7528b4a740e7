import math
from contextlib import suppress

import numpy as np
import pytest

from dpverify.api.decorator import mechanism_of
from dpverify.events.json_form import from_json, to_json
from dpverify.events.nodes import Number, OnGrid, lowest_bit
from dpverify.floats.joins import joins
from dpverify.floats.rounding import FloatingPointPass
from dpverify.floats.run import audit
from dpverify.lang.ir import OutsideSubset
from dpverify.lang.lower import lower
from dpverify.mechanisms import floating_point, partial_sums, sparse_vector
from dpverify.outcomes import Block, Slot
from dpverify.sample.runner import Case
from dpverify.search.bench import Bench
from dpverify.search.certify import refutes
from dpverify.settings import Settings
from tests.floats import float_subjects as subjects
from tests.floats import odd_relations

AMPLE = 600  # seconds: the number of runs ends each search
BEYOND_THE_LEAST = {"cast_then_compared", "long_sum_in_single"}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a busy machine, no run may pass for one that stalls."""
    for module in ("suspects", "rounding"):
        monkeypatch.setattr(f"dpverify.floats.{module}.PATIENCE", AMPLE)


def program_of(function):
    with suppress(OutsideSubset):
        return lower(mechanism_of(function).function)


def pass_for(function, seed=0, **settings):
    program = program_of(function)
    settings = Settings(seed=seed, **settings)
    return FloatingPointPass(mechanism_of(function), program, settings, program is not None)


@pytest.mark.parametrize("function", subjects.LEAKY, ids=lambda function: function.__name__)
def test_a_leak_is_certified(function):
    floats = pass_for(function)
    witness = floats.least(AMPLE)
    if function.__name__ in BEYOND_THE_LEAST:
        witness = witness or floats.further(AMPLE)
    assert witness.kind == "floating-point" and refutes(witness)
    assert Case(witness.inputs, witness.parameters).is_covered_by(mechanism_of(function))


@pytest.mark.parametrize(
    "function",
    [*subjects.SOUND, floating_point.snapping, floating_point.offset_sum],
    ids=lambda function: function.__name__,
)
def test_no_alarm_is_false_even_at_a_large_alpha(function):
    assert [pass_for(function, seed, alpha=0.01).least(AMPLE) for seed in range(2)] == [None] * 2


@pytest.mark.parametrize("name", odd_relations.RELATIONS)
def test_every_relation_gets_inputs(name):
    mechanism = mechanism_of(odd_relations.ignoring(odd_relations.RELATIONS[name]))
    assert FloatingPointPass(mechanism, None, Settings()).least(AMPLE) is None


@pytest.mark.parametrize("function", [odd_relations.two_private, odd_relations.with_a_seed])
def test_inputs_stay_in_range(function):
    assert pass_for(function).least(AMPLE) is None


def test_the_range_ends_where_the_declarations_do():
    """Doubles break this sum at 2**53, which only the bounds of the other subject name."""
    assert pass_for(odd_relations.unbounded_sum).least(AMPLE) is None
    assert pass_for(subjects.absorbed_by_a_large_entry).least(AMPLE)


def test_an_input_that_stalls_is_left_out(monkeypatch):
    monkeypatch.undo()
    floats = pass_for(odd_relations.stalls_on_large_values)
    assert floats.least(AMPLE) is None
    assert "did not return in time" in floats.bench.notes[0]


@pytest.mark.parametrize(
    ("function", "lines"),
    [
        (subjects.inverse_cdf, [3]),
        (subjects.inverse_cdf_in_the_subset, [3]),
        (subjects.own_generator, [2]),
        (subjects.deep_in_a_result, [3]),
        (subjects.noise_beside_each_entry, [2]),
        (subjects.post_processed, []),
        (subjects.post_processed_by_numpy, []),
        (partial_sums.smart_sum, []),  # its join is noised again before it is released
    ],
)
def test_joins_are_found_by_line(function, lines):
    mechanism = mechanism_of(function)
    first = mechanism.function.__code__.co_firstlineno
    assert [at.line - first for at in joins(mechanism, program_of(function))] == lines


def test_the_lowest_bit_agrees_with_exact_arithmetic():
    values = np.random.default_rng(0).integers(1, 0x7FF << 52, 2000).view(float)
    values = [*values.tolist(), *(-values).tolist(), 5e-324, 1.0, -6.0, 2.0**1023]
    ratios = [value.as_integer_ratio() for value in values]
    expected = [(top & -top).bit_length() - bottom.bit_length() for top, bottom in ratios]
    assert lowest_bit(np.array(values)).tolist() == expected


@pytest.mark.parametrize("on", [True, False])
def test_a_grid_event_is_its_own_text(on):
    event = OnGrid(Number("out"), -2, on)
    values = [0.0, -0.0, 0.25, -0.375, 1e-300, -1e-300, 1e300]
    block = Block(Slot.FLOAT, len(values) + 2, (np.array([*values, math.nan, math.inf]),))
    assert event.count([block]) == sum(eval(event.text(), {"out": out}) for out in values)
    assert from_json(to_json(event)) == event


def test_the_audit_certifies_what_its_runs_allow(monkeypatch):
    monkeypatch.setattr("dpverify.search.bench.Bench.runs_within", lambda *_: 1_000_000)
    found = audit(mechanism_of(subjects.batched), None, Settings(seconds=AMPLE))
    assert found.witness is found.highest and found.highest.epsilon_lower > 9


def test_the_audit_finds_nothing_in_a_noise_call():
    function = subjects.laplace_call
    found = audit(mechanism_of(function), program_of(function), Settings(seconds=AMPLE))
    assert found.highest is None and found.runs > 0


def test_the_last_bit_of_a_gap_tells_where_the_noisy_threshold_fell():
    mechanism = mechanism_of(sparse_vector.gap_sparse_vector)
    bench, fine = (
        Bench(mechanism, None, Settings(seconds=AMPLE)),
        OnGrid(Number("out[0]"), -39, False),
    )
    counts = []
    for threshold in (8192.0 - 40, 8192.0 + 40):
        inputs = {"answers": [8192.0 + 100]}
        case = Case((inputs, inputs), {**mechanism.defaults(), "threshold": threshold})
        counts.append(bench.tally(case, fine, 200)[0])
    assert counts == [200, 0]
