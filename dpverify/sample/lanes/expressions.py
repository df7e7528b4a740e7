"""Turns an expression of the IR into a function of a group."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, assert_never

from dpverify.lang import ir
from dpverify.lang.primitives import Primitive
from dpverify.sample.lanes import dicts, numbers, sequences
from dpverify.sample.lanes.group import Group
from dpverify.sample.lanes.operation import NOT_OUTCOMES, Operation, Rule, no_rule
from dpverify.sample.lanes.plain import PLAIN
from dpverify.sample.lanes.values import Entries, Items, Value, Varying, sequence

Evaluate: TypeAlias = Callable[[Group], Value]

_CONSTRUCTORS: dict[Primitive, Rule] = {
    Primitive.LIST: lambda group, *items: sequence(list, list(items)),
    Primitive.TUPLE: lambda group, *items: sequence(tuple, list(items)),
    Primitive.DICT: dicts.make,
}

_COMPARING_ITEMS = {
    *(Primitive.LT, Primitive.LE, Primitive.GT, Primitive.GE, Primitive.EQ, Primitive.NE),
    *(Primitive.MIN, Primitive.MAX, Primitive.CLAMP, Primitive.CONTAINS),
    *(Primitive.ARGMAX, Primitive.ARGMIN, Primitive.ARGSORT),
}


def _rule(primitive: Primitive) -> Rule:
    """The rule for the kind of the first argument."""
    on_number = numbers.RULES.get(primitive, no_rule)
    on_sequence = sequences.RULES.get(primitive, on_number)
    on_dict = dicts.RULES.get(primitive, on_number)
    if on_sequence is on_dict is on_number:
        return _CONSTRUCTORS.get(primitive, on_number)
    rules = dict.fromkeys((Items, list, tuple), on_sequence) | {Entries: on_dict, dict: on_dict}

    def rule(group: Group, first: Value, *others: Value) -> Any:
        return rules.get(type(first), on_number)(group, first, *others)

    return rule


OPERATIONS = {
    primitive: Operation(PLAIN[primitive], _rule(primitive), primitive in _COMPARING_ITEMS)
    for primitive in Primitive
}


def compiled(expression: ir.Expr) -> Evaluate:
    match expression:
        case ir.Const(value):
            return lambda group: value
        case ir.Var(name):
            return lambda group: group.variables[name]
        case ir.Op(function, args):
            parts = [compiled(arg) for arg in args]
            if isinstance(function, ir.Pure):
                return applied(Operation(function.function), parts)
            return applied(OPERATIONS[function], parts)
        case _:
            assert_never(expression)


def applied(operation: Operation, args: list[Evaluate]) -> Evaluate:
    if len(args) != 2:
        return lambda group: operation.on_any(group, *[arg(group) for arg in args])
    left, right = args
    meaning, by_rule = operation.meaning, operation.by_rule

    # `on_any` written out for the commonest case: loops over plain inputs spend their time here.
    def evaluate(group: Group) -> Value:
        a, b = left(group), right(group)
        if isinstance(a, Varying) or isinstance(b, Varying):
            return by_rule(group, a, b)
        try:
            return meaning(a, b)
        except NOT_OUTCOMES:
            raise
        except Exception as error:
            return group.fail(error)

    return evaluate
