"""Lowers expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Sequence
from enum import EnumType
from functools import partial

from dpverify.lang import attributes, calls, changes, operators, texts
from dpverify.lang.builder import op
from dpverify.lang.containers import make_dict
from dpverify.lang.ir import Const, Expr, Var
from dpverify.lang.names import Frame, Names, bound_in
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.source import Definition
from dpverify.lang.streams import NONE, collect, each, make_set, stream, unpacked
from dpverify.lang.values import EXPRESSIONS, Arguments, Function, Known, Stream, Value, known

_UNSUPPORTED = {
    ast.Slice: "a slice inside a tuple",
    ast.Starred: "`*` in this place",
}
_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def evaluate(frame: Frame, node: ast.expr) -> Value:
    with frame.b.at(frame.position(node)):
        return _evaluate(frame, node)


def data(frame: Frame, node: ast.expr) -> Expr:
    with frame.b.at(frame.position(node)):
        return frame.b.data(_evaluate(frame, node))


def _all_data(frame: Frame, nodes: Iterable[ast.expr | None]) -> list[Expr]:
    steps = (partial(data, frame, node) if node else lambda: NONE for node in nodes)
    return [frame.b.data(value) for value in frame.b.in_order(steps)]


def _evaluate(frame: Frame, node: ast.expr) -> Value:
    b = frame.b
    match node:
        case ast.Name(name):
            return frame.read(name)
        case ast.Constant(value):
            return known(value)
        case ast.BinOp(left, operator, right):
            return op(operators.binary(b, operator), *_all_data(frame, (left, right)))
        case ast.Call():
            return _call(frame, node)
        case ast.Attribute(owner, name):
            return attributes.attribute(frame.lowering, evaluate(frame, owner), name)
        case ast.UnaryOp(ast.Not(), operand):
            return op(P.NOT, condition(frame, operand))
        case ast.UnaryOp(operator, operand):
            return operators.unary(b, operator, data(frame, operand))
        case ast.BoolOp(operator, operands):
            return _short_circuit(frame, isinstance(operator, ast.And), operands, evaluate)
        case ast.Compare(left, comparisons, rights):
            return _chain(frame, partial(evaluate, frame, left), comparisons, rights)
        case ast.IfExp(test, then, other):
            branches = partial(evaluate, frame, then), partial(evaluate, frame, other)
            return b.choose(condition(frame, test), *branches)
        case ast.NamedExpr(ast.Name(name), source):
            kept = b.keep(data(frame, source))
            frame.write(name, kept)
            return kept
        case ast.Subscript(values, ast.Slice(start, stop, step)):
            return op(P.SLICE, *_all_data(frame, (values, start, stop, step)))
        case ast.Subscript(values, index):
            return op(P.ITEM, *_all_data(frame, (values, index)))
        case ast.List(items):
            return _sequence(frame, P.LIST, items)
        case ast.Tuple(items):
            return _sequence(frame, P.TUPLE, items)
        case ast.Set(items):
            if all(isinstance(item, ast.Constant) for item in items):
                return known(ast.literal_eval(node))
            return make_set(b, _sequence(frame, P.LIST, items))
        case ast.Dict(keys, entries):
            if None in keys:
                b.refuse("`**` in a dict is not supported; copy the dict and assign to it")
            pairs = zip(keys, entries, strict=True)
            return op(P.DICT, *_all_data(frame, (part for pair in pairs for part in pair)))
        case ast.GeneratorExp():
            return _generator(frame, node)
        case ast.ListComp():
            return collect(b, _generator(frame, node))
        case ast.SetComp():
            return make_set(b, _generator(frame, node))
        case ast.DictComp():
            return make_dict(b, _generator(frame, node))
        case ast.Lambda():
            return closure(frame, node)
        case ast.JoinedStr(parts):
            return texts.joined(b, _all_data(frame, parts))
        case ast.FormattedValue(shown, conversion, layout):
            subject, spec = _all_data(frame, (shown, layout))
            letter = chr(conversion) if conversion >= 0 else None
            return texts.formatted(b, subject, letter, spec if layout else Const(""))
    b.refuse(f"{_UNSUPPORTED.get(type(node), 'this kind of expression')} is not supported")


def condition(frame: Frame, node: ast.expr) -> Expr:
    """The truth of an expression, as a bool."""
    b = frame.b
    if not isinstance(node, ast.BoolOp):
        return b.truth(evaluate(frame, node))
    with b.at(frame.position(node)):
        return b.data(_short_circuit(frame, isinstance(node.op, ast.And), node.values, condition))


def _short_circuit(
    frame: Frame,
    is_and: bool,
    operands: Sequence[ast.expr],
    lower: Callable[[Frame, ast.expr], Value],
) -> Value:
    b = frame.b
    first = lower(frame, operands[0])
    if len(operands) == 1:
        return first
    settled = Const(not is_and) if lower is condition else (first := b.pin(first))

    def rest() -> Value:
        with b.at(b.position):
            return _short_circuit(frame, is_and, operands[1:], lower)

    if is_and:
        return b.choose(b.truth(first), rest, lambda: settled)
    return b.choose(b.truth(first), lambda: settled, rest)


def _chain(
    frame: Frame,
    first: Callable[[], Value],
    comparisons: Sequence[ast.cmpop],
    rights: Sequence[ast.expr],
) -> Value:
    b = frame.b
    left, right = map(b.pin, b.in_order((first, partial(evaluate, frame, rights[0]))))
    result = operators.compare(b, comparisons[0], left, right)
    if len(rights) == 1:
        return result

    def rest() -> Value:
        with b.at(b.position):
            return _chain(frame, lambda: right, comparisons[1:], rights[1:])

    return b.choose(b.truth(result), rest, lambda: Const(False))


def _sequence(frame: Frame, kind: P, items: Sequence[ast.expr]) -> Expr:
    b = frame.b
    if not any(isinstance(item, ast.Starred) for item in items):
        return op(kind, *_all_data(frame, items))
    whole = b.pin(op(P.LIST))
    for item in items:
        if isinstance(item, ast.Starred):
            part = collect(b, evaluate(frame, item.value))
        else:
            part = op(P.LIST, data(frame, item))
        whole = b.pin(op(P.ADD, whole, part))
    return whole if kind is P.LIST else op(P.TO_TUPLE, whole)


def _generator(frame: Frame, node: _Comprehension) -> Stream:
    """Python evaluates the first iterable at once, and all the rest only as items are asked for."""
    b, position = frame.b, frame.b.position
    outermost = stream(b, evaluate(frame, node.generators[0].iter))
    inner = frame.inner(Names(bound_in(clause.target for clause in node.generators)))
    steps: list[ast.comprehension | ast.expr] = []
    for clause in node.generators:
        if clause.is_async:
            b.refuse("`async for` is not supported")
        steps += [clause, *clause.ifs]

    def run(give: Callable[[Value], None], place: int = 0) -> None:
        with b.at(position):
            step = steps[place] if place < len(steps) else None
            if isinstance(step, ast.comprehension):

                def turn(item: Value) -> None:
                    assign(inner, step.target, item)
                    run(give, place + 1)

                each(b, evaluate(inner, step.iter) if place else outermost, turn)
            elif step is not None:
                b.branch(condition(inner, step), lambda: run(give, place + 1))
            elif isinstance(node, ast.DictComp):
                give(op(P.TUPLE, *_all_data(inner, (node.key, node.value))))
            else:
                give(evaluate(inner, node.elt))

    return Stream(run, b.loops)


def closure(frame: Frame, definition: Definition) -> Function:
    """A nested function. It reads the variables around it as they are when it is called."""
    given = definition.args
    positional = [*given.posonlyargs, *given.args]
    with_default = positional[len(positional) - len(given.defaults) :]
    pairs = zip(with_default + given.kwonlyargs, given.defaults + given.kw_defaults, strict=True)
    defaults = {name.arg: frame.b.keep(evaluate(frame, node)) for name, node in pairs if node}
    return Function(partial(calls.enter, frame.lowering, frame.inner, definition, defaults))


def _call(frame: Frame, node: ast.Call) -> Value:
    b = frame.b
    if not isinstance(node.func, ast.Attribute):
        callee = evaluate(frame, node.func)
    elif node.func.attr in changes.METHODS and _is_local_data(frame, node.func):
        callee = changes.method(place(frame, node.func.value), node.func.attr)
    else:
        callee = attributes.method(frame.lowering, evaluate(frame, node.func.value), node.func.attr)
    callee = b.pin(callee)
    if isinstance(callee, Known) and callee.value is isinstance:
        return _is_instance(frame, node)
    positional: list[Value] = []
    for argument in node.args:
        if isinstance(argument, ast.Starred):
            positional += calls.spread(b, data(frame, argument.value))
        else:
            positional.append(b.pin(evaluate(frame, argument)))
    keywords = {}
    for keyword in node.keywords:
        if keyword.arg is None:
            b.refuse("`**` in a call is not supported; name each argument")
        keywords[keyword.arg] = b.pin(evaluate(frame, keyword.value))
    for given in *positional, *keywords.values():
        if isinstance(given, Var) and not given.name.startswith("#"):
            b.touch(given)  # it must have a value even if the callee ignores it
    sources: dict[int | str, str] = {}
    if calls.is_draw(callee) and len(positional) == len(node.args):
        sources.update(enumerate(map(ast.unparse, node.args)))
        sources.update((k.arg, ast.unparse(k.value)) for k in node.keywords if k.arg)
    return calls.call(frame.lowering, callee, Arguments(positional, keywords, sources))


def _is_instance(frame: Frame, call: ast.Call) -> Expr:
    def classes(node: ast.expr) -> list[type]:
        match node:
            case ast.Tuple(parts):
                return [cls for part in parts for cls in classes(part)]
            case ast.BinOp(ast.Name() | ast.BinOp() as left, ast.BitOr(), ast.Constant(None)):
                return [*classes(left), type(None)]
            case ast.BinOp(ast.Name() | ast.BinOp() as left, ast.BitOr(), ast.Name() as right):
                return [*classes(left), *classes(right)]
        match evaluate(frame, node):
            # Any other metaclass may answer with code of its own.
            case Known(type() as cls) | Const(type() as cls) if type(cls) in (type, EnumType):
                return [cls]
        frame.b.refuse("`isinstance` needs plain classes, named in the call")

    if len(call.args) != 2 or call.keywords:
        frame.b.refuse("`isinstance` takes a value and its classes")
    value = frame.b.pin(data(frame, call.args[0]))
    return op(P.IS_INSTANCE, value, Const(tuple(classes(call.args[1]))))


def _is_local_data(frame: Frame, method: ast.Attribute) -> bool:
    root = method.value
    while isinstance(root, ast.Subscript) and not isinstance(root.slice, ast.Slice):
        root = root.value
    if not isinstance(root, ast.Name):
        return False
    found = frame.read(root.id)
    if not isinstance(found, EXPRESSIONS):
        return False
    return root is not method.value or attributes.class_of(frame.b, found) is None


def place(frame: Frame, node: ast.expr) -> changes.Place:
    """The list or dict that a statement is about to change."""
    b = frame.b
    match node:
        case ast.Name(name):
            frame.writable(name)
            if frame.is_volatile(name):
                b.refuse(f"this changes `{name}` in place, and `:=` or `nonlocal` may rebind it")
            return changes.Place.of(b, name, frame.read(name))
        case ast.Subscript(values, index) if not isinstance(index, ast.Slice):
            return place(frame, values).inside(b.pin(data(frame, index)))
    b.refuse("only a list or dict that a local name holds can be changed")


def item_target(frame: Frame, target: ast.Subscript) -> tuple[changes.Place, Expr, frozenset[str]]:
    """The container and key of `values[key] = ...`, and the names that the change cannot harm."""
    b = frame.b
    if isinstance(target.slice, ast.Slice):
        b.refuse("assignment to a slice is not supported; build a new list")
    container, key = place(frame, target.value), b.pin(data(frame, target.slice))
    match target:
        case ast.Subscript(ast.Name(values), ast.Name(index)) if (values, index) in frame.walks:
            # The loop has already read this entry, and the entries to come stay as they are.
            kind, spared = frame.walks[values, index]
            b.require(container.root, kind, f"this changes `{values}` while a loop walks over it")
            return container, key, spared
    return container, key, frozenset()


def assign(frame: Frame, target: ast.expr, value: Value) -> None:
    b = frame.b
    match target:
        case ast.Name(name):
            frame.write(name, value)
        case ast.Tuple(targets) | ast.List(targets):
            stars = [n for n, part in enumerate(targets) if isinstance(part, ast.Starred)]
            parts = unpacked(b, value, len(targets), *stars)
            for inner, part in zip(targets, parts, strict=True):
                assign(frame, inner.value if isinstance(inner, ast.Starred) else inner, part)
        case ast.Subscript():
            new = b.pin(b.data(value))
            container, key, spared = item_target(frame, target)
            container.set_item(key, new, spared)
        case _:
            b.refuse("assignment to an attribute changes an object that may outlive the call")
