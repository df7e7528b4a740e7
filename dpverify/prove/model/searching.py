"""Positions that a search of a list gives: of an item, of the largest, and in sorted order."""

from __future__ import annotations

import math
from collections.abc import Callable

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import substitute, substitution
from dpverify.prove.logic.terms import TRUE, ZERO, Op, Sort, Term, number, variable
from dpverify.prove.model.comparisons import same_item
from dpverify.prove.model.run import Run
from dpverify.prove.model.trace import Given, Loop, Ranking
from dpverify.prove.model.values import (
    NUMBER,
    Layout,
    Sequence,
    Value,
    leaves,
    number_in,
    numeric,
    special,
    tabulate,
    transform,
)

_MAX_LISTED = 16


def find(run: Run, values: Sequence, item: Value) -> tuple[Term, Term]:
    """Whether the item is in the list, and its first position if so."""
    if values.items is not None:
        matches = [same_item(run, other, item) for other in values.items]
        position = number(max(len(matches) - 1, 0))
        for n in reversed(range(len(matches) - 1)):
            position = a.ite(matches[n], number(n), position)
        return a.or_(*matches), position
    j = run.cursor
    layout = values.layout or Layout(values.length, j, TRUE, j, values.at(j))
    at_j = substitution({layout.slot: j})
    with run.case(a.and_(a.within(j, layout.slots), at_j(layout.present))):
        matches_at = same_item(run, transform(layout.element, at_j), item)
    found, slot = _first(run, layout.slots, a.and_(at_j(layout.present), matches_at), item)
    return found, substitute(layout.rank, layout.slot, slot)


def _first(run: Run, count: Term, matches_at: Term, item: Value) -> tuple[Term, Term]:
    """Whether the formula holds with the cursor somewhere below `count`, and first where."""
    j = run.cursor
    if (only := _only_solution(matches_at, j)) is not None:
        return a.within(only, count), only
    place, position = run.searches.get((count, matches_at), (None, ZERO))
    here = run.place()
    if place is None or place.loop is not here.loop or place.path != here.path[: len(place.path)]:
        choice = run.choice("position")
        position = choice.term
        found = a.implies(a.lt(position, count), substitute(matches_at, j, position))
        choice.state(a.and_(a.le(position, a.maximum(count, ZERO)), found))
        choice.state(is_first := a.implies(a.within(j, position), a.not_(matches_at)), j)
        # Worth naming: the integers of the input, as the item may be one or be listed at one.
        for x in dict.fromkeys(x for _, term in leaves(item) for x in term.applications):
            if isinstance(x.data, Given) and not x.data.public and x.sort is Sort.INT:
                choice.state(substitute(is_first, j, x))
        run.searches[count, matches_at] = choice.place, position
    return a.lt(position, count), position


def _only_solution(formula: Term, j: Term) -> Term | None:
    if formula.op is Op.IS_ZERO and abs(factor := a.monomials(formula.args[0]).get(j, 0)) == 1:
        solution = a.sub(j, a.times(formula.args[0], factor))
        if not solution.mask & j.mask and solution.sort is j.sort:
            return solution
    return None


def _order_of(run: Run, key: Value) -> list[Term]:
    """Numbers that compare, in turn, as the key does. Any keys then have a largest."""
    if len(key) == 1 and isinstance(parts := key[0][1], Sequence) and parts.items is not None:
        return [term for item in parts.items for term in _order_of(run, item)]
    size = ZERO
    for guard, variant in key:
        if special(variant) in (math.inf, -math.inf):
            size = a.ite(guard, number(1 if special(variant) == math.inf else -1), size)
        elif variant.key is not NUMBER:
            run.exclude(guard, "the prover only orders numbers other than NaN, and their tuples")
    is_finite, value = number_in(key)
    return [size, a.ite(is_finite, value, ZERO)]


