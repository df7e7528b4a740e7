"""All that proofs know of `exp`, `log`, `sqrt` and division, beyond the normal form.

Each fact is in any first course of analysis (Rudin, Principles of Mathematical Analysis, chapter
8), and the tests check each on numbers.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import ONE, ZERO, Op, Sort, Term, intern, number

_FUNCTIONS = {Op.EXP: math.exp, Op.LOG: math.log, Op.SQRT: math.sqrt}
_ROUNDING = Fraction(1, 10**12)  # far above the error of libm, far below a claim's slack
_MAX_PAIRS = 12


def raw_product(*atoms: Term) -> Term:
    """A product that the normal form would have simplified, for a fact that says how."""
    return intern(Op.UNEXPANDED, atoms, (1,) * len(atoms), Sort.REAL)


def facts_about(atom: Term) -> Iterator[Term]:
    [x] = atom.args
    if atom.op is Op.INVERSE:
        yield a.ite(a.eq(x, ZERO), a.eq(atom, ZERO), a.eq(raw_product(x, atom), ONE))
        yield a.eq(a.lt(ZERO, x), a.lt(ZERO, atom))
    elif atom.op is Op.SQRT:
        yield a.eq(raw_product(atom, atom), a.maximum(x, ZERO))
        yield a.eq(a.lt(ZERO, x), a.lt(ZERO, atom))
    elif atom.op is Op.EXP:
        yield a.le(a.plus(x, 1), atom)
        yield _same_order(x, ZERO, atom, ONE)
    elif atom.op is Op.LOG:
        yield a.implies(a.lt(ZERO, x), a.le(atom, a.plus(x, -1)))
        yield a.implies(a.lt(ZERO, x), _same_order(x, ONE, atom, ZERO))
    if atom.op in _FUNCTIONS and x.op is Op.NUMBER and _is_moderate(atom.op, x.data):
        value = Fraction(_FUNCTIONS[atom.op](x.data))
        error = _ROUNDING * (max(value, -value, Fraction(1)) if atom.op is Op.LOG else value)
        grid = 2 ** max(0, 48 - math.frexp(value)[1])  # short numbers keep Z3 quick
        yield a.le(number(Fraction(math.floor((value - error) * grid), grid)), atom)
        yield a.le(atom, number(Fraction(math.ceil((value + error) * grid), grid)))


def _is_moderate(op: Op, x: Fraction) -> bool:
    return abs(x) < 700 if op is Op.EXP else 1e-300 < x < 1e300


def _same_order(x: Term, y: Term, image_x: Term, image_y: Term) -> Term:
    return a.and_(
        a.eq(a.le(x, y), a.le(image_x, image_y)), a.eq(a.le(y, x), a.le(image_y, image_x))
    )


def facts_between(atoms: Sequence[Term]) -> Iterator[Term]:
    """The functions are increasing, and `exp(x + y) = exp(x) exp(y)`."""
    for op in _FUNCTIONS:
        for f, g in combinations([atom for atom in atoms if atom.op is op][:_MAX_PAIRS], 2):
            x, y = f.args[0], g.args[0]
            domain = [] if op is Op.EXP else [a.lt(ZERO, x), a.lt(ZERO, y)]
            yield a.implies(a.and_(*domain), _same_order(x, y, f, g))
    exponents = {atom: a.monomials(atom.args[0]) for atom in atoms if atom.op is Op.EXP}
    steps: dict[Term, int] = {}
    for parts in exponents.values():
        for part, factor in parts.items():
            steps[part] = math.lcm(steps.get(part, 1), factor.denominator)
    for atom, parts in exponents.items():
        counts = {
            a.exp(a.times(part, Fraction(1, steps[part]))): int(factor * steps[part])
            for part, factor in parts.items()
        }
        if counts != {atom: 1} and sum(map(abs, counts.values())) <= 8:
            above = [root for root, count in counts.items() for _ in range(count)]
            below = [root for root, count in counts.items() for _ in range(-count)]
            yield a.eq(raw_product(atom, *below), raw_product(ONE, *above))
