"""The values of a domain that are likeliest to show a fault: its ends, outliers, NaN."""

from __future__ import annotations

import itertools
import math
from typing import Any

from dpverify.api.domains import Reals
from dpverify.api.kinds import Kind, Scalar, SequenceOf
from dpverify.api.membership import in_domain
from dpverify.search.candidates.constants import Constants
from dpverify.search.candidates.ranked import distinct, interleaved, ranked_product

MAX_VALUES = 48


def wants_integers(kind: Kind) -> bool:
    """Whether a private parameter of this kind holds only whole numbers."""
    return wants_integers(kind.item) if isinstance(kind, SequenceOf) else kind is Scalar.INT


def notable(domain: Any, constants: Constants, integers: bool = False) -> list[Any]:
    """Values of a domain that has no lambda left in it. The first two lie far apart."""
    if isinstance(domain, dict):
        rows = _vectors([notable(part, constants) for part in domain.values()])
        return [dict(zip(domain, row, strict=True)) for row in rows]
    if isinstance(domain, tuple):
        return [*_vectors([notable(part, constants, integers) for part in domain])]
    if isinstance(domain, list | range):
        return _members(domain, constants)
    if domain is bool:
        return [True, False]
    if domain is str:
        return [*distinct(["a", "b", *constants.strings, "c", "", "A", "a b c d", "z" * 40])]
    integers = integers or domain is int
    if domain is float and not integers:
        first, second, *rest = _reals(Reals(nan=True), constants)
        return [first, second, *rest[:4], math.inf, -math.inf, *rest[4:]]
    values = _reals(domain if isinstance(domain, Reals) else Reals(), constants)
    if integers:
        values = [end(x) for x in values if math.isfinite(x) for end in (math.floor, math.ceil)]
    return [*distinct(x for x in values if in_domain(domain, x, {}))][:MAX_VALUES]


def _members(domain: list[Any] | range, constants: Constants) -> list[Any]:
    if not domain:
        return []
    named = [int(x) + step for x in constants.numbers for step in (0, 1, -1)]
    inside = [x for x in named if x in domain] if isinstance(domain, range) else []
    size = (domain[-1] - domain[0]) // domain.step + 1 if isinstance(domain, range) else len(domain)
    ends = [domain[-1], domain[0], domain[min(1, size - 1)], domain[size // 2]]
    spread = domain[:: size // 16 + 1]
    return [*distinct([*ends, *interleaved(inside, domain[:24], spread)])][:MAX_VALUES]


def _reals(domain: Reals, constants: Constants) -> list[float]:
    lo = -math.inf if domain.lo is None else float(domain.lo)
    hi = math.inf if domain.hi is None else float(domain.hi)
    named = sorted((x for x in constants.numbers if lo < x < hi), key=abs, reverse=True)
    reach = 10.0 ** math.ceil(math.log10(max([10.0, *map(abs, named)])) + 1)
    top = hi if hi < math.inf else max(lo, 0) + reach
    bottom = lo if lo > -math.inf else min(hi, 0) - reach
    ends = [top, bottom] if abs(top) >= abs(bottom) else [bottom, top]
    width = top - bottom
    inner = [0.0, 1.0, bottom + width / 2, bottom + width / 10, -1.0, 0.5]
    beside = [y for x in named for y in (x, 2 * x, -x, x / 2, x + 1, x - 1)]
    rare = [bottom + width / 4, top - width / 10, bottom + width / 1000, 1e4 * top, 1e4 * bottom]
    values = [*ends, *[math.nan] * domain.nan, *interleaved(inner, beside), *rare]
    return [*distinct(x + 0.0 for x in values if not (x < lo or x > hi or math.isinf(x)))]


def _vectors(parts: list[list[Any]]) -> list[tuple[Any, ...]]:
    if not all(parts):
        return []
    level = [tuple(part[rank % len(part)] for part in parts) for rank in range(8)]
    corners = ranked_product(*(part[:2] for part in parts))
    mixed = interleaved(corners, ranked_product(*parts), level)
    return list(itertools.islice(distinct([*level[:2], *itertools.islice(mixed, 200)]), MAX_VALUES))