def _beats(run: Run, keys: Sequence, largest: bool) -> Callable[[Term, Term], Term]:
    """Whether one position comes before another; of equal keys, the earlier does."""
    j = variable("j")
    with run.case(a.within(j, keys.length)):
        terms = [a.times(term, 1 if largest else -1) for term in _order_of(run, keys.at(j))]
    i, k = variable("i"), variable("k")
    order = a.lt(i, k)
    for term in reversed(terms):
        x, y = substitute(term, j, i), substitute(term, j, k)
        order = a.ite(order, a.le(y, x), a.lt(y, x))
    return lambda first, second: substitution({i: first, k: second})(order)


def _signed_key(keys: Sequence, largest: bool) -> tuple[Term, Term]:
    j = variable("j")
    key = keys.at(j)
    while len(key) == 1 and isinstance(first := key[0][1], Sequence) and first.items:
        key = first.items[0]
    return j, a.times(number_in(key)[1], 1 if largest else -1)


def extreme(run: Run, keys: Sequence, largest: bool) -> Term:
    """The first position of the largest or the smallest key."""
    run.fail(a.le(keys.length, ZERO), ValueError)
    beats = _beats(run, keys, largest)
    choice = run.choice("winner")
    winner, j = choice.term, variable("j")
    choice.keys = _signed_key(keys, largest)
    choice.state(
        a.or_(a.lt(winner, keys.length), a.and_(a.le(keys.length, ZERO), a.eq(winner, ZERO)))
    )
    wins = a.implies(a.and_(a.within(j, keys.length), a.not_(a.eq(j, winner))), beats(winner, j))
    if keys.length.op is Op.NUMBER and keys.length.data <= _MAX_LISTED:
        choice.state(a.and_(*(substitute(wins, j, number(n)) for n in range(keys.length.data))))
    else:
        choice.state(wins, j)
    run.observe("winner", winner)
    return winner


def ranking(run: Run, keys: Sequence, largest: bool) -> Sequence:
    """The positions in sorted order."""
    beats = _beats(run, keys, largest)
    n, j, x, y = keys.length, variable("rank"), variable("x"), variable("y")
    steps = Loop(run.place(), j, n, a.maximum(n, ZERO))
    order, rank = Ranking("ranked", steps), run.choice("rank", x)
    order.partner, rank.partner, order.keys = rank, order, _signed_key(keys, largest)

    def rank_of(position: Term) -> Term:
        return substitute(rank.term, x, position)

    inverse = a.eq(rank_of(order.term), j)
    order.state(
        a.ite(a.within(j, n), a.and_(a.within(order.term, n), inverse), a.eq(order.term, ZERO))
    )
    inverse = a.eq(substitute(order.term, j, rank.term), x)
    rank.state(
        a.ite(a.within(x, n), a.and_(a.within(rank.term, n), inverse), a.eq(rank.term, ZERO))
    )
    ahead = a.and_(a.within(x, n), a.within(y, n), a.lt(rank.term, rank_of(y)))
    rank.state(a.implies(ahead, beats(x, y)), y)
    run.trace.loops.append(steps)
    return tabulate(list, n, lambda k: numeric(substitute(order.term, j, k)))


def observe_prefix(run: Run, prefix: Sequence) -> None:
    """Of the start of a sorted list, the run knows which positions it holds."""
    for application in (x for _, term in leaves(prefix.element) for x in term.applications):
        order = application.data
        if not isinstance(order, Ranking) or order.place.loop is not run.loop:
            continue
        is_new = all(seen.ranking != (order, prefix.length) for seen in run.trace.observations)
        if is_new and application is order(*order.place.indices, prefix.binder):
            rank, position = order.partner, order.partner.variables[-1]
            chosen = a.and_(a.within(position, order.loop.count), a.lt(rank.term, prefix.length))
            run.observe("chosen", chosen, position).ranking = order, prefix.length
            # No two positions have one rank.
            run.tally(chosen, position, prefix.length, rank)
