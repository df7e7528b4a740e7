"""A reading of a box holds for each state in it, before any refining can hide a fault."""

import itertools
import random

import pytest

from dpverify.beliefs import limits
from dpverify.beliefs.cells import Cell, Question
from dpverify.beliefs.fields import field_of
from dpverify.beliefs.probability import ONE, probability
from dpverify.beliefs.reading.matching import Match
from dpverify.beliefs.reading.queries import Query
from dpverify.beliefs.reading.run import Method
from dpverify.beliefs.survey import Survey
from tests.beliefs import enumeration, random_queries


def check_reading(rng):
    """Gives how many states were decided along with others."""
    fields = [
        field_of(name, range(a := rng.randint(-9, 4), a + rng.randint(2, 8))) for name in "xy"
    ]
    whole = tuple(field.extent for field in fields)
    make = rng.choice([random_queries.number, random_queries.real])
    head = f"def query(x, y, s='red'):\n    return {make(rng, rng.randint(2, 3), False)}"
    x, y = map(rng.choice, whole)
    ((edge, _),) = enumeration.Oracle(head).outputs({"x": x, "y": y}).values()
    if isinstance(edge, Exception):
        return 0
    source = f"{head} {rng.choice(['<', '<=', '==', '>'])} {edge!r}\n"
    query = Query(enumeration.defined(source, rng.random() < 0.5), fields, {})
    answer = Question(query, Match.of(True, typed=True))
    chances, decided = {}, 0
    for piece in Survey((), Method.BOXES, 10_000).pieces([Cell(whole, ONE, ONE, (answer,))]):
        chances |= dict.fromkeys(itertools.product(*piece.cell.box), (piece.low, piece.high))
        decided += piece.size * (piece.size > 1 and piece.split is None)
    oracle = enumeration.Oracle(source)
    for x, y in itertools.product(*whole):
        low, high = map(probability, chances.get((x, y), (0, 0)))
        assert low <= ("True" in oracle.outputs({"x": x, "y": y})) <= high, (source, whole, x, y)
    return decided


@pytest.mark.parametrize("few", [2, 2048])
def test_each_state_is_within_its_reading(few, monkeypatch):
    for name in ("FEW", "RESIDUES"):
        monkeypatch.setattr(limits, name, few)
    rng = random.Random(few)
    assert sum(check_reading(rng) for _ in range(700)) > 3000
