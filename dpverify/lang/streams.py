"""Iteration: every iterable becomes a counted loop."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from dpverify.lang.builder import Builder, is_constant, op
from dpverify.lang.draft import Indexable, Part
from dpverify.lang.ir import Const, Expr, Leave, Op, Raise, Var
from dpverify.lang.primitives import Primitive as P
from dpverify.lang.shapes import ATOM, INTEGER, Shape, Type
from dpverify.lang.values import EXPRESSIONS, Members, Range, Record, Stream, Table, Value

ZERO, ONE, NONE, TRUE, FALSE = Const(0), Const(1), Const(None), Const(True), Const(False)


def make_range(
    b: Builder, first: Value, second: Value | None = None, step: Value = ONE, /
) -> Range:
    given = (ZERO, first, step) if second is None else (first, second, step)
    made = Range(*(b.keep(b.data(part)) for part in given))
    if _fixed_step(made) is None:
        b.pin(b.data(made))
    else:
        ends = op(P.TUPLE, made.start, made.stop)
        b.require(ends, lambda shape: shape.item.within(INTEGER), probe=b.data(made))
    return made


def _fixed_step(values: Range) -> int | None:
    step = values.step.value if isinstance(values.step, Const) else None
    return step if type(step) is int and step else None


def plus(a: Expr, b: Expr) -> Expr:
    return b if is_constant(a, 0) else op(P.ADD, a, b)


def _range_table(b: Builder, values: Range) -> Table:
    start, stop, step = values.start, values.stop, _fixed_step(values)
    if step == 1 and is_constant(start, 0):
        return Table(stop, lambda index: index, signed=True)
    if step is None:
        count = op(P.LEN, b.data(values))
    else:
        span = op(P.SUB, stop, start) if step > 0 else op(P.SUB, start, stop)
        if abs(step) > 1:
            span = op(P.FLOOR_DIV, op(P.ADD, span, Const(abs(step) - 1)), Const(abs(step)))
        count = op(P.MAX, ZERO, span)
    if step == -1:
        return Table(count, lambda index: op(P.SUB, start, index))
    return Table(count, lambda i: plus(start, i if step == 1 else op(P.MUL, i, values.step)))


def indexable(b: Builder, values: Expr) -> Expr:
    return b.pin(Indexable(P.TO_LIST, (values,)))


def table_of(items: Expr, *watched: Expr) -> Table:
    return Table(op(P.LEN, items), lambda index: op(P.ITEM, items, index), watched)


def stream(b: Builder, values: Value) -> Stream:
    """Python's `iter`."""
    match values:
        case Stream():
            return values
        case Const(range() as span):
            values = Range(Const(span.start), Const(span.stop), Const(span.step))
        case Members():
            b.refuse("the order of a set is arbitrary; use a list or a dict")
        case Record(cls, fields) if issubclass(cls, tuple):
            values = op(P.TUPLE, *map(b.data, fields.values()))
    if isinstance(values, Range):
        return Stream(_range_table(b, values), b.loops, reversible=True)
    held = b.keep(b.data(values))
    return Stream(table_of(indexable(b, held), held), b.loops, reversible=True)


def consume(b: Builder, values: Value) -> Table | Callable[[Callable[[Value], None]], None]:
    found = stream(b, values)
    if found.consumed or found.loops != b.loops:
        b.refuse("an iterator may be used more than once; make it a list first")
    found.consumed = True
    return found.source


def consume_table(b: Builder, values: Value, user: str) -> Table:
    source = consume(b, values)
    if not isinstance(source, Table):
        b.refuse(f"`{user}` is given a generator; make it a list first")
    return source


def each(b: Builder, values: Value, body: Callable[[Value], object]) -> None:
    """Lowers `body` once, inside the loops that bring it each item as a pending value."""
    source = consume(b, values)
    position = b.position

    def step(item: Value) -> None:
        with b.at(position):
            body(item)

    if not isinstance(source, Table):
        source(step)
        return
    with b.loop(source.count) as index:
        for watched in source.watched:
            b.touch(watched)
        step(source.item(index))


def derived(
    b: Builder, values: Value, body: Callable[[Value, Callable[[Value], None]], object]
) -> Stream:
    """An iterator that runs `body` on each item, which may hand an item on."""
    source, position = stream(b, values), b.position

    def run(give: Callable[[Value], None]) -> None:
        with b.at(position):
            each(b, source, lambda item: body(item, give))

    return Stream(run, b.loops)


def collect(b: Builder, values: Value) -> Expr:
    """Python's `list`."""
    if isinstance(values, EXPRESSIONS):
        return op(P.TO_LIST, values)
    source = stream(b, values)
    result = b.assign(b.variable(), op(P.LIST))
    each(b, source, lambda item: b.append(result, b.data(item)))
    return result


def unpacked(b: Builder, values: Value, count: int, star: int | None = None) -> list[Expr]:
    """The value for each of `count` targets, of which the one at `star` takes the rest."""
    if star is not None:
        return _unpacked_around(b, b.pin(collect(b, values)), star, count - star - 1)
    if isinstance(values, Op) and values.function is P.TUPLE and len(values.args) == count:
        return [b.keep(part) for part in values.args]
    if not isinstance(values, EXPRESSIONS):
        source, taken = stream(b, values), b.assign(b.variable(), op(P.LIST))
        with b.scope() as label:

            def take(item: Value) -> None:
                b.append(taken, b.data(item))
                too_many = op(P.GT, op(P.LEN, taken), Const(count))
                b.branch(too_many, lambda: b.emit(Leave(label, b.position)))

            # A generator is not run past the first item that is too many.
            eager = isinstance(source.source, Table)
            each(b, source, (lambda item: b.append(taken, b.data(item))) if eager else take)
        values = taken
    whole = b.pin(op(P.UNPACK, values, Const(count)))
    parts = [b.variable() for _ in range(count)]
    siblings = frozenset(part.name for part in parts)
    for n, part in enumerate(parts):
        b.emit(Part(part.name, op(P.ITEM, whole, Const(n)), b.position, siblings))
    return list(parts)


