"""A short run of scripts/cross_check.py."""

from itertools import islice

import pytest

from dpverify.proofs import Proof
from tests.prove import crossing
from tests.prove.mutants import mutants
from tests.prove.random_mechanisms import random_source

SECONDS = 0.2


@pytest.mark.parametrize("share", range(4))
def test_no_random_mechanism_is_both_proved_and_violated(share):
    sources = map(crossing.at_least_claim, map(random_source, range(share, 48, 4)))
    verdicts = {source: crossing.crossed(source, "f", SECONDS) for source in sources if source}
    assert [source for source, verdict in verdicts.items() if verdict == "both"] == []
    assert "proved" in verdicts.values()


def test_no_mutant_is_both_proved_and_violated():
    chosen = islice(mutants(), 0, None, 20)
    verdicts = {source: crossing.crossed(source, name, SECONDS) for name, source in chosen}
    assert [source for source, verdict in verdicts.items() if verdict == "both"] == []
    assert {"proved", "unproved"} == set(verdicts.values())


def test_a_false_proof_would_be_noticed(monkeypatch):
    monkeypatch.setattr(crossing, "answer", lambda *_: Proof("0", "epsilon", (), (), ()))
    source = """
    @dp.mechanism(private=dict(x=dp.within(1)), epsilon=0.5)
    def f(x: float):
        return dp.laplace(x, 1.0)
    """
    assert crossing.crossed(source, "f", 30) == "both"
