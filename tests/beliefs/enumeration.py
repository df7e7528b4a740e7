"""The truth by brute force: the real function on each state, with each sequence of draws."""

import itertools
import linecache
import math
from collections import defaultdict
from fractions import Fraction
from types import SimpleNamespace

import dpverify as dp

_files = itertools.count()
REACH = 20  # noise beyond this is left out, so its scale must be small


def _laplace_above(t):
    return math.exp(-t) / 2 if t > 0 else 1 - math.exp(t) / 2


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
            select=lambda scores, b: self._pick(
                range(len(scores)), [math.exp(s / b) for s in scores]
            ),
            discrete_laplace=lambda x, b: x + self._whole(lambda k: -abs(k) / b),
            discrete_gaussian=lambda x, b: x + self._whole(lambda k: -k * k / (2 * b * b)),
            laplace=lambda x, b: x + self._real(lambda t: _laplace_above(t / b)),
            gaussian=lambda x, b: x + self._real(lambda t: math.erfc(t / b / math.sqrt(2)) / 2),
            exponential=lambda x, b: x + self._real(lambda t: math.exp(-max(t, 0) / b)),
            gumbel=lambda x, b: x + self._real(lambda t: -math.expm1(-math.exp(-t / b))),
            uniform=lambda a, b: self._real(lambda t: dp.clamp((b - t) / (b - a), 0, 1)),
        )
        self._function = defined(source, noise=draws)

    def _whole(self, log_weight):
        values = range(-REACH, REACH + 1)
        return self._pick(values, [math.exp(log_weight(k)) for k in values])

    def _real(self, above):
        """The middle of a quarter, which is right for a query that only looks at whole quarters."""
        edges = [k / 4 for k in range(-4 * REACH, 4 * REACH)]
        return self._pick([t + 1 / 8 for t in edges], [above(t) - above(t + 1 / 4) for t in edges])

    def _pick(self, values, weights):
        options = [(value, w) for value, w in zip(values, weights, strict=True) if w]
        if self._depth == len(self._script):
            self._pending += [[*self._script, n] for n in range(1, len(options))]
            self._script.append(0)
        value, weight = options[self._script[self._depth]]
        chance = Fraction(weight) / Fraction(sum(weights))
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
