"""The whole distribution of a mechanism that only flips coins and calls `randrange`."""

import math
from collections import Counter

import pytest

import dpverify as dp


class Undecided(Exception):
    """The run reached a draw beyond those laid down for it. Holds the draw's chances."""


def distribution(mechanism, *args, **kwargs):
    def draw(chances):
        if not script:
            raise Undecided(chances)
        return script.pop(0)

    found, paths = Counter(), [([], 1.0)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dp, "flip", lambda p: draw({True: p, False: 1 - p}))
        patch.setattr(dp, "randrange", lambda n: draw(dict.fromkeys(range(n), 1 / n)))
        while paths:
            path, chance = paths.pop()
            script = list(path)
            try:
                outcome = mechanism(*args, **kwargs)
                found[tuple(outcome) if isinstance(outcome, list) else outcome] += chance
            except Undecided as stop:
                paths += [([*path, x], chance * p) for x, p in stop.args[0].items() if p > 0]
    return found


def worst_loss(mechanism, inputs, parameters):
    laws = [distribution(mechanism, x, **parameters) for x in inputs]
    return max(
        math.log(a[outcome] / b[outcome]) if b[outcome] else math.inf
        for a in laws
        for b in laws
        for outcome in a
    )
