"""The normal form keeps every value, and every fact of analysis is true of numbers."""

import math
import operator
from fractions import Fraction

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.analysis import facts_about, facts_between
from dpverify.prove.logic.fractions import over_one_denominator, quotient
from dpverify.prove.logic.terms import Op, Sign, Sort, Symbol, number, subterms, workspace

QUICK = settings(max_examples=400, derandomize=True, deadline=None, database=None)
TOLERANCE = 1e-9
REALS = st.fractions(-3, 3, max_denominator=4)
VALUES = st.tuples(REALS, st.integers(-3, 3), st.fractions(Fraction(1, 4), 3, max_denominator=4))


def inverse(x):
    return 1 / Fraction(x) if x else 0


EXACT = {
    "add": (a.add, operator.add),
    "sub": (a.sub, operator.sub),
    "mul": (a.mul, operator.mul),
    "over": (lambda x, y: a.mul(x, a.inverse(y)), lambda x, y: x * inverse(y)),
    "max": (a.maximum, max),
    "distance": (lambda x, y: a.absolute(a.sub(x, y)), lambda x, y: abs(x - y)),
    "floor": (lambda x, y: a.floor(a.add(x, y)), lambda x, y: math.floor(x + y)),
    "less": (lambda x, y: a.indicator(a.lt(x, y)), lambda x, y: int(x < y)),
    "pick": (lambda x, y: a.ite(a.eq(x, y), x, a.plus(x, 1)), lambda x, y: x + (x != y)),
}
# Arguments of `log` are positive here, since elsewhere it has no particular value.
ROUNDED = {
    **{name: EXACT[name] for name in ("add", "sub", "mul")},
    "exp": (lambda x, y: a.exp(a.sub(x, y)), lambda x, y: math.exp(x - y)),
    "log": (
        lambda x, y: a.log(a.mul(a.exp(x), a.plus(a.exp(y), 1))),
        lambda x, y: x + math.log1p(math.exp(y)),
    ),
    "sqrt": (
        lambda x, y: a.mul(a.sqrt(x), a.sqrt(y)),
        lambda x, y: math.sqrt(max(x, 0) * max(y, 0)),
    ),
}


def trees(operations, leaves=8):
    atoms = st.one_of(st.sampled_from("xnp"), REALS)
    names = st.sampled_from(sorted(operations))
    return st.recursive(atoms, lambda inner: st.tuples(names, inner, inner), max_leaves=leaves)


def built(tree, operations, atoms, side):
    if isinstance(tree, tuple):
        name, *parts = tree
        return operations[name][side](*(built(x, operations, atoms, side) for x in parts))
    return atoms[tree] if isinstance(tree, str) else tree if side else number(tree)


def both(tree, operations, values):
    """The term, the value that it should have, and the value of each variable."""
    kinds = (Sort.REAL, Sign.UNKNOWN), (Sort.INT, Sign.UNKNOWN), (Sort.REAL, Sign.POSITIVE)
    variables = [Symbol(name, *kind)() for name, kind in zip("xnp", kinds, strict=True)]
    try:
        expected = built(tree, operations, dict(zip("xnp", values, strict=True)), 1)
    except OverflowError:
        assume(False)
    term = built(tree, operations, dict(zip("xnp", variables, strict=True)), 0)
    return term, expected, dict(zip(variables, values, strict=True))


def value(term, given, slack=0):
    if term.op in (Op.NUMBER, Op.APPLY):
        return given.get(term, term.data)
    args = [value(arg, given, slack) for arg in term.args]
    return {
        Op.SUM: lambda *xs: sum(map(operator.mul, xs, term.data)),
        Op.PRODUCT: lambda *xs: math.prod(
            Fraction(x) ** n for x, n in zip(xs, term.data, strict=True)
        ),
        Op.UNEXPANDED: lambda *xs: math.prod(xs),
        Op.ITE: lambda test, x, y: x if test else y,
        Op.INVERSE: inverse,
        Op.FLOOR: math.floor,
        Op.EXP: math.exp,
        Op.LOG: lambda x: math.log(x) if x > 0 else 0,
        Op.SQRT: lambda x: math.sqrt(max(x, 0)),
        Op.TRUE: lambda: True,
        Op.NOT: operator.not_,
        Op.AND: lambda *xs: all(xs),
        Op.AT_MOST_ZERO: lambda x: x <= slack,
        Op.IS_ZERO: lambda x: abs(x) <= slack,
    }[term.op](*args)


@QUICK
@given(trees(EXACT), VALUES)
def test_the_normal_form_keeps_values_signs_and_sorts(tree, values):
    with workspace():
        term, expected, given = both(tree, EXACT, values)
        assert value(term, given) == expected
        for part in subterms([term]):
            found = value(part, given)
            assert part.sort is not Sort.INT or found == int(found)
            assert (
                part.sign is Sign.UNKNOWN
                or found > 0
                or (found == 0 and part.sign is Sign.NONNEGATIVE)
            )


@QUICK
@given(trees(ROUNDED, 5), VALUES)
def test_the_normal_form_keeps_exp_log_and_sqrt(tree, values):
    with workspace():
        term, expected, given = both(tree, ROUNDED, values)
        assume(abs(expected) < 1e4)
        assert math.isclose(value(term, given), expected, rel_tol=1e-6, abs_tol=1e-6)


@QUICK
@given(trees(EXACT, 5), trees(EXACT, 4), VALUES)
def test_quotients_are_exact_where_the_divisor_is_not_zero(top, bottom, values):
    operations = {
        **EXACT,
        "quotient": (lambda x, y: quotient(a.mul(x, y), y), lambda x, y: x if y else None),
    }
    with workspace():
        term, expected, given = both(("quotient", top, bottom), operations, values)
        assume(expected is not None)
        above, below = (value(x, given) for x in over_one_denominator(term))
        assert below > 0
        assert value(term, given) == expected == above / Fraction(below)


@QUICK
@given(REALS, REALS, REALS)
def test_each_fact_of_analysis_holds_of_numbers(first, second, constant):
    with workspace():
        x, y = (Symbol(name, Sort.REAL)() for name in "xy")
        arguments = x, y, a.add(x, y), a.times(x, Fraction(1, 2)), number(constant)
        made = [f(z) for f in (a.exp, a.log, a.sqrt, a.inverse) for z in arguments]
        atoms = [z for z in subterms(made) if z.op in (Op.EXP, Op.LOG, Op.SQRT, Op.INVERSE)]
        facts = [*(fact for atom in atoms for fact in facts_about(atom)), *facts_between(atoms)]
        assert len(facts) > 40
        for fact in facts:
            assert any(value(fact, {x: first, y: second}, slack) for slack in (0, TOLERANCE)), fact
