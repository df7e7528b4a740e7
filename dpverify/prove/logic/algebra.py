"""Builds terms in normal form. Each rewriting here keeps the value under every assignment.

Numbers are polynomials over atoms, so differences cancel and most nonlinear steps never reach Z3.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction

from dpverify.prove.logic.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Op,
    Rational,
    Sign,
    Sort,
    Term,
    declared,
    intern,
    memo,
    number,
)

MAX_MONOMIALS = 2000
MAX_BITS = 100_000  # of a factor


class TooLarge(Exception):
    """A term has outgrown what is worth reasoning about."""


def _serial(term: Term) -> int:
    return term.serial


# Polynomials


def monomials(term: Term) -> dict[Term, Rational]:
    """The coefficient of each monomial; that of `ONE` is the constant."""
    if term.op is Op.SUM:
        return dict(zip(term.args, term.data, strict=True))
    if term.op is Op.NUMBER:
        return {ONE: term.data} if term.data else {}
    return {term: 1}


def factors(monomial: Term) -> dict[Term, int]:
    if monomial.op is Op.PRODUCT:
        return dict(zip(monomial.args, monomial.data, strict=True))
    return {} if monomial is ONE else {monomial: 1}


def polynomial(parts: Mapping[Term, Rational]) -> Term:
    args = tuple(sorted([part for part, factor in parts.items() if factor], key=_serial))
    if not args:
        return ZERO
    if len(args) == 1 and (args[0] is ONE or parts[args[0]] == 1):
        return number(parts[ONE]) if args[0] is ONE else args[0]
    data = tuple([f.numerator if f.denominator == 1 else f for f in map(parts.__getitem__, args)])
    whole = all(type(f) is int for f in data) and all(a.sort is Sort.INT for a in args)
    signs = [a.sign if f > 0 else Sign.UNKNOWN for a, f in zip(args, data, strict=True)]
    sign = max(signs) if min(signs) else Sign.UNKNOWN
    return intern(Op.SUM, args, data, Sort.INT if whole else Sort.REAL, sign)


def combine(weighted: Iterable[tuple[Term, Rational]]) -> Term:
    parts: dict[Term, Rational] = {}
    for term, weight in weighted:
        for part, factor in monomials(term).items():
            parts[part] = parts.get(part, 0) + factor * weight
    return polynomial(parts)


def add(*terms: Term) -> Term:
    return combine((term, 1) for term in terms)


def sub(a: Term, b: Term) -> Term:
    return a if b is ZERO else combine(((a, 1), (b, -1)))


def times(term: Term, weight: Rational) -> Term:
    return term if weight == 1 else combine(((term, weight),))


def neg(term: Term) -> Term:
    return times(term, -1)


def plus(term: Term, offset: Rational) -> Term:
    return combine(((term, 1), (ONE, offset)))


def mul(a: Term, b: Term) -> Term:
    if a.op is Op.NUMBER:
        if max(map(int.bit_length, a.data.as_integer_ratio())) > MAX_BITS:
            raise TooLarge
        return times(b, a.data)
    if b.op is Op.NUMBER:
        return times(a, b.data)
    left, right = monomials(a), monomials(b)
    if len(left) * len(right) > MAX_MONOMIALS:
        raise TooLarge
    return combine((_multiply(x, y), f * g) for x, f in left.items() for y, g in right.items())


def power(base: Term, exponent: int) -> Term:
    if exponent < 0:
        return power(inverse(base), -exponent)
    result = ONE
    for _ in range(exponent):
        result = mul(result, base)
    return result


def _multiply(a: Term, b: Term) -> Term:
    if a is ONE or b is ONE:
        return b if a is ONE else a
    exponents = factors(a)
    for atom, exponent in factors(b).items():
        exponents[atom] = exponents.get(atom, 0) + exponent
    return product(exponents)


def product(exponents: Mapping[Term, int]) -> Term:
    """The product of powers of atoms."""
    atoms = {atom: exponent for atom, exponent in exponents.items() if exponent}
    if len(atoms) == 1 and next(iter(atoms.values())) == 1:
        return next(iter(atoms))
    for atom, exponent in atoms.items():
        if (simpler := _without(atom, exponent, atoms)) is not None:
            return simpler
    if not atoms:
        return ONE
    args = tuple(sorted(atoms, key=_serial))
    whole = all(a.sort is Sort.INT and n > 0 for a, n in atoms.items())
    sign = min(a.sign if n % 2 else max(a.sign, Sign.NONNEGATIVE) for a, n in atoms.items())
    data = tuple(atoms[a] for a in args)
    return intern(Op.PRODUCT, args, data, Sort.INT if whole else Sort.REAL, sign)


def _without(atom: Term, exponent: int, atoms: Mapping[Term, int]) -> Term | None:
    """The product, if one of its factors allows a simpler form."""
    if atom.op is Op.EXP:
        exps = {a: n for a, n in atoms.items() if a.op is Op.EXP}
        if exps != {atom: 1}:
            rest = product({a: n for a, n in atoms.items() if a not in exps})
            return mul(rest, exp(combine((a.args[0], n) for a, n in exps.items())))
    elif atom.op is Op.SQRT and abs(exponent) > 1 and atom.args[0].sign:
        step = 1 if exponent > 0 else -1
        return mul(product({**atoms, atom: exponent - 2 * step}), power(atom.args[0], step))
    elif atom.op is Op.INVERSE and exponent < 0:
        return mul(product({**atoms, atom: 0}), power(atom.args[0], -exponent))
    elif atom.op is Op.INVERSE and atoms.get(divisor := atom.args[0], 0) > 0:
        rest = product({**atoms, atom: exponent - 1, divisor: atoms[divisor] - 1})
        return ite(eq(divisor, ZERO), ZERO, rest)
    elif _has_constant_leaves(atom):
        rest = product({**atoms, atom: 0})
        condition, a, b = atom.args
        return ite(condition, mul(rest, power(a, exponent)), mul(rest, power(b, exponent)))
    return None


def _has_constant_leaves(term: Term) -> bool:
    return term.op is Op.ITE and all(
        leaf.op is Op.NUMBER or _has_constant_leaves(leaf) for leaf in term.args[1:]
    )


def split_content(term: Term, any_sign: bool = False) -> tuple[Term, Term]:
    """A monomial, positive unless `any_sign`, and what is left when it is divided out."""
    parts = monomials(term)
    if not parts:
        return ONE, ZERO
    common: dict[Term, int] = {}
    each = [factors(part) for part in parts]
    for atom, first in each[0].items():
        exponents = [found.get(atom, 0) * first for found in each]
        if (any_sign or atom.sign is Sign.POSITIVE) and min(exponents) > 0:
            common[atom] = min(exponents) // first
    size = Fraction(
        math.gcd(*(f.numerator for f in parts.values())),
        math.lcm(*(f.denominator for f in parts.values())),
    )
    if not common and size == 1:
        return ONE, term
    rest = combine(
        (product({a: n - common.get(a, 0) for a, n in found.items()}), factor / size)
        for found, factor in zip(each, parts.values(), strict=True)
    )
    return times(product(common), size), rest


def sign_of(term: Term) -> Sign:
    return term.sign if term.sign is Sign.POSITIVE else max(term.sign, split_content(term)[1].sign)


def declare_sign(term: Term, sign: Sign) -> None:
    """Record a sign that has been proved from the assumptions on the parameters."""
    for known in (split_content(term)[1], term):
        if known.sign < sign:
            known.sign = sign
            declared.append(known)
    memo.clear()


def inverse(term: Term) -> Term:
    if term.op is Op.NUMBER:
        return number(1 / Fraction(term.data)) if term.data else ZERO
    if term.op is Op.PRODUCT:
        result = ONE
        for atom, exponent in factors(term).items():
            result = mul(result, power(atom, -exponent))
        return result
    if term.op is Op.INVERSE:
        return term.args[0]
    if _has_constant_leaves(term):
        return ite(term.args[0], inverse(term.args[1]), inverse(term.args[2]))
    if term.op is Op.SUM:
        content, rest = split_content(term, any_sign=True)
        if content is not ONE:
            scalar = next(iter(monomials(content).values()), 0)
            if len(monomials(content)) == 1:
                inverted = times(
                    inverse(times(content, 1 / Fraction(scalar))), 1 / Fraction(scalar)
                )
                return mul(inverted, inverse(rest))
        if not term.sign and (len(term.args) == 1 or neg(term).sign):
            return neg(inverse(neg(term)))
    elif term.sign is Sign.POSITIVE:
        return product({term: -1})
    return intern(Op.INVERSE, (term,), None, Sort.REAL, term.sign)


def floor(term: Term) -> Term:
    if term.sort is Sort.INT:
        return term
    if term.op is Op.NUMBER:
        return number(math.floor(term.data))
    parts = monomials(term)
    whole = polynomial({m: f for m, f in parts.items() if m.sort is Sort.INT and type(f) is int})
    rest = sub(term, whole)
    if rest.op is Op.NUMBER:
        return add(whole, floor(rest))
    return add(whole, intern(Op.FLOOR, (rest,), None, Sort.INT, min(rest.sign, Sign.NONNEGATIVE)))


def exp(term: Term) -> Term:
    parts = monomials(term)
    for part, factor in parts.items():
        if part.op is Op.LOG and type(factor) is int and abs(factor) <= 8:
            inner = part.args[0]
            alone = intern(Op.EXP, (times(part, factor),), None, Sort.REAL, Sign.POSITIVE)
            undone = ite(lt(ZERO, inner), power(inner, factor), alone)
            return mul(undone, exp(polynomial({**parts, part: 0})))
    return intern(Op.EXP, (term,), None, Sort.REAL, Sign.POSITIVE) if parts else ONE


def log(term: Term) -> Term:
    """The logarithm; of a number that is not positive, some number."""
    if term is ONE:
        return ZERO
    if term.op is Op.EXP:
        return term.args[0]
    if term.op is Op.NUMBER and 0 < term.data < 1:
        return neg(log(inverse(term)))
    if term.op is not Op.NUMBER and sign_of(term) is Sign.POSITIVE:
        if term.op is Op.INVERSE:
            return neg(log(term.args[0]))
        if term.op is Op.PRODUCT and all(atom.sign is Sign.POSITIVE for atom in term.args):
            return combine((log(atom), exponent) for atom, exponent in factors(term).items())
        if term.op is Op.SUM and len(term.args) == 1 and term.args[0].sign is Sign.POSITIVE:
            return add(log(number(term.data[0])), log(term.args[0]))
        content, rest = split_content(term)
        if term.op is Op.SUM and content is not ONE and rest is not ONE:
            return add(log(content), log(rest))
    above_one = term.op is Op.NUMBER and term.data > 1
    return intern(Op.LOG, (term,), None, Sort.REAL, Sign.POSITIVE if above_one else Sign.UNKNOWN)


def sqrt(term: Term) -> Term:
    if term.op is Op.NUMBER:
        value = max(term.data, 0)
        root = Fraction(math.isqrt(value.numerator), math.isqrt(value.denominator))
        if root * root == value:
            return number(root)
    term.sign = sign_of(term)
    return intern(Op.SQRT, (term,), None, Sort.REAL, max(term.sign, Sign.NONNEGATIVE))


# Formulas


def truth(value: bool) -> Term:
    return TRUE if value else FALSE


def not_(term: Term) -> Term:
    return term.args[0] if term.op is Op.NOT else intern(Op.NOT, (term,), None, Sort.BOOL)


def conjuncts(term: Term) -> tuple[Term, ...]:
    return term.args if term.op is Op.AND else () if term is TRUE else (term,)


def and_(*terms: Term) -> Term:
    parts = {part for term in terms for part in conjuncts(term)}
    for part in parts:
        if part.op is Op.NOT and parts.issuperset(conjuncts(part.args[0])):
            return FALSE
    if len(parts) < 2:
        return parts.pop() if parts else TRUE
    return intern(Op.AND, tuple(sorted(parts, key=_serial)), None, Sort.BOOL)


def or_(*terms: Term) -> Term:
    return not_(and_(*map(not_, terms)))


def implies(premise: Term, conclusion: Term) -> Term:
    return not_(and_(premise, not_(conclusion)))


def ite(condition: Term, a: Term, b: Term) -> Term:
    if condition.op is Op.NOT:
        condition, a, b = condition.args[0], b, a
    if condition is TRUE or a is b:
        return a
    if a.op is Op.ITE and a.args[0] is condition:
        return ite(condition, a.args[1], b)
    if b.op is Op.ITE and b.args[0] is condition:
        return ite(condition, a, b.args[2])
    if a.sort is Sort.BOOL:
        if a is TRUE or a is condition or b is FALSE:
            return and_(condition, a) if b is FALSE else or_(condition, b)
        if a is FALSE or b is TRUE:
            return and_(not_(condition), b) if a is FALSE else implies(condition, a)
        return intern(Op.ITE, (condition, a, b), None, Sort.BOOL)
    if a.op is Op.SUM or b.op is Op.SUM:
        # `x + 1 if c else x` is `x + (1 if c else 0)`, whose `x` can cancel.
        other = monomials(b)
        common = polynomial({m: f for m, f in monomials(a).items() if other.get(m) == f})
        if common is not ZERO:
            return add(common, ite(condition, sub(a, common), sub(b, common)))
    sort = Sort.INT if a.sort is b.sort is Sort.INT else Sort.REAL
    return intern(Op.ITE, (condition, a, b), None, sort, min(a.sign, b.sign))


def le(a: Term, b: Term) -> Term:
    found: Term | None = memo.get((a, b))
    if found is None:
        found = memo[a, b] = compare(Op.AT_MOST_ZERO, sub(a, b))
    return found


def lt(a: Term, b: Term) -> Term:
    return not_(le(b, a))


def eq(a: Term, b: Term) -> Term:
    if a is b:
        return TRUE
    if a.sort is Sort.BOOL:
        a, b = sorted((a, b), key=_serial)
        return ite(a, b, not_(b))
    return compare(Op.IS_ZERO, sub(a, b))


def within(index: Term, stop: Term) -> Term:
    return and_(le(ZERO, index), lt(index, stop))


def compare(op: Op, term: Term) -> Term:
    found: Term | None = memo.get((op, term))
    if found is None:
        found = memo[op, term] = _compare(op, term)
    return found


def _compare(op: Op, term: Term) -> Term:
    if term.op is Op.NUMBER:
        return truth(term.data == 0 if op is Op.IS_ZERO else term.data <= 0)
    term = split_content(term)[1]
    if term.op is Op.NUMBER:
        return _compare(op, term)
    opposite = neg(term)
    if term.sign is Sign.POSITIVE or (opposite.sign is Sign.POSITIVE and op is Op.IS_ZERO):
        return FALSE
    if opposite.sign and op is Op.AT_MOST_ZERO:
        return TRUE
    parts = monomials(term)
    constant = parts.pop(ONE, 0)
    first = min(parts, key=_serial)
    if len(parts) == 1 and _has_constant_leaves(first):
        condition, *leaves = first.args
        a, b = (compare(op, plus(times(leaf, parts[first]), constant)) for leaf in leaves)
        return ite(condition, a, b)
    if op is Op.IS_ZERO and parts[first] < 0:
        term = opposite
    elif parts[first] < 0 and term.sort is Sort.INT and {*parts.values()} <= {-1, 1}:
        return not_(compare(op, plus(opposite, 1)))
    return intern(op, (term,), None, Sort.BOOL)


def maximum(a: Term, b: Term) -> Term:
    return ite(le(b, a), a, b)


def minimum(a: Term, b: Term) -> Term:
    return ite(le(a, b), a, b)


def absolute(term: Term) -> Term:
    if term.op is Op.SUM and term.data[-1] < 0:
        term = neg(term)
    content, rest = split_content(term)
    result = maximum(rest, neg(rest))
    result.sign = max(result.sign, Sign.NONNEGATIVE)
    return mul(content, result)


def indicator(condition: Term) -> Term:
    return ite(condition, ONE, ZERO)
