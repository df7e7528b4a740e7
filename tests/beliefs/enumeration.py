"""The truth by brute force: the real function on each state, with each sequence of draws."""

import itertools
import linecache
import math
from collections import defaultdict
from fractions import Fraction
from types import SimpleNamespace

import dpverify as dp

_files = itertools.count()


def defined(source, with_source=True, noise=dp):
    """The function `query` of this text, which can be found again as a notebook's can, or not."""
    name = f"<query {next(_files)}>"
    if with_source:
        linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    names = {"dp": noise, "math": math}
    exec(compile(source, name, "exec"), names)
    return names["query"]


class Oracle:
    def __init__(self, source):
        draws = SimpleNamespace(
            flip=lambda p: self._pick([True, False], [Fraction(p), 1 - Fraction(p)]),
            randrange=lambda n: self._pick(range(n), [1] * n),
            choice=lambda values, weights=None: self._pick(values, weights or [1] * len(values)),
            clamp=dp.clamp,
        )
        self._function = defined(source, noise=draws)

    def _pick(self, values, weights):
        options = [
            (v, Fraction(w) / sum(weights)) for v, w in zip(values, weights, strict=True) if w
        ]
        if self._depth == len(self._script):
            self._pending += [[*self._script, n] for n in range(1, len(options))]
            self._script.append(0)
        value, chance = options[self._script[self._depth]]
        self._depth, self._chance = self._depth + 1, self._chance * chance
        return value

    def outputs(self, state):
        """By the `repr` of each output: the output and its chance."""
        found, self._pending = {}, [[]]
        while self._pending:
            self._script, self._depth, self._chance = self._pending.pop(), 0, Fraction(1)
            try:
                output = self._function(**state)
            except (ArithmeticError, ValueError, LookupError) as error:
                output = error
            found[repr(output)] = output, found.get(repr(output), (0, 0))[1] + self._chance
        return found


def uniform(**fields):
    states = list(itertools.product(*fields.values()))
    return [(dict(zip(fields, state, strict=True)), Fraction(1, len(states))) for state in states]


def posteriors(prior, source):
    """Each output, with the states and masses that go with it."""
    oracle, found = Oracle(source), {}
    for state, mass in prior:
        for key, (output, chance) in oracle.outputs(state).items():
            found.setdefault(key, (output, []))[1].append((state, mass * chance))
    return list(found.values())


def vulnerability(prior, on):
    masses = defaultdict(Fraction)
    for state, mass in prior:
        masses[on(**state) if callable(on) else tuple(state[n] for n in on or sorted(state))] += (
            mass
        )
    return max(masses.values()) / sum(masses.values())