def _unpacked_around(b: Builder, items: Expr, before: int, after: int) -> list[Expr]:
    for size in range(before + after):
        message = f"not enough values to unpack (expected at least {before + after}, got {size})"
        error = Raise(ValueError, (Const(message),), b.position)
        b.branch(op(P.EQ, op(P.LEN, items), Const(size)), partial(b.emit, error))
    parts = [op(P.ITEM, items, Const(n)) for n in (*range(before), *range(-after, 0))]
    parts.insert(before, op(P.SLICE, items, Const(before), Const(-after or None), NONE))
    return [b.pin(part) for part in parts]


def search(b: Builder, values: Value, test: Callable[[Value], Expr], found: bool = True) -> Var:
    """`found` if some item passes `test`, else its opposite. Stops at the first."""
    source = stream(b, values)
    result = b.assign(b.variable(), Const(not found))
    with b.scope() as label:

        def stop() -> None:
            b.assign(result, Const(found))
            b.emit(Leave(label, b.position))

        each(b, source, lambda item: b.branch(test(item), stop))
    return result


def enumerated(b: Builder, iterable: Value, start: Value = ZERO) -> Stream:
    first = b.keep(b.data(start))
    b.require(first, INTEGER, probe=op(P.RANGE, first, first, ONE))
    inner = stream(b, iterable)
    if isinstance(inner.source, Table):
        table = consume_table(b, inner, "enumerate")

        def pair(index: Expr) -> Expr:
            return op(P.TUPLE, plus(first, index), b.data(table.item(index)))

        return Stream(Table(table.count, pair, table.watched, table.signed), b.loops)
    counter = b.assign(b.variable("count"), op(P.SUB, first, ONE))

    def number(item: Value, give: Callable[[Value], None]) -> None:
        item = b.pin(b.data(item))
        b.assign(counter, op(P.ADD, counter, ONE))
        give(op(P.TUPLE, counter, item))

    return derived(b, inner, number)


def length(table: Table) -> Expr:
    return op(P.MAX, ZERO, table.count) if table.signed else table.count


def zipped(b: Builder, /, *iterables: Value, strict: Value = FALSE) -> Stream:
    tables = [consume_table(b, values, "zip") for values in iterables]
    count = tables[0].count if tables else ZERO
    for table in tables[1:]:
        count = op(P.MIN, count, table.count)
    if len(tables) > 16:
        b.refuse("`zip` is given more than 16 lists")
    rows = Table(
        count,
        lambda index: op(P.TUPLE, *(b.data(table.item(index)) for table in tables)),
        tuple(watched for table in tables for watched in table.watched),
        any(table.signed for table in tables),
    )
    if not isinstance(strict, Const):
        b.refuse("`strict=` must be a constant")
    if not strict.value:
        return Stream(rows, b.loops)

    def run(give: Callable[[Value], None]) -> None:
        each(b, Stream(rows, b.loops), give)
        # Python looks at the lengths only once the shortest has run out.
        for place, table in enumerate(tables[1:], 1):
            shorter = op(P.GT, length(tables[0]), length(rows))
            ran_out = op(P.BIT_AND, shorter, op(P.EQ, length(table), length(rows)))
            if len(tables) == 2:
                ran_out = op(P.LT, length(table), length(tables[0]))
            b.raise_if(ran_out, _uneven([[0]] * place + [[]]))
        for place, table in enumerate(tables[1:], 1):
            b.raise_if(op(P.GT, length(table), length(tables[0])), _uneven([[]] * place + [[0]]))

    return Stream(run, b.loops)


def _uneven(lists: list[list[int]]) -> Callable[[], object]:
    return lambda: list(zip(*lists, strict=True))


def backwards(b: Builder, values: Value, /) -> Stream:
    inner = stream(b, values)
    if not inner.reversible:
        b.refuse("`reversed` is given an iterator; make it a list first")
    table = consume_table(b, inner, "reversed")

    def item(index: Expr) -> Value:
        return table.item(op(P.SUB, op(P.SUB, table.count, ONE), index))

    return Stream(Table(table.count, item, table.watched, table.signed), b.loops)


def make_set(b: Builder, values: Value | None = None, /) -> Members:
    source = (
        None
        if values is None
        else stream(b, values.items if isinstance(values, Members) else values)
    )
    members = Members(b.assign(b.variable("set"), op(P.LIST)))
    if source is not None:
        each(b, source, lambda item: add_member(b, members, item))
    return members


def has_member(b: Builder, members: Members, item: Value) -> Expr:
    item = b.pin(b.data(item))
    b.require(item, _hashable, probe=op(P.DICT, item, NONE))
    return op(P.CONTAINS, members.items, item)


def add_member(b: Builder, members: Members, item: Value) -> None:
    items, new = members.items, b.pin(b.data(item))
    if not isinstance(items, Var):
        b.refuse("this changes a set that the caller or the module holds too")
    b.branch(op(P.NOT, has_member(b, members, new)), lambda: b.append(items, new))


def _hashable(shape: Shape) -> bool:
    return shape.within(ATOM) or (shape.within(ATOM | Type.TUPLE) and shape.item.within(ATOM))
