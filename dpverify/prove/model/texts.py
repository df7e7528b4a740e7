"""Strings, bytes and hashes, of which proofs know little more than that equal ones act alike."""

from __future__ import annotations

from dpverify.lang.ir import Pure
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import cases
from dpverify.prove.logic.terms import FALSE, ONE, TRUE, ZERO, Op, Sort, Term, number
from dpverify.prove.model.constants import symbolic, text_of
from dpverify.prove.model.integers import is_machine_sized
from dpverify.prove.model.run import Run
from dpverify.prove.model.values import (
    NUMBER,
    Node,
    Text,
    Value,
    Variant,
    boolean,
    just,
    numeric,
    select,
    special,
)

_PLAIN = ("bool", "int", "str", "bytes")
_HASHED = {"digest": "bytes", "hex": "str"}  # the plain kind that each also is; neither is empty


def plain_kind(kind: str) -> str:
    return _HASHED.get(kind, kind)


def _kind(x: Node) -> str:
    assert isinstance(x.key, Text)
    return x.key.kind


def _unknown(run: Run, name: str, kind: str, *args: Term) -> Value:
    return just(Node(Text(kind), (run.function(name, Sort.INT, args, lambda *_: TRUE),)))


def _length(run: Run, x: Node) -> Term:
    if (text := text_of(run, x)) is not None:
        return number(len(text))
    name = f"len of {plain_kind(_kind(x))}"
    return run.function(name, Sort.INT, (x.term,), lambda n, _: a.le(ZERO, n))


def length(run: Run, x: Node) -> Value:
    return run.unsupported("len() of a hash") if _kind(x) == "hasher" else numeric(_length(run, x))


def item(run: Run, x: Node, index: Term) -> Value:
    kind = _kind(x)
    if kind == "hasher":
        return run.unsupported("indexing a hash")
    size = a.maximum(_length(run, x), ONE) if kind in _HASHED else _length(run, x)
    fits = boolean(is_machine_sized(index))
    run.fail(a.not_(a.and_(a.le(a.neg(size), index), a.lt(index, size))), IndexError, fits)
    if (text := text_of(run, x)) and index.op is Op.NUMBER and 0 <= index.data < len(text):
        return symbolic(run, text[index.data])
    if plain_kind(kind) == "str":
        return _unknown(run, "character", kind, x.term, index)
    args = x.term, index
    return numeric(run.function("byte", Sort.INT, args, lambda b, *_: a.within(b, number(256))))


def cut(run: Run, x: Node, start: Term | None, stop: Term | None, step: Term | None) -> Value:
    kind = _kind(x)
    if kind == "hasher" or step is not None:
        return run.unsupported("such a slice")
    # Hex digits stay hex digits only if some are sure to be left.
    starts = start is None or start is ZERO
    keeps = starts and (stop is None or (stop.op is Op.NUMBER and stop.data > 0))
    args = x.term, ZERO if start is None else start, *([] if stop is None else [stop])
    return _unknown(run, f"part of {plain_kind(kind)}", kind if keeps else plain_kind(kind), *args)


def join(run: Run, x: Node, y: Variant) -> Value:
    kind = plain_kind(_kind(x))
    if not (isinstance(y, Node) and isinstance(y.key, Text)) or kind not in ("str", "bytes"):
        return run.unsupported("adding values of these types")
    if plain_kind(y.key.kind) != kind:
        return run.unsupported("adding strings and bytes")
    first, second = text_of(run, x), text_of(run, y)
    if first is not None and second is not None:
        return symbolic(run, first + second)  # type: ignore[operator]
    return _unknown(run, f"join of {kind}", kind, x.term, y.term)


def _argument(run: Run, accepts: frozenset[str], x: Variant) -> tuple[str, tuple[Term, ...]] | None:
    """A name for the argument's type, and the terms that fix its value."""
    if not isinstance(x, Node):
        return None
    if x.key is NUMBER:
        is_int = a.not_(a.or_(x.is_float, x.is_bool))
        kinds = {"float": x.is_float, "bool": x.is_bool, "int": is_int}
        refused = a.or_(*(guard for kind, guard in kinds.items() if kind not in accepts))
        run.exclude(refused, "this call does not take a number of that type")
        return NUMBER, (x.term, a.indicator(x.is_float), a.indicator(x.is_bool))
    if special(x) is not None and "float" in accepts:
        return repr(special(x)), ()
    if isinstance(x.key, Text) and accepts & {x.key.kind, plain_kind(x.key.kind)}:
        return plain_kind(x.key.kind), x.terms
    return None


def _on_constants(run: Run, pure: Pure, x: Variant) -> Value:
    """The result itself, where the argument is one of a few known strings."""
    if not (isinstance(x, Node) and x.key == Text("str")) or pure.returns not in _PLAIN:
        return ()
    options = []
    for guard, code in cases(x.term):
        if (text := text_of(run, Node(x.key, (code,)))) is None:
            return ()
        try:
            options.append((guard, symbolic(run, pure.function(text))))
        except ValueError:
            return ()  # a string that the front end has sent down another path
    return select(options)


def apply(run: Run, pure: Pure, *operands: Variant) -> Value:
    name = pure.name
    args: tuple[Term, ...] = ()
    for accepts, operand in zip(pure.accepts, operands, strict=True):
        if (argument := _argument(run, accepts, operand)) is None:
            return run.unsupported(f"{pure.name} on a value of this type")
        name, args = f"{name} {argument[0]}", (*args, *argument[1])

    if len(operands) == 1 and (known := _on_constants(run, pure, operands[0])):
        return known

    def facts(result: Term, *_: Term) -> Term:
        low = TRUE if pure.low is None else a.le(number(pure.low), result)
        return a.and_(low, TRUE if pure.high is None else a.le(result, number(pure.high)))

    if pure.returns == "bool":
        return boolean(run.function(name, Sort.BOOL, args, lambda *_: TRUE))
    if pure.returns in ("int", "float"):
        sort, is_float = (Sort.REAL, TRUE) if pure.returns == "float" else (Sort.INT, FALSE)
        return numeric(run.function(name, sort, args, facts), is_float)
    return _unknown(run, name, pure.returns, *args)
