"""The front end reads a parameter's annotation, so a proof must not give it another type."""

from __future__ import annotations

import inspect

from dpverify.api.mechanism import Mechanism
from dpverify.lang.ir import OutsideSubset
from dpverify.lang.parameters import shape_of_parameter
from dpverify.lang.shapes import ANYTHING, Shape, Type
from dpverify.prove.model.run import Environment
from dpverify.prove.model.values import NUMBER, Record, Sequence, Text, Value, Variant, special

_CONTAINERS: dict[object, Type] = {
    list: Type.LIST,
    tuple: Type.TUPLE,
    range: Type.RANGE,
    dict: Type.DICT,
}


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
        return all(_fits(part, shape.part(n)) for n, part in enumerate(variant.parts))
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
