"""Cancels common factors in quotients of polynomials."""

from __future__ import annotations

from fractions import Fraction

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import ONE, ZERO, Op, Sign, Term


def quotient(top: Term, bottom: Term) -> Term:
    """A term that equals `top / bottom` wherever `bottom` is not 0."""
    content, rest = a.split_content(bottom, any_sign=True)
    if len(a.monomials(content)) != 1:
        return a.mul(top, a.inverse(bottom))
    if len(a.monomials(rest)) > 1 and (exact := _divide(top, rest)) is not None:
        top, rest = exact, ONE
    [(monomial, scalar)] = a.monomials(content).items()
    divided = a.combine(
        (_cancel(part, monomial), Fraction(factor) / scalar)
        for part, factor in a.monomials(top).items()
    )
    return a.mul(divided, a.inverse(rest))


def _cancel(top: Term, bottom: Term) -> Term:
    above, below = a.factors(top), a.factors(bottom)
    for atom in above.keys() & below.keys():
        common = min(above[atom], below[atom])
        above[atom] -= common
        below[atom] -= common
    return a.mul(a.product(above), a.inverse(a.product(below)))


def _divide(top: Term, bottom: Term) -> Term | None:
    """A polynomial whose product with `bottom` is `top`, if a short search finds one."""
    result, parts = ZERO, a.monomials(bottom)
    while top is not ZERO:
        part, factor = next(iter(a.monomials(top).items()))
        for lead, size in parts.items():
            step = a.times(_cancel(part, lead), Fraction(factor) / size)
            rest = a.sub(top, a.mul(step, bottom))
            if len(a.monomials(rest)) <= len(a.monomials(top)) - len(parts):
                result, top = a.add(result, step), rest
                break
        else:
            return None
    return result


def over_one_denominator(term: Term) -> tuple[Term, Term]:
    """A numerator and a positive denominator whose quotient is `term`."""
    denominator = ONE
    while True:
        found = [
            (atom, exponent)
            for part in a.monomials(term)
            for atom, exponent in a.factors(part).items()
            if atom.sign is Sign.POSITIVE and (exponent < 0 or atom.op is Op.INVERSE)
        ]
        if not found:
            return term, denominator
        atom, exponent = found[0]
        factor = atom if exponent < 0 else atom.args[0]
        denominator = a.mul(denominator, factor)
        term = a.combine(
            (_times(part, atom, factor), size) for part, size in a.monomials(term).items()
        )


def _times(monomial: Term, atom: Term, factor: Term) -> Term:
    exponents = a.factors(monomial)
    if atom is not factor and exponents.get(atom, 0) > 0:
        return a.product({**exponents, atom: exponents[atom] - 1})
    return a.mul(monomial, factor)


def reduced(term: Term) -> Term:
    """`term`, with what its numerator and denominator share cancelled."""
    top, bottom = over_one_denominator(term)
    simpler = quotient(top, bottom)
    return simpler if len(a.monomials(simpler)) <= len(a.monomials(term)) else term
