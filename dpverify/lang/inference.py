"""Finds a shape for each variable that covers every value that it ever holds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from dpverify.api.distributions import ADDITIVE, INTEGER_NOISE, Distribution
from dpverify.lang import limits
from dpverify.lang.draft import Copy, Mutate, Require
from dpverify.lang.ir import Assign, Body, Const, Draw, Expr, Loop, OutsideSubset, Pure, Stmt, Var
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import (
    FIXED,
    HOLDER,
    INTEGER,
    NOTHING,
    NUMBER,
    SEQUENCE,
    TEXT,
    Shape,
    Type,
    holding,
    join,
    join_all,
    of_parts,
    shape_of_value,
)
from dpverify.lang.traversal import operands, reads, statements

_ARRAY = holding(Type.ARRAY, Shape(NUMBER))
_COMPARISONS = (P.LT, P.LE, P.GT, P.GE, P.EQ, P.NE)
_SELECTORS = (P.ITEM, P.FIELD, P.UNPACK)  # a constant last argument sharpens their result
_RESULTS = {
    **dict.fromkeys((P.NOT, P.BOOL, P.CONTAINS), Type.BOOL),
    **dict.fromkeys((P.IS, P.IS_INSTANCE, P.IS_NAN, P.IS_INF), Type.BOOL),
    **dict.fromkeys((P.INT, P.FLOOR, P.CEIL, P.LEN, P.ARGMAX, P.ARGMIN), Type.INT),
    **dict.fromkeys((P.FLOAT, P.EXP, P.LOG, P.SQRT), Type.FLOAT),
    **dict.fromkeys((P.EXPM1, P.LOG1P, P.LOG2, P.LOG10), Type.FLOAT),
    P.RANGE: Type.RANGE,
    P.REALS: Type.OPAQUE,
}
_PURE_RESULTS = {
    "bool": Type.BOOL,
    "int": Type.INT,
    "float": Type.FLOAT,
    "str": Type.STR,
    "hex": Type.STR,
    "bytes": Type.BYTES,
    "digest": Type.BYTES,
    "hasher": Type.HASHER,
}
_DRAW_RESULTS = {
    Distribution.SELECT: Type.INT,
    Distribution.RANDRANGE: Type.INT,
    Distribution.UNIFORM: Type.FLOAT,
}


class Shapes:
    def __init__(self, parameters: Mapping[str, Shape]) -> None:
        self._variables = dict(parameters)
        self._constants: dict[int, tuple[object, Shape]] = {}

    def of(self, expr: Expr) -> Shape:
        if isinstance(expr, Var):
            return self._variables.get(expr.name, NOTHING)
        if isinstance(expr, Const):
            if id(expr.value) not in self._constants:
                self._constants[id(expr.value)] = expr.value, shape_of_value(expr.value)
            return self._constants[id(expr.value)][1]
        if isinstance(expr, Copy):
            return self.of(expr.args[0])
        if isinstance(expr.function, Pure):
            return Shape(_PURE_RESULTS[expr.function.returns])
        if expr.function in _RESULTS:
            return Shape(_RESULTS[expr.function])
        match expr.function, expr.args:
            case P.RECORD, [Const(type() as cls), *fields]:
                return of_parts(map(self.of, fields), cls)
        last = expr.args[-1] if expr.args else None
        constant = last.value if isinstance(last, Const) and expr.function in _SELECTORS else None
        selector = constant if type(constant) in (int, str) else None
        return _result(expr.function, tuple(map(self.of, expr.args)), selector)

    def learn(self, statement: Stmt) -> str | None:
        """Take in what a statement assigns. Gives the variable, if its shape has grown."""
        match statement:
            case Require():
                return None
            case Mutate(name, value, operands=(left, _)) if self.of(left).may_be(Type.LIST):
                shape = join(self.of(value), self.of(statement.extended()))
            case Assign(name, value):
                shape = self.of(value)
            case Draw(name, distribution, args):
                shape = _drawn(distribution, self.of(args[0]))
            case Loop(name):
                shape = Shape(Type.INT)
            case _:
                return None
        before = self._variables.get(name, NOTHING)
        self._variables[name] = join(before, shape)
        return name if self._variables[name] != before else None


def infer(body: Body, parameters: Mapping[str, Shape]) -> Shapes:
    shapes = Shapes(parameters)
    pending = dict.fromkeys(reversed(list(statements(body))))
    readers = defaultdict(list)
    for statement in pending:
        for name in reads(*operands(statement)):
            readers[name].append(statement)
    steps = 0
    while pending:
        statement, _ = pending.popitem()
        if (grown := shapes.learn(statement)) is not None:
            pending.update(dict.fromkeys(readers[grown]))
            steps += len(readers[grown])
        if steps > limits.ANALYSIS_STEPS:
            raise OutsideSubset(statement.position, "the types here take too long to work out")
    return shapes


@lru_cache(maxsize=4096)
def _result(function: P, args: Sequence[Shape], constant: object) -> Shape:
    match function, args:
        case P.LIST, items:
            return holding(Type.LIST, join_all(items))
        case P.TUPLE, items:
            return of_parts(items)
        case P.DICT, items:
            return holding(Type.DICT, join_all(items[1::2]), join_all(items[::2]))
        case P.TO_LIST, [values]:
            return holding(Type.LIST, values.element)
        case P.TO_TUPLE, [values]:
            return holding(Type.TUPLE, values.element)
        case P.VALUES, [values]:
            return holding(Type.LIST, values.item)
        case P.UNPACK, [values, _]:
            assert isinstance(constant, int)
            fixed = values.within(FIXED)
            return of_parts(values.part(n) if fixed else values.element for n in range(constant))
        case P.ITEM, [values, _]:
            return values.part(constant)
        case P.FIELD, [record, _]:
            return record.field(constant)
        case P.SLICE, [values, *_]:
            return _sequence_like(values)
        case P.APPEND, [values, item]:
            return holding(Type.LIST, join(values.item, item))
        case P.SET_ITEM, [values, key, item]:
            types = values.types & (Type.LIST | Type.DICT)
            keys = join(values.element, key) if values.may_be(Type.DICT) else None
            return holding(types, join(values.item, item), keys) if types else NOTHING
        case P.ARGSORT, _:
            return holding(Type.LIST, Shape(Type.INT))
        case P.MIN | P.MAX | P.CLAMP, choices:
            return join_all(choices)
    array = _ARRAY if any(arg.may_be(Type.ARRAY) for arg in args) else NOTHING
    if function in _COMPARISONS:
        return join(array, Shape(Type.BOOL))
    return join_all([array, _arithmetic(function, args), _combined(function, args)])


def _arithmetic(function: P, args: Sequence[Shape]) -> Shape:
    if function is P.ROUND:
        return Shape(Type.INT if len(args) == 1 else Type.INT | Type.FLOAT)
    if not all(arg.may_be(NUMBER) for arg in args):
        return NOTHING
    if function is P.DIV:
        return Shape(Type.FLOAT)
    if function in (P.BIT_AND, P.BIT_OR, P.BIT_XOR):
        if all(arg.within(Type.BOOL) for arg in args):
            return Shape(Type.BOOL)
        return Shape(INTEGER if all(arg.may_be(Type.BOOL) for arg in args) else Type.INT)
    if function in (P.SHIFT_LEFT, P.SHIFT_RIGHT, P.INVERT):
        return Shape(Type.INT)
    whole = Type.INT if all(arg.may_be(INTEGER) for arg in args) else Type(0)
    fractional = function is P.POW or any(arg.may_be(Type.FLOAT) for arg in args)
    return Shape(whole | Type.FLOAT if fractional else whole)


def _combined(function: P, args: Sequence[Shape]) -> Shape:
    """What an operator makes of values that are not numbers."""
    match function, args:
        case P.ADD, [a, b]:
            both = _sequence_like(a).types & _sequence_like(b).types
            return holding(both, join(a.item, b.item)) if both else NOTHING
        case P.MUL, [a, b]:
            return join_all(_sequence_like(x) for x, n in ((a, b), (b, a)) if n.may_be(INTEGER))
        case P.MOD, [a, _]:
            return Shape(a.types & TEXT)
        case P.BIT_OR, [a, b] if a.may_be(Type.DICT) and b.may_be(Type.DICT):
            return holding(Type.DICT, join(a.item, b.item), join(a.element, b.element))
    return NOTHING


def _sequence_like(values: Shape) -> Shape:
    types = values.types & SEQUENCE | (Type.TUPLE if values.may_be(Type.RECORD) else Type(0))
    return holding(types, values.item) if types & HOLDER else Shape(types)


def _drawn(distribution: Distribution, first: Shape) -> Shape:
    if distribution in INTEGER_NOISE:
        # NaN and the infinities come back as they are.
        return _noisy(first, Type.INT if first.within(INTEGER) else Type.INT | Type.FLOAT)
    if distribution in ADDITIVE or distribution is Distribution.FLIP:
        return _noisy(first, Type.FLOAT if distribution in ADDITIVE else Type.BOOL)
    if distribution is Distribution.CHOICE:
        return join(first.item, first.element)
    return Shape(_DRAW_RESULTS[distribution])


def _noisy(value: Shape, number: Type) -> Shape:
    own = Shape(number) if value.may_be(NUMBER) else NOTHING
    types = value.types & (Type.LIST | Type.ARRAY | FIXED)
    if value.may_be(Type.RECORD | Type.RANGE):
        types |= Type.LIST | Type.TUPLE
    if not types:
        return own
    if value.held is None:
        return Shape(own.types | types)
    return join(own, holding(types, _noisy(value.item, number)))
