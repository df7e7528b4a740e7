"""No bound is on the wrong side of the truth, whatever the method and however soon it stops."""

import random
import warnings

import pytest

import dpverify as dp
from dpverify.beliefs import limits
from tests.beliefs import enumeration, random_queries


def force_boxes(monkeypatch, rng):
    settings = {
        "SMALL": 0,
        "ENUMERABLE": 0,
        "BOX_STEPS": rng.choice([3, 20, 100, 1000, 100_000]),
        "FEW": rng.choice([2, 4, 2048]),
        "FEW_TIED": rng.choice([2, 16]),
        "RESIDUES": rng.choice([2, 1000]),
        "TIE_TERMS": rng.choice([0, 2000]),
        "UNDECIDED": rng.choice([2, 256]),
    }
    for name, value in settings.items():
        monkeypatch.setattr(limits, name, value)


def compare(rng, is_exact):
    """Asks a chain of queries, and gives the number of comparisons made."""
    belief, states = random_queries.prior(rng)
    compared = 0
    for _ in range(3):
        source, on = random_queries.query(rng), random_queries.guess(rng)
        query = enumeration.defined(source, with_source=rng.random() < 0.6)
        cases = enumeration.posteriors(states, source)
        if all(isinstance(output, Exception) for output, _ in cases):
            continue
        truths = [enumeration.vulnerability(posterior, on) for _, posterior in cases]
        with warnings.catch_warnings(action="ignore", category=dp.LooseBound):
            least = belief.least_case(query, on)
        assert least <= min(truths), source
        assert not is_exact or least == pytest.approx(min(truths), rel=1e-12), source
        bounds = belief.bounds(query, on)
        output, states = rng.choice(cases)
        belief = belief.after(query, output)
        after = belief.bounds(on=on), enumeration.vulnerability(states, on)
        for (lower, upper), truth in ((bounds, max(truths)), after):
            assert lower <= truth <= upper, source
            assert not is_exact or upper == pytest.approx(lower, rel=1e-12), source
            compared += 1
    return compared


@pytest.mark.parametrize("seed", range(4))
def test_small_spaces_are_exact(seed):
    rng = random.Random(seed)
    assert sum(compare(rng, is_exact=True) for _ in range(15)) > 60


@pytest.mark.parametrize("seed", range(8))
def test_boxes_bracket_the_truth(seed, monkeypatch):
    rng, compared = random.Random(seed), 0
    for _ in range(20):
        force_boxes(monkeypatch, rng)
        compared += compare(rng, is_exact=False)
    assert compared > 80


def check_buckets(rng, monkeypatch):
    force_boxes(monkeypatch, rng)
    monkeypatch.setattr(limits, "FEW", 1)
    forms = [
        "F",
        "F // K",
        "(3 * F + 1) // K * 2",
        "-F // K",
        "round(F, -1)",
        "F % K",
        "F // K + y",
    ]

    def function():
        parts = [
            rng.choice(forms).replace("F", rng.choice("xxy")) for _ in range(rng.randint(1, 2))
        ]
        return f"def query(x, y):\n    return {', '.join(parts)}\n".replace(
            "K", rng.choice("23579")
        )

    start, step = rng.randint(-20, 20), rng.randint(1, 3)
    fields = {"x": range(start, start + rng.randint(20, 60), step), "y": range(rng.randint(1, 6))}
    belief, states, source = dp.Belief.uniform(**fields), enumeration.uniform(**fields), function()
    on = rng.choice([None, ["x"], enumeration.defined(function())])
    truth = max(enumeration.vulnerability(s, on) for _, s in enumeration.posteriors(states, source))
    lower, upper = belief.bounds(enumeration.defined(source), on)
    assert lower <= truth <= upper, source
    lower, upper = belief.bounds(on=on)
    assert lower <= enumeration.vulnerability(states, on) <= upper


def test_values_too_many_to_list_are_bracketed(monkeypatch):
    rng = random.Random(0)
    for _ in range(200):
        check_buckets(rng, monkeypatch)
