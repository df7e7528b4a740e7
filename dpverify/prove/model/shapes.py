"""The front end reads a parameter's annotation, so a proof must not give it another type."""

from __future__ import annotations

import inspect
from dataclasses import is_dataclass, replace

from dpverify.api.kinds import Kind, Other, SequenceOf, TupleOf
from dpverify.api.mechanism import Mechanism
from dpverify.lang.ir import OutsideSubset
from dpverify.lang.parameters import shape_of_parameter
from dpverify.lang.shapes import ANYTHING, Shape, Type
from dpverify.prove.model.run import Environment
from dpverify.prove.model.values import (
    NUMBER,
    Record,
    Sequence,
    Text,
    Value,
    Variant,
    fixed,
    just,
    select,
    special,
)

_CONTAINERS: dict[object, Type] = {
    list: Type.LIST,
    tuple: Type.TUPLE,
    range: Type.RANGE,
    dict: Type.DICT,
}


def as_annotated(mechanism: Mechanism, name: str, value: Value) -> Value:
    """A private input in the lists and tuples of its annotation, as the search passes it."""

    def each(value: Value, kind: Kind) -> Value:
        if isinstance(kind, Other) and is_dataclass(kind.annotation):
            reason = f"the annotation of {name} names a dataclass, which the prover cannot fill in"
            raise OutsideSubset(mechanism.position, reason)
        if not isinstance(kind, SequenceOf | TupleOf):
            return value
        return select((guard, just(held(variant, kind))) for guard, variant in value)

    def held(x: Variant, kind: SequenceOf | TupleOf) -> Variant:
        if not isinstance(x, Sequence) or x.key is range:
            return x
        if isinstance(kind, TupleOf):
            return replace(x, key=tuple)
        if x.items is not None:
            return fixed(kind.container, (each(item, kind.item) for item in x.items))
        layout = x.layout and replace(x.layout, element=each(x.layout.element, kind.item))
        return replace(x, key=kind.container, element=each(x.element, kind.item), layout=layout)

    return each(value, mechanism.parameters[name].kind)


def check_shapes(mechanism: Mechanism, arguments: Environment) -> None:
    names = getattr(inspect.unwrap(mechanism.function), "__globals__", {})
    for name, parameter in inspect.signature(mechanism.function).parameters.items():
        shape = shape_of_parameter(parameter, names)
        if shape is not None and not _fits(arguments.get(name, ()), shape):
            reason = f"the annotation or default of {name} does not fit the values that it is given"
            raise OutsideSubset(mechanism.position, reason)


def _fits(value: Value, shape: Shape) -> bool:
    return shape == ANYTHING or all(_variant_fits(variant, shape) for _, variant in value)


def _variant_fits(variant: Variant, shape: Shape) -> bool:
    if not shape.may_be(_type_of(variant)):
        return False
    if isinstance(variant, Sequence):
        parts = (variant.element,) if variant.items is None else variant.items
        return all(_fits(part, shape.item) for part in parts)
    if isinstance(variant.key, Record):
        fields = (_fits(part, shape.part(n)) for n, part in enumerate(variant.parts))
        return shape.cls in (None, variant.key.cls) and all(fields)
    if variant.key is dict:
        sides = zip(variant.parts, (shape.keys, shape.held), strict=True)
        return all(_fits(side, Shape(Type.LIST, held)) for side, held in sides)
    return True


def _type_of(variant: Variant) -> Type:
    if variant.key is NUMBER or special(variant) is not None:
        return Type.FLOAT | Type.INT | Type.BOOL
    if isinstance(variant.key, Text):
        return Type.STR if variant.key.kind == "str" else Type.BYTES
    if isinstance(variant.key, Record):
        return Type.RECORD
    return _CONTAINERS.get(variant.key, Type.NONE | Type.OPAQUE | Type.ARRAY)
