"""Whether a value is in a domain, and whether two inputs are neighbours. Nothing is rounded."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, assert_never

from dpverify.api.domains import Domain, Reals
from dpverify.api.formulas import resolve
from dpverify.api.neighbours import (
    AddRemove,
    Local,
    Moves,
    Norm,
    Pairs,
    Relation,
    Replace,
    Within,
)


def in_domain(domain: Domain, value: Any, parameters: Mapping[str, Any]) -> bool:
    return _holds(resolve(domain, parameters), _plain(value))


def are_neighbours(relation: Relation, a: Any, b: Any, parameters: Mapping[str, Any]) -> bool:
    """Whether `a` and `b` are neighbours, in either order, at these public parameters.

    A Hypothesis strategy cannot be asked what it could give, so its pairs are taken on trust.
    """
    a, b = _plain(a), _plain(b)
    match relation:
        case Within(distance, bounds):
            return _moves(Moves(Norm.LINF, distance, bounds=bounds), [a], [b], parameters)
        case Moves():
            return _aligned(a, b, resolve(relation.length, parameters)) and _moves(
                relation, a, b, parameters
            )
        case Replace(domain, records, length):
            return (
                _aligned(a, b, resolve(length, parameters))
                and _all_hold(resolve(domain, parameters), a, b)
                and sum(_key(x) != _key(y) for x, y in zip(a, b, strict=True))
                <= resolve(records, parameters)
            )
        case AddRemove(domain, records, by):
            if not (_is_list(a) and _is_list(b) and _all_hold(resolve(domain, parameters), a, b)):
                return False
            limit = resolve(records, parameters)
            if by is None:
                return _within_edits([*map(_key, a)], [*map(_key, b)], limit)
            return _lacks_groups(a, b, by, limit)
        case Local(domain):
            return _all_hold(resolve(domain, parameters), [a], [b])
        case Pairs(source):
            return not isinstance(source, Sequence) or any(
                {_key(_plain(x)), _key(_plain(y))} == {_key(a), _key(b)} for x, y in source
            )
        case _:
            assert_never(relation)


def _plain(value: Any) -> Any:
    """Arrays, data frames and their scalars as the lists, rows and numbers that they hold."""
    if type(value) in (float, int, bool, str):
        return value
    if hasattr(value, "columns"):
        return _plain(value.to_dict("records"))
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {field: _plain(item) for field, item in value.items()}
    return [*map(_plain, value)] if _is_list(value) else value


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple)


def _is_finite(value: Any) -> bool:
    return isinstance(value, int | Fraction) or (isinstance(value, float) and math.isfinite(value))


def _key(record: Any) -> Hashable:
    """Equal for records that no code can tell apart: NaN is NaN, but -0.0 is not 0.0, nor 1 1.0."""
    if isinstance(record, dict):
        return frozenset((field, _key(item)) for field, item in record.items())
    if isinstance(record, list):
        return tuple(map(_key, record))
    if isinstance(record, float):
        return record.hex()
    cls: Any = type(record)
    return cls, record if isinstance(record, Hashable) else repr(record)


def _holds(domain: Any, value: Any) -> bool:
    if isinstance(domain, Reals):
        if not _is_finite(value):
            return domain.nan and isinstance(value, float) and math.isnan(value)
        lo, hi = _plain(domain.lo), _plain(domain.hi)
        return (lo is None or lo <= value) and (hi is None or value <= hi)
    if isinstance(domain, range):
        return isinstance(value, int) and int(value) in domain
    if isinstance(domain, list):
        return any(item == value or _key(item) == _key(value) for item in _plain(domain))
    if isinstance(domain, dict):
        return (
            isinstance(value, dict)
            and value.keys() == domain.keys()
            and all(_holds(domain[field], value[field]) for field in domain)
        )
    if isinstance(domain, tuple):
        return _is_list(value) and len(value) == len(domain) and all(map(_holds, domain, value))
    return isinstance(value, (int, float) if domain is float else domain)


def _all_hold(domain: Any, a: Sequence[Any], b: Sequence[Any]) -> bool:
    return all(_holds(domain, record) for record in (*a, *b))


def _aligned(a: Any, b: Any, length: Any) -> bool:
    return _is_list(a) and _is_list(b) and len(a) == len(b) and length in (None, len(a))


def _moves(relation: Moves, a: list[Any], b: list[Any], parameters: Mapping[str, Any]) -> bool:
    distance = _plain(resolve(relation.distance, parameters))
    if not _all_hold(Reals(*resolve(relation.bounds, parameters) or ()), a, b) or distance < 0:
        return False
    # Long lists repeat a few pairs of values, and fractions are slow.
    pairs = Counter(pair for pair in zip(a, b, strict=True) if pair[0] != pair[1])
    moves = [(Fraction(y) - Fraction(x), times) for (x, y), times in pairs.items()]
    if relation.monotone and len({move > 0 for move, _ in moves}) > 1:
        return False
    match relation.norm:
        case Norm.LINF:
            return all(abs(move) <= distance for move, _ in moves)
        case Norm.L1:
            return bool(sum(abs(move) * times for move, times in moves) <= distance)
        case Norm.L2:
            squares = sum(move * move * times for move, times in moves)
            return distance == math.inf or squares <= Fraction(distance) ** 2
        case Norm.ONE_ENTRY:
            return pairs.total() <= 1 and all(abs(move) <= distance for move, _ in moves)
        case _:
            assert_never(relation.norm)


def _within_edits(a: list[Hashable], b: list[Hashable], limit: float) -> bool:
    """Whether `limit` insertions and removals turn `a` into `b`: the greedy method of Myers."""
    if abs(len(a) - len(b)) > limit:
        return False
    if len(a) + len(b) <= limit:
        return True
    furthest = {1: 0}  # by diagonal i - j, how far into `a` a path with this many edits gets
    for edits in range(int(limit) + 1):
        for diagonal in range(-edits, edits + 1, 2):
            i = max(furthest.get(diagonal + 1, -1), furthest.get(diagonal - 1, -2) + 1)
            while i < len(a) and 0 <= i - diagonal < len(b) and a[i] == b[i - diagonal]:
                i += 1
            if i >= len(a) and i - diagonal >= len(b):
                return True
            furthest[diagonal] = i
    return False


def _lacks_groups(a: list[Any], b: list[Any], by: str | int, limit: float) -> bool:
    """Whether the lists are equal but for at most `limit` groups, each wholly absent from one."""
    groups_a, groups_b = ([_group(row[by]) for row in rows] for rows in (a, b))
    absent = set(groups_a) ^ set(groups_b)
    kept_a, kept_b = (
        [_key(row) for row, group in zip(rows, groups, strict=True) if group not in absent]
        for rows, groups in ((a, groups_a), (b, groups_b))
    )
    return len(absent) <= limit and kept_a == kept_b


def _group(value: Any) -> Hashable:
    """Rows are grouped as `==` groups them, except that all NaNs are one group."""
    return value if _is_finite(value) else _key(value)
