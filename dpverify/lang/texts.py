"""Strings, bytes and hashes, as pure functions. Where one can raise, the IR says so beside it."""

from __future__ import annotations

import hashlib
import re
import string
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from operator import methodcaller
from typing import Any

from dpverify.lang.builder import Builder, is_constant, op
from dpverify.lang.ir import Const, Expr, Op, Pure, PureKind, Raise
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import NUMBER, Type
from dpverify.lang.streams import FALSE, ZERO
from dpverify.lang.values import Value

_Kinds = frozenset[PureKind]
NUMBERS: _Kinds = frozenset({"bool", "int", "float"})
_INTEGERS: _Kinds = frozenset({"bool", "int"})
_STR: _Kinds = frozenset({"str"})
_BYTES: _Kinds = frozenset({"bytes"})
_HASHER: _Kinds = frozenset({"hasher"})
_SAMPLES: dict[PureKind, object] = {"bool": True, "int": 1, "float": 0.5, "str": "a"}
_EMPTY, _UTF8, _BIG = Const(""), Const("utf-8"), Const("big")
_SURROGATES = re.compile("[\ud800-\udfff]+")
_HASHES = "md5 sha1 sha224 sha256 sha384 sha512 sha3_224 sha3_256 sha3_384 sha3_512 blake2b blake2s"


def _updated(hasher: Any, more: bytes) -> Any:
    changed = hasher.copy()
    changed.update(more)
    return changed


def _surrogate(end: int, text: str) -> int:
    """Where the first run of characters that UTF-8 lacks starts or ends; -1 if there is none."""
    found = _SURROGATES.search(text) if isinstance(text, str) else None
    return found.span()[end] if found else -1


UPDATE = Pure("update", _updated, (_HASHER, _BYTES), "hasher")
FROM_HEX = Pure("int of hex digits", partial(int, base=16), (frozenset({"hex"}),), "int", 0)
_CONVERSIONS = {
    letter: Pure(function.__name__, function, (NUMBERS | _STR,), "str")
    for letter, function in (("s", str), ("r", repr), ("a", ascii))
}
_ENCODE = Pure("encode", methodcaller("encode"), (_STR,), "bytes")
_BAD_START = Pure("start of surrogates", partial(_surrogate, 0), (_STR,), "int", -1)
_BAD_END = Pure("end of surrogates", partial(_surrogate, 1), (_STR,), "int", -1)
# Stops a proof unless it is given a number.
_ONLY_NUMBERS = Pure("encoding the text of a value", bool, (NUMBERS,), "bool")


def _constant(b: Builder, value: Value, what: str) -> Any:
    if not isinstance(value, Const):
        b.refuse(f"{what} must be a constant")
    return value.value


def joined(b: Builder, parts: Iterable[Expr]) -> Expr:
    whole: Expr = _EMPTY
    for part in list(map(b.pin, parts)):
        whole = part if whole is _EMPTY else b.pin(op(P.ADD, whole, part))
    return whole


def formatted(b: Builder, value: Expr, conversion: str | None, layout: Value = _EMPTY) -> Expr:
    """One field of an f-string."""
    spec = _constant(b, layout, "a format")
    if conversion:
        value = op(_CONVERSIONS[conversion], b.keep(value))
        if spec == "":
            return value
    if not isinstance(spec, str) or spec.endswith("c") or re.search(r"\d{5}", spec):
        b.refuse(f"the format {spec!r} is not supported")
    accepts = frozenset(kind for kind, sample in _SAMPLES.items() if _formats(sample, spec))
    name = f"format {spec!a}" if spec else "str"
    return op(Pure(name, lambda x: format(x, spec), (accepts,), "str"), b.keep(value))


def _formats(sample: object, spec: str) -> bool:
    try:
        format(sample, spec)
    except ValueError:
        return False
    return True


def _format(b: Builder, template: Expr, /, *values: Value, **named: Value) -> Expr:
    text = _constant(b, template, "the text before `.format`")
    try:
        pieces = list(string.Formatter().parse(text))
    except (TypeError, ValueError):
        b.refuse("the text before `.format` is not a format")
    names = [name for _, name, _, _ in pieces if name is not None]
    numbered = any(name.isdigit() for name in names)
    given = {str(n): value for n, value in enumerate(values)} | named
    unnamed = iter(range(len(names)))
    parts: list[Expr] = []
    for literal, name, spec, conversion in pieces:
        parts.append(Const(literal))
        if name is not None:
            field = name or ("" if numbered else str(next(unnamed)))
            if field not in given or "{" in (spec or "") or (conversion or "s") not in _CONVERSIONS:
                b.refuse(f"the field {{{name}}} is not supported; use an f-string")
            parts.append(b.pin(formatted(b, b.data(given[field]), conversion, Const(spec))))
    return joined(b, parts)


def not_found(b: Builder, cls: type, item: Expr) -> Expr:
    """What `index` says of an item that a list or tuple lacks."""
    try:
        cls().index(...)
    except ValueError as error:
        before, shown, after = str(error).partition(repr(...))
    if not shown:
        return Const(before)
    return joined(b, [Const(before), formatted(b, item, "r"), Const(after)])


def _shown_values(b: Builder, text: Expr) -> list[Expr] | None:
    """The values that were put into a text, if all the rest of it is sure to encode."""
    values: list[Expr] = []
    pending = [text]
    for _ in range(200):
        if not pending:
            return values
        match b.origin(pending.pop()):
            case Const(str(literal)) if not _SURROGATES.search(literal):
                pass
            case Op(P.ADD, parts):
                pending += parts
            case Op(Pure(name="repr" | "ascii") | Pure(returns="hex")):
                pass
            case Op(Pure(name), (value,)) if name.split()[0] in ("str", "format"):
                if "\\ud" in name:
                    return None  # as the fill of a format
                if b.guess.of(value).within(Type.STR):
                    b.require(value, Type.STR, "this may be a string or something else")
                    pending.append(value)
                else:
                    values.append(value)
            case _:
                return None
    return None


