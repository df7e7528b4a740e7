"""The least upper bound of a term, as a formula over the public parameters."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce
from itertools import count

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import decide, first_condition
from dpverify.prove.logic.terms import ONE, TRUE, ZERO, Op, Rational, Term, subterms
from dpverify.prove.model.ancestry import has_length, is_fixed, is_parametric, is_public
from dpverify.prove.model.trace import Time
from dpverify.prove.search.projection import Region
from dpverify.prove.theory import Theory

MAX_PIECES = 10


def supremum(
    theory: Theory, term: Term, premise: Term = TRUE, now: Time | None = None, liked: int = 0
) -> Term | None:
    """None if we find no bound; 0 where the premise cannot hold.

    Of several bounds, one over the symbols in `liked` is preferred.
    """
    term, premise = theory.resolve(term), theory.resolve(premise)
    if is_fixed(term):
        return term
    factor, rest = _public_factor(theory, term)
    found = _projected(theory, rest, premise, now, liked)
    if factor is not ONE and (found is None or has_length(found)):
        whole = _projected(theory, term, premise, now, liked)
        if whole is not None:
            return whole
    if found is None and (test := first_condition(term)) is not None and _has_product(term):
        sides = ((decide(term, test, x), test if x else a.not_(test)) for x in (True, False))
        return largest(theory, (supremum(theory, x, a.and_(premise, y), now) for x, y in sides))
    return None if found is None else a.mul(factor, found)


def _has_product(term: Term) -> bool:
    """Whether a public factor could be taken out of a branch of a short term."""
    parts = list(subterms([term]))
    is_short = sum(part.op is Op.ITE for part in parts) <= 3
    return is_short and any(part.op is Op.PRODUCT and not is_fixed(part) for part in parts)


def has_private_product(term: Term) -> bool:
    return any(part.op is Op.PRODUCT and not is_public(part) for part in subterms([term]))


def _projected(
    theory: Theory, term: Term, premise: Term, now: Time | None, liked: int
) -> Term | None:
    formulas = [premise, *theory.facts([premise, term], now)]
    # A number is best. Lengths, and what public loops give, are a last resort.
    kept: tuple[Callable[[Term], bool], ...] = (
        lambda atom: not atom.mask,
        lambda atom: is_fixed(atom) and not atom.mask & ~liked,
        is_fixed,
        is_parametric,
        is_public,
    )

    def above(bounds: list[Term]) -> list[Term]:
        return [*formulas, *(a.lt(bound, term) for bound in bounds)]

    pieces: list[Term] = []
    tries = count()
    while not (answer := theory.solver.ask(above(pieces), quick=True)).impossible:
        if answer.model is None or next(tries) == MAX_PIECES:
            return None
        region = Region(answer.model, formulas)
        rows = (region.highest(term, keeps) for keeps in kept)
        if (row := next((row for row in rows if row is not None), None)) is None:
            return None
        if any(a.le(a.combine(row.items()), piece) is TRUE for piece in pieces):
            # The model got above the bounds only by getting a product wrong.
            if (answer := theory.solver.ask(above(pieces))).impossible:
                break
            model = answer.model
            row = Region(model, formulas).highest(term, is_parametric) if model else None
            if row is None:
                return None
        piece = a.combine(row.items())
        pieces = [x for x in pieces if a.le(x, piece) is not TRUE] + [piece]
    for piece in pieces[:] if len(pieces) > 1 else ():
        others = [other for other in pieces if other is not piece]
        if others and theory.solver.ask(above(others)).impossible:
            pieces = others
    return reduce(a.maximum, pieces) if pieces else ZERO


def _public_factor(theory: Theory, term: Term) -> tuple[Term, Term]:
    """A public factor that is not negative, and the rest."""
    content, rest = a.split_content(term, any_sign=True)
    if not content.mask or len(a.monomials(content)) != 1 or is_public(term):
        return ONE, term
    [(monomial, size)] = a.monomials(content).items()
    factors = a.factors(monomial)
    public = a.product({atom: n for atom, n in factors.items() if is_public(atom)})
    private = a.product({atom: n for atom, n in factors.items() if not is_public(atom)})
    rest = a.times(a.mul(private, rest), size)
    if theory.proves(a.le(ZERO, public)):
        return public, rest
    return ONE, term


def largest(theory: Theory, terms: Iterable[Term | None], premise: Term = TRUE) -> Term | None:
    """The maximum of public terms, written without those that are never the largest."""
    best = None
    for term in terms:
        if term is None:
            return None
        if best is None or theory.proves(a.implies(premise, a.le(best, term))):
            best = term
        elif not theory.proves(a.implies(premise, a.le(term, best))):
            best = a.maximum(best, term)
    return best


def magnitude(theory: Theory, term: Term, premise: Term, now: Time | None = None) -> Term | None:
    ends = [supremum(theory, x, premise, now) for x in (term, a.neg(term))]
    return largest(theory, ends)


def supremum_by_direction(theory: Theory, term: Term, premise: Term) -> Term | None:
    """As `supremum`, but it may depend on which of the two inputs is the larger."""
    for direction in theory.trace.directions:
        up, down = (
            supremum(theory, term, a.and_(premise, x)) for x in (direction, a.not_(direction))
        )
        if up is None or down is None:
            return None
        if up is not down:
            return a.ite(direction, up, down)
    return supremum(theory, term, premise)


def least_rate(
    theory: Theory, term: Term, unit: Term, premise: Term, now: Time | None
) -> Rational | None:
    """The least number `r` for which `term <= r * unit`, if that is positive."""
    term, unit, premise = map(theory.resolve, (term, unit, premise))
    formulas = [premise, *theory.facts([premise, term, unit], now)]
    rate: Rational = 0
    for _ in range(MAX_PIECES):
        answer = theory.solver.ask([*formulas, a.lt(a.times(unit, rate), term)], quick=True)
        if answer.impossible or answer.model is None:
            return rate if answer.impossible and rate else None
        region = Region(answer.model, formulas)
        units = region.linear(unit)
        highest = region.highest(term, units.__contains__)
        if highest is None or region.value(units) <= 0:
            return None
        rate = Fraction(region.value(highest)) / region.value(units)
    return None
