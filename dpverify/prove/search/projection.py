"""Pushes a term as high as the constraints that one model satisfies allow (model-based projection).

The result is linear in the atoms that are kept, such as the public parameters.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import decide, first_condition
from dpverify.prove.logic.solver import Model
from dpverify.prove.logic.terms import ONE, ZERO, Op, Rational, Sort, Term
from dpverify.prove.model.ancestry import is_fixed

MAX_DEGREE = 3
Row = dict[Term, Rational]  # a sum that is at most 0


class Region:
    """Linear constraints that hold in the model, and that imply the formulas."""

    def __init__(self, model: Model, formulas: Iterable[Term]) -> None:
        self.model = model
        self._rows: list[Row] = []
        self._products: list[Term] = []
        self._seen: set[Term] = set()
        self._linear: dict[Term, Row] = {}
        self._equal: dict[object, Term] = {}
        for formula in formulas:
            self._assume(formula)

    def _assume(self, formula: Term) -> None:
        """Records why the formula has the truth value that it has."""
        if formula in self._seen or is_fixed(formula):
            return
        self._seen.add(formula)
        holds, args = self.model.holds, formula.args
        if formula.op is Op.NOT:
            self._assume(args[0])
        elif formula.op is Op.AND:
            false = [arg for arg in args if not holds(arg)]
            for arg in [next((x for x in false if x in self._seen), false[0])] if false else args:
                self._assume(arg)
        elif formula.op is Op.ITE:
            self._assume(args[0])
            self._assume(args[1] if holds(args[0]) else args[2])
        elif formula.op is Op.IS_ZERO and holds(formula):
            row = self.linear(args[0])
            self._rows += [row, _scaled(row, -1)]
        elif formula.op in (Op.IS_ZERO, Op.AT_MOST_ZERO):
            row = self.linear(args[0])
            strict = not holds(formula)
            row = _scaled(row, -1) if self.value(row) > 0 else row
            self._rows.append(_plus(row, {ONE: 1}, strict and args[0].sort is Sort.INT))

    def linear(self, term: Term) -> Row:
        if term not in self._linear:
            row: Row = {}
            for monomial, factor in a.monomials(term).items():
                row = _plus(row, self._monomial(monomial), factor)
            self._linear[term] = row
        return self._linear[term]

    def _monomial(self, term: Term) -> Row:
        if is_fixed(term):
            return {term: 1}
        if term.op is Op.ITE:
            self._assume(term.args[0])
            return self.linear(term.args[1 if self.model.holds(term.args[0]) else 2])
        if term.op is Op.PRODUCT and (condition := first_condition(term)) is not None:
            self._assume(condition)
            return self.linear(decide(term, condition, self.model.holds(condition)))
        if term.op is Op.APPLY:
            term = self._equal.setdefault((term.data, *map(self.model.value, term.args)), term)
        if term not in self._seen:
            self._seen.add(term)
            if term.sign:
                self._rows.append({term: -1})
            if term.op is Op.PRODUCT and min(term.data) > 0 and sum(term.data) <= MAX_DEGREE:
                self._products.append(term)
            if term.op is Op.FLOOR:
                gap = _plus({term: 1}, self.linear(term.args[0]), -1)
                self._rows += [gap, _plus({ONE: -1}, gap, -1)]
        return {term: 1}

    def value(self, row: Row) -> Rational:
        return sum(self.model.value(atom) * factor for atom, factor in row.items())

    def highest(self, term: Term, keeps: Callable[[Term], bool]) -> Row | None:
        """None if nothing stops the term from growing."""
        goal = self.linear(term)
        ranges = [row for product in self._products[:] for row in self._range(product, keeps)]
        return self._pushed(goal, [*self._rows, *ranges], keeps)

    def _pushed(self, goal: Row, rows: list[Row], keeps: Callable[[Term], bool]) -> Row | None:
        while (x := next((x for x in goal if x is not ONE and not keeps(x)), None)) is not None:
            stops = [row for row in rows if row.get(x, 0) * goal[x] > 0]
            if not stops:
                return None
            stop = max(stops, key=lambda r: (self.value(r) / Fraction(max(r[x], -r[x])), -len(r)))
            rows = [_without(x, row, stop) for row in rows if row is not stop]
            goal = _without(x, goal, stop)
        return goal

    def _range(self, product: Term, keeps: Callable[[Term], bool]) -> list[Row]:
        """The least and the most that a product can be, from the range of each factor."""
        corners = [ONE]
        for atom, exponent in a.factors(product).items():
            high, low = (
                self._pushed(self.linear(x), self._rows, keeps) for x in (atom, a.neg(atom))
            )
            if high is None or low is None:
                return []
            ends = [a.combine(high.items()), a.neg(a.combine(low.items()))]
            ends += [ZERO] * (exponent % 2 == 0)
            corners = [a.mul(x, a.power(end, exponent)) for x in corners for end in ends]
        corners.sort(key=lambda corner: self.value(a.monomials(corner)))
        return [a.monomials(x) for x in (a.sub(corners[0], product), a.sub(product, corners[-1]))]


def _scaled(row: Row, factor: Rational) -> Row:
    return _plus({}, row, factor)


def _plus(row: Row, other: Row, factor: Rational) -> Row:
    result = dict(row)
    for atom, size in other.items():
        if total := result.pop(atom, 0) + size * factor:
            result[atom] = total
    return result


def _without(x: Term, row: Row, tight: Row) -> Row:
    if x not in row:
        return row
    factor = -Fraction(row[x]) / tight[x]
    return _plus(row, tight, factor.numerator if factor.denominator == 1 else factor)
