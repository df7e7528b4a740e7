import pytest

from dpverify.api.decorator import mechanism_of
from dpverify.proofs import NoProof, Proof
from tests.programs.long_mechanisms import STEPS, long_source
from tests.programs.sources import define
from tests.prove import (
    cautions,
    compositions,
    near_misses,
    sparse_vectors,
    textbook_choices,
    textbook_gaps,
    textbook_spellings,
    textbook_statistics,
    traps,
    traps_choices,
    traps_declared,
    traps_edges,
    traps_flow,
    traps_records,
    traps_sums,
    traps_thresholds,
    traps_values,
    winners,
)
from tests.prove.asking import answer, mechanisms_in

RIGHT = mechanisms_in(compositions, sparse_vectors, winners)
RIGHT |= mechanisms_in(textbook_choices, textbook_spellings, textbook_statistics)
OPEN = mechanisms_in(textbook_gaps)
WRONG = mechanisms_in(cautions, near_misses, traps, traps_declared, traps_flow, traps_values)
WRONG |= mechanisms_in(traps_edges, traps_thresholds, traps_choices, traps_sums, traps_records)


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_mechanism_is_proved(name):
    found = answer(RIGHT[name])
    assert isinstance(found, Proof), found


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_mechanism_is_not_proved(name):
    assert isinstance(answer(WRONG[name]), NoProof)


@pytest.mark.parametrize("name", STEPS)
def test_the_long_mechanisms_of_the_benchmark_are_proved(name):
    assert answer(define(long_source(name, steps=4))).cost == "epsilon"


@pytest.mark.parametrize("start, step", [("3", "y * y"), ("[1]", "y + y")])
def test_a_constant_that_explodes_is_given_up(start, step):
    function = define(f"""
        @dp.mechanism(private=dict(x=dp.within(1)), epsilon=1)
        def f(x: float):
            y = {start}
            for _ in range(60):
                y = {step}
            return dp.laplace(x, 1), y
    """)
    assert "too large" in answer(function).reason


@pytest.mark.parametrize("name", OPEN)
def test_what_the_docs_list_as_open_stops_at_a_line_of_its_own(name):
    found = answer(OPEN[name])
    assert isinstance(found, NoProof)
    assert found.position.line > mechanism_of(OPEN[name]).position.line
