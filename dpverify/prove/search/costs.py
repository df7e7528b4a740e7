"""Puts the charges of a coupling in accounts, and finds a bound for each."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from operator import itemgetter

from dpverify.prove.certificate.accounts import Account, Charge, Sizes
from dpverify.prove.certificate.checker import covered
from dpverify.prove.certificate.splitting import LONG
from dpverify.prove.coupling import Invariant, View, log_ratio, move
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.fractions import quotient
from dpverify.prove.logic.terms import ONE, ZERO, Op, Sort, Term, number, subterms
from dpverify.prove.model.ancestry import has_length, is_fixed, is_public, is_random, original
from dpverify.prove.model.trace import Draw, Loop, Observation, State
from dpverify.prove.search.houdini import strengthened
from dpverify.prove.search.potentials import (
    at_edges,
    at_pivots,
    at_start,
    by_counters,
    by_index,
    growth,
    next_head,
    positions_read,
)
from dpverify.prove.search.supremum import largest, supremum
from dpverify.prove.theory import Theory


def _line(charge: Charge) -> Hashable:
    return charge.place.position, charge.scale, charge.place.loops[:1]


# Line by line is what a reader wants. Branches that exclude each other need a joint account.
GROUPINGS: tuple[Callable[[Charge], Hashable], ...] = (
    lambda charge: charge if isinstance(charge.source, View) else _line(charge),
    _line,
    lambda charge: charge.place.loops[:1],
    lambda charge: None,
)


@dataclass(frozen=True)
class Bounded:
    account: Account
    bound: Term
    invariants: tuple[Invariant, ...]

    @property
    def cost(self) -> Term:
        return self.account.worth(self.bound)


class Costs:
    def __init__(self, theory: Theory, epsilon: Term) -> None:
        self._theory = theory
        self._epsilon = epsilon
        self._most: dict[Charge, Term | None] = {}
        self._found: dict[tuple[tuple[Charge, ...], int], Bounded | None] = {}

    def is_free(self, charge: Charge) -> bool:
        return not isinstance(charge.source, View) and self._covers(charge, ZERO)

    def _covers(self, charge: Charge, size: Term) -> bool:
        return all(self._theory.proves(duty.formula) for duty in covered(charge, (size,)))

    def most(self, charge: Charge) -> Term | None:
        """The largest that its amount can be."""
        if charge not in self._most:
            self._most[charge] = self._largest_amount(charge)
        return self._most[charge]

    def _largest_amount(self, charge: Charge) -> Term | None:
        theory, due = self._theory, a.and_(charge.is_due, charge.place.reach)
        if isinstance(charge.source, View):
            theory.learn_sign(loss := log_ratio(charge.source.ratios[charge.case][1]))
            return a.maximum(loss, ZERO)
        # A test of noisy values says nothing of an amount that does not depend on them.
        if not is_random(charge.amount):
            due = a.and_(*(x for x in a.conjuncts(due) if not _is_all_noise(x)))
        ends = (supremum(theory, x, due) for x in (charge.amount, a.neg(charge.amount)))
        found = largest(theory, chain(ends, [ZERO]), charge.place.reach)
        # What the author took the sensitivity to be may be a bound that we have not found.
        hint = _without_number(a.mul(charge.scale, self._epsilon))
        is_usable = not hint.mask & self._epsilon.mask
        if found is None:
            named = [x for x in charge.scale.applications if is_fixed(x) and x.sort is Sort.REAL]
            named = [x for x in named if not x.mask & self._epsilon.mask]
            guesses = dict.fromkeys([hint] * is_usable + named + [ONE, *_radii(theory, charge)])
            doubled = (x for guess in guesses for x in (guess, a.times(guess, 2)))
            return next((x for x in doubled if self._covers(charge, x)), None)
        if not (hint.mask and is_usable and is_public(hint)):
            return found
        is_above = theory.proves(a.implies(due, a.le(found, hint)))
        is_looser = is_above and not theory.proves(a.le(hint, found))
        return hint if not is_looser and self._covers(charge, hint) else found

    def bounded(self, charges: tuple[Charge, ...], power: int) -> Bounded | None:
        """The best bound has no length in it, nor a parameter that the claim and scales lack."""
        hashed = [
            c for c in charges if c.distribution is None and len(c.amount.applications) > LONG
        ]
        if len({charge.source for charge in hashed}) > 1:
            return None  # two such conditions are slow to compare, and seldom exclude each other
        if (charges, power) not in self._found:
            liked, found = self._liked(charges[0]), []
            if (joint := self._as_one_vector(charges, power)) is not None:
                self._found[charges, power] = joint
                return joint
            for sizes, unit, scale in self._units(charges, power):
                if each := self._summed(Account(sizes, power, unit, scale)):
                    found.append(((has_length(each.cost), bool(each.cost.mask & ~liked)), each))
                    if not any(found[-1][0]):
                        break
            self._found[charges, power] = min(found, key=itemgetter(0))[1] if found else None
        return self._found[charges, power]

    def _as_one_vector(self, charges: tuple[Charge, ...], power: int) -> Bounded | None:
        """A vector that was clipped by its norm moves no further than one of its entries can."""
        theory, [first, *others] = self._theory, charges
        kinds = {(charge.scale, charge.place.loop) for charge in charges}
        if not others or len(kinds) > 1 or len(first.place.loops) > 1 or first.distribution is None:
            return None
        if not any(map(_divides, theory.facts([first.amount]))):
            return None
        most = largest(theory, map(self.most, charges))
        if most is None or not is_public(first.scale):
            return None
        account = Account({x: (_size(x),) * power for x in charges}, power, ONE, first.scale)
        bound = a.power(most, power)
        for loop, total in account.sums.items():
            guess = Invariant(loop, a.le(total.term, a.mul(bound, loop.index)), (total,))
            theory = strengthened(theory, [guess], careful=True)
            bound = a.mul(bound, a.maximum(loop.count, ZERO))
        if not (is_public(bound) and theory.proves(a.le(account.total, bound))):
            return None
        return Bounded(account, bound, theory.invariants[len(self._theory.invariants) :])

    def _liked(self, charge: Charge) -> int:
        return charge.scale.mask | self._epsilon.mask

    def _units(self, charges: tuple[Charge, ...], power: int) -> Iterator[tuple[Sizes, Term, Term]]:
        """Ways to measure the charges, each of which keeps some sums linear."""
        theory, [first, *_] = self._theory, charges
        if not all(self._is_upward(charge) for charge in charges if charge.is_one_sided):
            return
        most = {charge: size for charge in charges if (size := self.most(charge)) is not None}
        is_steady = is_public(first.scale) and theory.proves(a.lt(ZERO, first.scale))
        scale = first.scale if is_steady else ONE
        if len(charges) == 1 and first.place.loop is None and most:
            yield {first: (most[first],) * power}, ONE, scale
            return
        exact: Sizes = {charge: (_size(charge),) * power for charge in charges}
        is_linear = all(quotient(scale, charge.scale).op is Op.NUMBER for charge in charges)
        if power == 1 and is_linear:
            yield exact, ONE, scale
        if len(most) < len(charges):
            return
        coarse: Sizes = {c: (a.ite(a.eq(c.amount, ZERO), ZERO, most[c]),) * power for c in charges}
        if (
            is_steady
            and most[first] is not ZERO
            and (power == 2 or most[first].op is not Op.NUMBER)
        ):
            is_positive = is_public(most[first]) and theory.proves(a.lt(ZERO, most[first]))
            yield coarse, most[first] if is_positive else ONE, scale
        if power == 2 and len(charges) == 1 and first.place.loop:
            yield from (
                ({first: sizes}, ONE, scale) for sizes in self._by_norm(first, first.place.loop)
            )
        yield coarse, ONE, ONE

    def _is_upward(self, charge: Charge) -> bool:
        return self._theory.proves(a.implies(charge.is_due, a.le(ZERO, charge.amount)))

    def _by_norm(self, charge: Charge, loop: Loop) -> Iterator[tuple[Term, ...]]:
        for norm in self._theory.trace.norms:
            if len(norm.size.variables) == 1:
                read = positions_read(self._theory, loop, charge.amount, norm)
                size, most = norm.size(read[0] if read else loop.index), self.most(charge)
                limit = supremum(self._theory, size)
                if most is None or limit is None:
                    continue
                if self._covers(charge, bound := a.mul(quotient(most, limit), size)):
                    yield bound, bound if norm.power == 2 else most

    def _summed(self, account: Account) -> Bounded | None:
        theory = self._theory
        for loop, total in account.sums.items():
            for potentials in _potentials, _caps:
                guesses = [a.le(total.term, x) for x in potentials(theory, loop, total)]
                theory = strengthened(theory, (Invariant(loop, x, (total,)) for x in guesses))
        [first, *others] = account.sizes
        if not account.sums and not others and is_public(weight := account.weight(first)):
            return Bounded(account, weight, ())
        bound = supremum(theory, account.total, liked=self._liked(first))
        added = theory.invariants[len(self._theory.invariants) :]
        return None if bound is None else Bounded(account, bound, added)


def _divides(term: Term) -> bool:
    """Whether it has a quotient by something private, such as a norm."""
    parts = subterms([term])
    return any(x.op in (Op.INVERSE, Op.SQRT) and not is_public(x) for x in parts)


def _is_all_noise(term: Term) -> bool:
    return all(isinstance(original(x.data), Draw) for x in term.applications)


def _radii(theory: Theory, charge: Charge) -> Iterator[Term]:
    """The numbers with which a norm is compared."""
    for test in subterms(theory.facts([charge.amount])):
        parts = a.monomials(test.args[0]) if test.op is Op.AT_MOST_ZERO else {}
        if len(parts) == 2 and (radius := parts.pop(ONE, 0)) and _divides(test):
            yield number(max(ratio := Fraction(radius) / parts.popitem()[1], -ratio))


def _without_number(term: Term) -> Term:
    sizes = a.monomials(a.split_content(term)[0]).values()
    return a.times(term, 1 / Fraction(next(iter(sizes), 1)))


def _size(charge: Charge) -> Term:
    return charge.amount if charge.distribution is None else a.absolute(charge.amount)


def _potentials(theory: Theory, loop: Loop, total: State) -> Iterator[Term]:
    added = a.sub(total.next, total.term)
    if (few := at_pivots(theory, loop, added)) is not None:
        yield few
        return
    if (few := at_edges(theory, loop, added)) is not None:
        yield few
    # A distance that a variable carries now may be paid for in a later iteration.
    for state in loop.states:
        is_number = state.sort is not Sort.BOOL and state.is_scalar
        if is_number and theory.resolve(added).mask & state.twin.bit:
            owed = a.absolute(move(state.term))
            amortised = a.add(added, growth(theory, loop, owed))
            few = at_pivots(theory, loop, amortised)
            for paid in by_counters(theory, loop, amortised) if few is None else [few]:
                yield a.add(a.sub(paid, owed), at_start(loop, owed))
    yield from by_counters(theory, loop, added)
    yield from by_index(theory, loop, added)


def _caps(theory: Theory, loop: Loop, total: State) -> Iterator[Term]:
    """Where a charge depends on the next iteration, the last growth of a counter can be free."""
    later = a.plus(loop.index, 1)
    if any(later in x.args for x in total.next.applications if isinstance(x.data, Observation)):
        adds = a.and_(loop.completes, a.lt(total.term, total.next))
        cap = supremum(theory, total.next, adds, next_head(loop), liked=-1)
        if (cap := largest(theory, [cap, ZERO])) is not None:
            yield cap