def _encode(b: Builder, text: Value, /, encoding: Value = _UTF8) -> Expr:
    if str(_constant(b, encoding, "an encoding")).lower() not in ("utf-8", "utf8"):
        b.refuse("only UTF-8 is supported")
    source = b.pin(b.data(text))
    if (shown := _shown_values(b, source)) is not None:
        for value in shown:
            b.require(value, NUMBER, probe=op(_ONLY_NUMBERS, value))
    else:
        # A lone surrogate cannot be encoded, and that exception is an outcome.
        start = b.pin(op(_BAD_START, source))
        args = _UTF8, source, start, op(_BAD_END, source), Const("surrogates not allowed")
        b.branch(op(P.GE, start, ZERO), lambda: b.emit(Raise(UnicodeEncodeError, args, b.position)))
    return op(_ENCODE, source)


def _options(
    b: Builder, function: Callable[..., Any], given: Mapping[str, Value]
) -> dict[str, Any]:
    """Constant keyword arguments, with which `function` takes some bytes."""
    options = {name: _constant(b, given[name], f"`{name}=`") for name in sorted(given)}
    try:
        function(b"", **options)
    except (TypeError, ValueError, OverflowError) as error:
        b.refuse(f"this call always fails: {error}")
    return options


def _hash(name: str, b: Builder, data: Value | None = None, /, **given: Value) -> Expr:
    function = getattr(hashlib, name)
    options = _options(b, function, given)
    pure = Pure(
        f"{name} {options or ''}".strip(), partial(function, **options), (_BYTES,), "hasher"
    )
    return op(pure, Const(b"") if data is None else b.data(data))


def _new_hash(b: Builder, /, name: Value, data: Value | None = None, **given: Value) -> Expr:
    algorithm = _constant(b, name, "the name of a hash")
    if algorithm not in _HASHES.split():
        b.refuse(f"the hash {algorithm!r} is not supported")
    return _hash(algorithm, b, data, **given)


def _checksum(function: Any, b: Builder, data: Value, start: Value | None = None, /) -> Expr:
    args = [b.data(data)] if start is None else [b.data(data), b.data(start)]
    accepts = (_BYTES, _INTEGERS)[: len(args)]
    return op(Pure(function.__name__, function, accepts, "int", 0, 2**32 - 1), *args)


def from_bytes(
    b: Builder, data: Value, /, byteorder: Value = _BIG, *, signed: Value = FALSE
) -> Expr:
    options = _options(b, int.from_bytes, {"byteorder": byteorder, "signed": signed})
    low = None if options["signed"] else 0
    pure = Pure(f"from_bytes {options}", partial(int.from_bytes, **options), (_BYTES,), "int", low)
    return op(pure, b.data(data))


def _to_bytes(
    b: Builder, x: Expr, /, length: Value, byteorder: Value = _BIG, *, signed: Value = FALSE
) -> Expr:
    size = _constant(b, length, "the length in `to_bytes`")
    options = _options(b, int.from_bytes, {"byteorder": byteorder, "signed": signed})
    if type(size) is not int or not 0 < size <= 1024:
        b.refuse("the length in `to_bytes` must be from 1 to 1024")
    convert = methodcaller("to_bytes", size, **options)
    b.pin(op(P.BIT_AND, x, ZERO))  # only an integer has this method
    low = -(256**size) // 2 if options["signed"] else 0
    b.raise_if(op(P.LT, x, Const(low)), lambda: convert(low - 1))
    b.raise_if(op(P.GE, x, Const(low + 256**size)), lambda: convert(low + 256**size))
    return op(Pure(f"to_bytes {size} {options}", convert, (_INTEGERS,), "bytes"), x)


def _method(name: str, receiver: _Kinds, returns: PureKind) -> Callable[..., Expr]:
    pure = Pure(name, methodcaller(name), (receiver,), returns)
    return lambda b, x, /: op(pure, x)


def _affix(name: str) -> Callable[..., Expr]:
    pure = Pure(name, lambda text, part: getattr(text, name)(part), (_STR, _STR), "bool")
    return lambda b, text, part, /: op(pure, text, b.data(part))


def _str(b: Builder, x: Value = _EMPTY, /) -> Expr:
    return _EMPTY if is_constant(x, "") else formatted(b, b.data(x), "s")


METHODS: dict[str, Callable[..., Value]] = {
    "encode": _encode,
    "format": _format,
    "to_bytes": _to_bytes,
    "digest": _method("digest", _HASHER, "digest"),
    "hexdigest": _method("hexdigest", _HASHER, "hex"),
    **{name: _method(name, _STR, "str") for name in ("lower", "upper", "strip")},
    **{name: _affix(name) for name in ("startswith", "endswith")},
}
FUNCTIONS: dict[object, Callable[..., Value]] = {
    str: _str,
    repr: lambda b, x, /: formatted(b, b.data(x), "r"),
    format: lambda b, x, spec=_EMPTY, /: formatted(b, b.data(x), None, spec),
    bytes: lambda b, text, /, encoding: _encode(b, text, encoding),
    hashlib.new: _new_hash,
    **{getattr(hashlib, name): partial(_hash, name) for name in _HASHES.split()},
    **{function: partial(_checksum, function) for function in (zlib.crc32, zlib.adler32)},
}
