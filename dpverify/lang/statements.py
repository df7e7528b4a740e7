"""Lowers statements."""

from __future__ import annotations
import __future__

import ast
import builtins
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dpverify.lang import attributes, changes, operators
from dpverify.lang.builder import op
from dpverify.lang.expressions import assign, closure, condition, data, evaluate, item_target, place
from dpverify.lang.ir import Const, Leave, Raise, Var
from dpverify.lang.names import Frame, body_of, bound_in, own_nodes
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import Type
from dpverify.lang.source import Definition
from dpverify.lang.streams import NONE, each, stream
from dpverify.lang.traversal import reads
from dpverify.lang.values import Known, Stream, Table, Value, name_of

_KEYWORDS = {
    ast.Try: "try",
    ast.TryStar: "try",
    ast.With: "with",
    ast.Delete: "del",
    ast.ClassDef: "class",
    ast.Match: "match",
    ast.AsyncFunctionDef: "async def",
}
# These read their arguments, or Python itself reacts to them.
_SPECIAL_ERRORS = (OSError, UnicodeError, SyntaxError, StopIteration, ExceptionGroup)
_ERROR_HOOKS = frozenset({"__new__", "__init__", "__str__", "__getattribute__"})


def inline(frame: Frame, definition: Definition) -> Value:
    """The result of a call. A function that returns only at its end may return any value."""
    b, body = frame.b, checked_body(frame, definition)
    if all(node is body[-1] for node in own_nodes(body) if isinstance(node, ast.Return)):
        results: list[Value] = [NONE]
        frame.returned = lambda value: results.append(b.pin(value))
        run(frame, body)
        return results[-1]
    result = b.variable()
    with b.scope() as label:

        def leave(value: Value) -> None:
            b.assign(result, b.data(value))
            b.emit(Leave(label, b.position))

        frame.returned = leave
        run(frame, body)
        leave(NONE)
    return result


def checked_body(frame: Frame, definition: Definition) -> list[ast.stmt]:
    """A `yield` makes a generator even where no run gets to it."""
    body = body_of(definition)
    for node in own_nodes(body):
        if isinstance(node, ast.Yield | ast.YieldFrom):
            with frame.b.at(frame.position(node)):
                frame.b.refuse("`yield` is not supported; return a list or a generator expression")
    return body


def run(frame: Frame, body: Sequence[ast.stmt]) -> None:
    for node in body:
        with frame.b.at(frame.position(node)):
            _statement(frame, node)
        if isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue):
            break


def _statement(frame: Frame, node: ast.stmt) -> None:
    b = frame.b
    match node:
        case ast.Assign([target], source) | ast.AnnAssign(target, _, ast.expr() as source):
            assign(frame, target, evaluate(frame, source))
        case ast.Assign(targets, source):
            value = b.keep(evaluate(frame, source))
            for target in targets:
                assign(frame, target, value)
        case ast.AugAssign():
            _augment(frame, node)
        case ast.Expr(source):
            if isinstance(unused := b.pin(evaluate(frame, source)), Var):
                b.touch(unused)
        case ast.Return(result):
            frame.returned(NONE if result is None else evaluate(frame, result))
        case ast.If(test, then, otherwise):
            b.branch(
                condition(frame, test), lambda: run(frame, then), lambda: run(frame, otherwise)
            )
        case ast.For():
            _for(frame, node)
        case ast.While():
            _while(frame, node)
        case ast.Break() | ast.Continue():
            b.emit(Leave(frame.exits[-1][isinstance(node, ast.Continue)], b.position))
        case ast.Raise(ast.expr() as error, None | ast.Constant(None)):
            _raise(frame, error)
        case ast.Raise():
            b.refuse("a bare `raise`, or `raise ... from`, is not supported")
        case ast.Assert(test, message):

            def fail() -> None:
                shown = () if message is None else (data(frame, message),)
                b.emit(Raise(AssertionError, shown, b.position))

            if __debug__:
                b.branch(op(P.NOT, condition(frame, test)), fail)
        case ast.FunctionDef():
            _define(frame, node)
        case ast.Import(aliases):
            for alias in aliases:
                _loaded(frame, alias.name)
                module = alias.name if alias.asname else alias.name.partition(".")[0]
                frame.write(alias.asname or module, _loaded(frame, module))
        case ast.ImportFrom(str(module), aliases, 0):
            for alias in aliases:
                found = attributes.attribute(frame.lowering, _loaded(frame, module), alias.name)
                frame.write(alias.asname or alias.name, found)
        case ast.Pass() | ast.Global() | ast.Nonlocal() | ast.AnnAssign(ast.Name()):
            pass
        case _:
            keyword = _KEYWORDS.get(type(node))
            b.refuse(f"{f'`{keyword}`' if keyword else 'this statement'} is not supported")


def _loaded(frame: Frame, module: str) -> Value:
    if sys.modules.get(module) is None:
        frame.b.refuse(f"importing `{module}` would run code; import it at the top of the file")
    return Known(sys.modules[module])


