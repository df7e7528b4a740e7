"""What a coupling costs at each draw, and the sums of those costs over a run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from dpverify.api.distributions import GAUSSIANS, ONE_SIDED, Distribution
from dpverify.prove.coupling import Coupling, View, log_ratio, move, twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.fractions import quotient
from dpverify.prove.logic.rewriting import on_leaves, substitute
from dpverify.prove.logic.terms import ONE, ZERO, Sort, Term, memo
from dpverify.prove.model.ancestry import is_fixed
from dpverify.prove.model.trace import Draw, Given, Loop, Place, State


@dataclass(frozen=True, eq=False)
class Charge:
    """Where the second run makes this draw, its noise is `amount` away from the first run's.

    That changes the density by a factor of at most `exp(abs(amount) / scale)`, unless the noise is
    Gaussian. In zCDP it costs `(amount / scale)**2 / 2`, unless the noise is one-sided.
    """

    source: Draw | View
    amount: Term
    scale: Term
    case: int = 0  # a view has one charge for each of its ratios

    @property
    def place(self) -> Place:
        return self.source.place

    @property
    def distribution(self) -> Distribution | None:
        return self.source.distribution if isinstance(self.source, Draw) else None

    @property
    def is_gaussian(self) -> bool:
        return self.distribution in GAUSSIANS

    @property
    def is_one_sided(self) -> bool:
        return self.distribution in ONE_SIDED

    @property
    def is_due(self) -> Term:
        return self.source.applies if isinstance(self.source, View) else twin(self.place.reach)


Sizes = Mapping[Charge, tuple[Term, ...]]


def charges(coupling: Coupling) -> list[Charge]:
    found = [Charge(d, a.sub(k, move(d.centre)), d.scale) for d, k in coupling.shifts.items()]
    for draw in coupling.shared:
        if isinstance(draw, Draw) and draw.distribution is Distribution.SELECT:
            found.append(Charge(draw, _spread(draw), draw.scale))
    for view in coupling.views:
        for n, (case, ratio) in enumerate(view.ratios):
            found.append(Charge(view, a.ite(case, log_ratio(ratio), ZERO), ONE, n))
    return sorted(found, key=lambda charge: charge.place.order)


def _spread(draw: Draw) -> Term:
    """How far any two scores move apart, which bounds the loss (Durfee and Rogers, 2019)."""
    if ("spread", draw) not in memo:
        position, score = draw.scores
        ends = [Given("a candidate", Sort.INT, draw.place.indices).term for _ in range(2)]
        moves = [substitute(move(score), position, end) for end in ends]
        valid = a.and_(*(a.within(end, draw.size) for end in ends))
        memo["spread", draw] = a.ite(valid, a.sub(*moves), ZERO)
    spread: Term = memo["spread", draw]
    return spread


class Account:
    """Adds up the charges that the first run meets, in multiples of `(unit / scale) ** power`.

    Each charge comes with as many bounds on its amount as the power, and they are multiplied.
    """

    def __init__(self, sizes: Sizes, power: int, unit: Term, scale: Term) -> None:
        self.sizes = sizes
        self.power = power
        self.unit = unit
        self.scale = scale
        self.sums: dict[Loop, State] = {}  # up to each iteration; inner loops come first
        self.total = self._added_in(None)

    def worth(self, total: Term) -> Term:
        for _ in range(self.power):
            total = quotient(a.mul(total, self.unit), self.scale)
        return total

    def weight(self, charge: Charge) -> Term:
        def scaled(size: Term) -> Term:
            units = quotient(size, self.unit)
            same = charge.scale is self.scale
            return units if same else quotient(a.mul(units, self.scale), charge.scale)

        first, *second = (
            scaled(size) if is_fixed(scaled(size)) else on_leaves(scaled, size)
            for size in self.sizes[charge]
        )
        if second == [first]:
            weight = on_leaves(lambda x: a.mul(x, x), first)
        else:
            weight = a.mul(first, second[0]) if second else first
        # A loss whose range is r costs r**2 / 8 (Cesar and Rogers, 2021).
        is_range = self.power == 2 and charge.distribution is Distribution.SELECT
        return a.times(weight, Fraction(1, 4)) if is_range else weight

    def _added_in(self, loop: Loop | None) -> Term:
        """What one iteration adds, or the whole run."""
        places = [charge.place for charge in self.sizes]
        parts = [
            a.ite(charge.place.local_reach, self.weight(charge), ZERO)
            for charge in self.sizes
            if charge.place.loop is loop
        ]
        for inner in dict.fromkeys(x for p in places for x in p.loops if x.entry.loop is loop):
            added = self._added_in(inner)
            total = self.sums[inner] = State("the cost so far", Sort.REAL, inner, ())
            total.next, total.is_defined = a.add(total.term, added), True
            parts.append(a.ite(inner.entry.local_reach, inner.at(inner.last)(total.next), ZERO))
        return a.add(*parts)
