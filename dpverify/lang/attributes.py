"""Lowers `value.name`: a member of a module or class, a field of a record, or a method."""

from __future__ import annotations

import inspect
from enum import Enum, EnumType
from functools import partial
from types import FunctionType, ModuleType

from dpverify.lang import changes, containers, texts
from dpverify.lang.builder import Builder, op
from dpverify.lang.constants import fields_of, is_generated
from dpverify.lang.ir import Const, Expr
from dpverify.lang.library import CLASS_METHODS
from dpverify.lang.names import Lowering
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import ANYTHING, SEQUENCE, Shape, Type
from dpverify.lang.streams import NONE, add_member
from dpverify.lang.values import (
    EXPRESSIONS,
    Arguments,
    Function,
    Known,
    Members,
    Record,
    Value,
    name_of,
)

_METHODS = containers.METHODS | texts.METHODS
_MISSING = object()


def class_of(b: Builder, value: Value) -> type | None:
    """The class of a record, as far as the statements so far show it."""
    if isinstance(value, EXPRESSIONS):
        shape = b.guess.of(value)
        return shape.cls if shape.within(Type.RECORD) else None
    return value.cls if isinstance(value, Record) else None


def attribute(lowering: Lowering, owner: Value, name: str) -> Value:
    b = lowering.builder
    if name.startswith("__") and name != "__getitem__":
        b.refuse(f"the attribute `{name}` is not supported")
    match owner:
        case Known(ModuleType() | type() as found) | Const(type() as found):
            return _member(lowering, found, name)
        case Const(Enum() as member) if name in ("name", "value"):
            return lowering.known(getattr(member, name))
        case Record(_, fields) if name in fields:
            return fields[name]
        case Known(found):
            b.refuse(f"{name_of(found)} may change between calls; use a frozen dataclass")
    cls = class_of(b, owner)
    if cls is not None and name not in (fields_of(cls) or ()):
        return _of_record(lowering, b.keep(owner), cls, name)
    if cls is None and name in ("get", "__getitem__"):
        return method(lowering, b.keep(owner), name)
    record = b.pin(b.data(owner))
    b.require(record, partial(_may_have, name), f"the attribute `{name}` is not supported here")
    return op(P.FIELD, record, Const(name))


def _may_have(name: str, shape: Shape) -> bool:
    if shape.cls is not None and shape.within(Type.RECORD):
        return name in (fields_of(shape.cls) or ())
    return not shape.types or (shape.may_be(Type.RECORD) and not shape.may_be(Type.ARRAY))


def _member(lowering: Lowering, owner: ModuleType | type, name: str) -> Value:
    b = lowering.builder
    if isinstance(owner, ModuleType):
        found = getattr(owner, name, _MISSING)
    elif (owner, name) in CLASS_METHODS:
        return b.function(name, CLASS_METHODS[owner, name], b)
    elif isinstance(owner, EnumType):
        found = owner.__members__.get(name, _MISSING)
    else:
        found = inspect.getattr_static(owner, name, _MISSING) if type(owner) is type else _MISSING
        if isinstance(found, classmethod):
            return _bound(b, Known(found.__func__), Known(owner))
        found = found.__func__ if isinstance(found, staticmethod) else found
    if found is _MISSING:
        b.refuse(f"{name_of(owner)} has no plain attribute `{name}`")
    return lowering.known(found)


def _bound(b: Builder, function: Value, receiver: Value) -> Function:
    return Function(
        lambda given: b.call(function, Arguments([receiver, *given.positional], given.keywords))
    )


def _of_record(lowering: Lowering, record: Value, cls: type, name: str) -> Value:
    b = lowering.builder
    if isinstance(record, EXPRESSIONS):
        reason = f"this may be a {name_of(cls)} or something else"
        b.require(record, lambda shape: shape.within(Type.RECORD) and shape.cls is cls, reason)
    found = inspect.getattr_static(cls, name, None)
    if type(found) is property:
        return b.apply(Known(found.fget), record)
    if isinstance(found, FunctionType):
        return _bound(b, Known(found), record)
    # Its own code may give an instance an attribute that hides one of its class.
    init = inspect.getattr_static(cls, "__init__")
    has_code = hasattr(cls, "__post_init__") or (
        inspect.isfunction(init) and not is_generated(init)
    )
    if not isinstance(found, staticmethod | classmethod) and has_code:
        b.refuse(f"`{name}` is not a field of {name_of(cls)}")
    return _member(lowering, cls, name)


def method(lowering: Lowering, owner: Value, name: str) -> Value:
    """`owner.name`, where it is called at once."""
    b = lowering.builder
    if isinstance(owner, Members):
        if name != "add":
            b.refuse(f"`{name}` on a set is not supported")
        return b.function(name, _add, b, owner)
    is_class = isinstance(owner, Const) and isinstance(owner.value, type)
    if isinstance(owner, Known) or is_class or class_of(b, owner) is not None:
        if isinstance(owner, Known) and not isinstance(owner.value, ModuleType | type):
            b.refuse(f"a call of `{name}` on {name_of(owner.value)} is not supported")
        return attribute(lowering, owner, name)
    receiver: Expr = b.pin(b.data(owner))
    if name in changes.METHODS:
        b.refuse(f"`{name}` can only change a list or dict that a local name holds")
    if name not in _METHODS:
        b.refuse(f"the method `{name}` is not supported")
    _look_up(b, receiver, name)
    return b.function(name, _METHODS[name], b, receiver)


def _look_up(b: Builder, receiver: Expr, name: str) -> None:
    """A value that lacks the method raises before the arguments are evaluated."""
    if name in containers.DICT_METHODS:
        containers.expect_dict(b, receiver)
    elif name in ("count", "index"):
        b.require(receiver, SEQUENCE, probe=op(P.SLICE, receiver, NONE, NONE, NONE))
        reason = f"this may be a record, for which `{name}` can mean something else"
        b.require(receiver, lambda x: ANYTHING.within(x.types) or not x.may_be(Type.RECORD), reason)
        # Where nothing is known of it, this stops a proof, which has no rule to compare records.
        b.require(receiver, ~Type.RECORD, probe=op(P.EQ, receiver, NONE))
    elif name == "__getitem__":
        b.require(receiver, SEQUENCE | Type.DICT, probe=op(P.LEN, receiver))
    elif name in ("startswith", "endswith"):
        b.require(receiver, Type.STR, probe=b.data(_METHODS[name](b, receiver, receiver)))


def _add(b: Builder, members: Members, item: Value, /) -> Value:
    add_member(b, members, item)
    return NONE