def _define(frame: Frame, node: ast.FunctionDef) -> None:
    if node.decorator_list:
        frame.b.refuse("a nested function with a decorator is not supported")
    hints = [node.returns, *(getattr(a, "annotation", None) for a in ast.walk(node.args))]
    if any(isinstance(part, ast.Call) for hint in hints if hint for part in ast.walk(hint)):
        frame.b.refuse("an annotation of this function calls something")
    if not frame.function.__code__.co_flags & __future__.annotations.compiler_flag:
        used = {x.id for hint in hints if hint for x in ast.walk(hint) if isinstance(x, ast.Name)}
        if any(frame.owner(name) or name in frame.function.__code__.co_freevars for name in used):
            frame.b.refuse("an annotation of this function uses a local name")
        try:
            for hint in filter(None, hints):
                eval(ast.unparse(hint), dict(frame.function.__globals__))
        except Exception:
            frame.b.refuse("an annotation of this function may raise")
    frame.write(node.name, closure(frame, node))


def _augment(frame: Frame, node: ast.AugAssign) -> None:
    b, target = frame.b, node.target
    operator = operators.binary(b, node.op)
    if isinstance(target, ast.Name) and frame.is_volatile(target.id):
        old = data(frame, target)
        reason = f"`{target.id}` may be changed in place, and `:=` or `nonlocal` may rebind it"
        b.require(old, ~(Type.LIST | Type.DICT | Type.ARRAY), reason)
        frame.write(target.id, op(operator, old, data(frame, node.value)))
    elif isinstance(target, ast.Subscript):
        container, key, spared = item_target(frame, target)
        container.augment_item(key, operator, lambda: data(frame, node.value), spared)
    else:
        changed, right = place(frame, target), evaluate(frame, node.value)
        if isinstance(right, Stream) and operator is P.ADD:
            changes.extend(changed.as_list(), right)
        else:
            changed.augment(operator, b.data(right))


def _turn(frame: Frame, body: Sequence[ast.stmt], broken: int) -> None:
    with frame.b.scope() as continued:
        frame.exits.append((broken, continued))
        run(frame, body)
        frame.exits.pop()


def _for(frame: Frame, node: ast.For) -> None:
    b = frame.b
    values = stream(b, evaluate(frame, node.iter))
    with b.scope() as broken:

        def turn(item: Value) -> None:
            assign(frame, node.target, item)
            _turn(frame, node.body, broken)

        with _walking(frame, node, values):
            each(b, values, turn)
        run(frame, node.orelse)


@contextmanager
def _walking(frame: Frame, loop: ast.For, values: Stream) -> Iterator[None]:
    """Lets the body assign to the entry that the loop is at, as in `for k in d: d[k] = ...`."""
    outer, walk = frame.walks, _walk(frame, loop)
    if walk and isinstance(values.source, Table):
        container, key, kind = walk
        rebound = bound_in([loop.target, *loop.body])
        volatile = frame.is_volatile(container) or frame.is_volatile(key)
        if not (volatile or rebound[container]) and rebound[key] == 1:
            spared = frozenset(reads(*values.source.watched))
            frame.walks = outer | {(container, key): (kind, spared)}
    yield
    frame.walks = outer


def _walk(frame: Frame, loop: ast.For) -> tuple[str, str, Type] | None:
    match loop.iter, loop.target:
        case ast.Name(values) | ast.Call(ast.Attribute(ast.Name(values), "keys")), ast.Name(key):
            return values, key, Type.DICT
        case ast.Call(ast.Attribute(ast.Name(values), "items")), ast.Tuple([ast.Name(key), _]):
            return values, key, Type.DICT
        case ast.Call(ast.Name(name), [ast.Name(values)], []), ast.Tuple([ast.Name(key), _]):
            called = frame.read(name)
            if isinstance(called, Known) and called.value is builtins.enumerate:
                return values, key, ~Type.DICT
    return None


def _while(frame: Frame, node: ast.While) -> None:
    b = frame.b
    with b.scope() as broken:
        with b.scope() as ended, b.loop(None):
            over = op(P.NOT, condition(frame, node.test))
            b.branch(over, lambda: b.emit(Leave(ended, b.position)))
            _turn(frame, node.body, broken)
        run(frame, node.orelse)


def _raise(frame: Frame, error: ast.expr) -> None:
    b = frame.b
    made = error if isinstance(error, ast.Call) else ast.Call(error, [], [])
    found = evaluate(frame, made.func)
    cls = found.value if isinstance(found, Known | Const) else None
    if not (isinstance(cls, type) and issubclass(cls, Exception)):
        b.refuse("`raise` must name a subclass of Exception")
    own = [base for base in cls.__mro__ if base.__module__ != "builtins"]
    hooked = type(cls) is not type or any(_ERROR_HOOKS & vars(base).keys() for base in own)
    if hooked or issubclass(cls, _SPECIAL_ERRORS) or made.keywords:
        b.refuse(f"{name_of(cls)} does more than hold its arguments; raise a plain exception")
    b.emit(Raise(cls, tuple(b.pin(data(frame, arg)) for arg in made.args), b.position))
