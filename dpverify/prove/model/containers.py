"""Lists, tuples, ranges, dicts and records."""

from __future__ import annotations

from dataclasses import replace
from enum import Enum
from itertools import chain

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import substitute, substitution
from dpverify.prove.logic.terms import ONE, TRUE, ZERO, Op, Sort, Term, mask_of, number
from dpverify.prove.model import integers, texts
from dpverify.prove.model.constants import NONE, mapping, progression, text_of
from dpverify.prove.model.integers import whole
from dpverify.prove.model.run import Run
from dpverify.prove.model.searching import find, observe_prefix
from dpverify.prove.model.values import (
    NUMBER,
    Constant,
    Node,
    Record,
    Sequence,
    Text,
    Value,
    Variant,
    boolean,
    fixed,
    just,
    leaves,
    merge,
    numeric,
    tabulate,
    transform,
)

_FEW = 6  # items; in a longer list, one unknown function is cheaper than an unknown for each
MAX_BUILT = 2000  # items of a list that is written out one by one
_NONE = NONE[0][1].key


def as_sequence(variant: Variant) -> Sequence | None:
    """What iterating over it gives, in order."""
    if isinstance(variant, Sequence):
        return variant
    if variant.key is dict:
        return _sides(variant)[0]
    if isinstance(variant.key, Record) and issubclass(variant.key.cls, tuple):
        return fixed(tuple, variant.parts)
    return None


def _sides(variant: Node) -> list[Sequence]:
    sides = [part[0][1] for part in variant.parts]
    return [side for side in sides if isinstance(side, Sequence)]


def length(run: Run, x: Variant) -> Value:
    if isinstance(x, Node) and isinstance(x.key, Text):
        return texts.length(run, x)
    values = as_sequence(x)
    return numeric(values.length) if values else run.unsupported("the length of such a value")


def convert(run: Run, x: Variant, cls: type) -> Value:
    values = as_sequence(x)
    return just(replace(values, key=cls)) if values else run.unsupported("listing such a value")


def dict_values(run: Run, x: Variant) -> Value:
    return x.parts[1] if isinstance(x, Node) and x.key is dict else run.unsupported("values()")


def _position(run: Run, values: Sequence, index: Term) -> Term:
    fits = integers.is_machine_sized(index)  # else the message is another
    index = a.add(index, a.ite(run.settle(a.lt(index, ZERO)), values.length, ZERO))
    run.fail(a.not_(a.within(index, values.length)), IndexError, boolean(fits))
    return index


def _walked(run: Run, values: Sequence, index: Term) -> Value | None:
    """The item, if it is the one in the slot that a loop has got to."""
    if (layout := values.layout) is None:
        return None
    for loop in run.place().loops:
        here, walk = substitution({layout.slot: loop.index}), run.walks.get(loop)
        if (
            walk is not None
            and (walk.slots, index) == (layout.slots, here(layout.rank))
            and substitute(walk.present, walk.slot, loop.index) is here(layout.present)
        ):
            run.fail(a.le(layout.slots, loop.index), IndexError)
            return transform(layout.element, here)
    return None


def _lookup(run: Run, keys: Sequence, key: Variant) -> tuple[Term, Term]:
    if not _is_hashable(key):
        run.unsupported("such a key")
    if isinstance(key, Node) and key.terms and key.term.op is Op.APPLY and key.term.args:
        # The keys differ from each other, so one that was read from a place is found there.
        place = key.term.args[-1]
        there = keys.at(place) if place.sort is Sort.INT else ()
        same = [(x.key, x.terms) for _, x in there if isinstance(x, Node)] == [(key.key, key.terms)]
        if same and len(there) == 1 and run.settle(a.within(place, keys.length)) is TRUE:
            return TRUE, place
    found, position = find(run, keys, just(key))
    return run.settle(found), position


def _is_hashable(key: Variant) -> bool:
    if isinstance(key, Sequence):
        parts = (key.element,) if key.items is None else key.items
        return key.key is not list and all(_is_hashable(v) for part in parts for _, v in part)
    if isinstance(key.key, Constant):
        return key.key.value is None or isinstance(key.key.value, float | Enum)
    return key.key is NUMBER or isinstance(key.key, Text)


def item(run: Run, x: Variant, key: Variant) -> Value:
    if isinstance(x, Node) and x.key is dict:
        keys, stored = _sides(x)
        found, position = _lookup(run, keys, key)
        run.fail(a.not_(found), KeyError, just(key))
        return stored.at(position)
    if isinstance(x, Node) and isinstance(x.key, Text):
        return texts.item(run, x, whole(run, key))
    if (values := as_sequence(x)) is None:
        return run.unsupported("indexing such a value")
    index = whole(run, key)
    if values.items is None and index.op is Op.NUMBER and index.data >= 0:
        observe_prefix(run, replace(values, length=a.plus(index, 1)))
    walked = _walked(run, values, index)
    return values.at(_position(run, values, index)) if walked is None else walked


def _with(values: Sequence, index: Term, new: Value) -> Sequence:
    def at(k: Term) -> Value:
        return merge(a.eq(k, index), new, values.at(k))

    if values.items is not None and (index.op is Op.NUMBER or len(values.items) <= _FEW):
        return fixed(values.key, (at(number(n)) for n in range(len(values.items))))
    # Keeping the binder saves rewriting the whole list, but a list inside must not have it too.
    if values.items is None and not mask_of(chain(*leaves(new))) & values.binder.mask:
        return replace(values, element=at(values.binder), layout=None)
    return tabulate(values.key, values.length, at)


def _appended(values: Sequence, new: Value) -> Sequence:
    if values.items is not None:
        if len(values.items) >= MAX_BUILT:
            raise a.TooLarge
        return fixed(values.key, (*values.items, new))
    return replace(_with(values, values.length, new), length=a.plus(values.length, 1))


def append(run: Run, x: Variant, new: Value) -> Value:
    if isinstance(x, Sequence) and x.key is list:
        return just(_appended(x, new))
    return run.unsupported("appending to such a value")


def set_item(run: Run, x: Variant, key: Variant, new: Value) -> Value:
    if isinstance(x, Sequence) and x.key is list:
        return just(_with(x, _position(run, x, whole(run, key)), new))
    if isinstance(x, Node) and x.key is dict:
        keys, stored = _sides(x)
        found, position = _lookup(run, keys, key)
        longer = mapping(_appended(keys, just(key)), _appended(stored, new))
        return merge(found, mapping(keys, _with(stored, position, new)), longer)
    return run.unsupported("assigning to an item of such a value")


def make_dict(run: Run, *items: Value) -> Value:
    made = mapping(fixed(list, ()), fixed(list, ()))
    for key, new in zip(items[::2], items[1::2], strict=True):
        made = run.lift(lambda run, x, key, new=new: set_item(run, x, key, new), made, key)
    return made


def contains(run: Run, x: Variant, sought: Variant) -> Value:
    if isinstance(x, Node) and x.key in (dict, set, frozenset):
        return boolean(_lookup(run, _sides(x)[0], sought)[0])
    if (values := as_sequence(x)) is None:
        return run.unsupported("`in` on such a value")
    return boolean(find(run, values, just(sought))[0])


def make_range(run: Run, *operands: Variant) -> Value:
    start, stop, step = (whole(run, operand) for operand in operands)
    run.fail(a.eq(step, ZERO), ValueError)
    return just(progression(_steps(run, start, stop, step), start, step))


def _steps(run: Run, start: Term, stop: Term, step: Term) -> Term:
    count = a.neg(integers.floor_divide(run, a.sub(start, stop), step))
    return a.ite(run.settle(a.lt(count, ZERO)), ZERO, count)


def unpack(run: Run, x: Variant, wanted: Node) -> Value:
    if (values := as_sequence(x)) is None:
        return run.unsupported("unpacking such a value")
    run.fail(a.not_(a.eq(values.length, wanted.term)), ValueError, numeric(values.length))
    items = [values.at(number(n)) for n in range(wanted.term.data)]
    return just(fixed(tuple, items)) if all(items) else ()


def cut(run: Run, x: Variant, *ends: Variant) -> Value:
    start, stop, step = (None if end.key == _NONE else whole(run, end) for end in ends)
    if isinstance(x, Node) and isinstance(x.key, Text):
        return texts.cut(run, x, start, stop, step)
    values, step = as_sequence(x), ONE if step is None else step
    if values is None or x.key is dict or step.op is not Op.NUMBER or step is ZERO:
        return run.unsupported("such a slice")
    if (start, stop, step) == (None, None, ONE):
        return just(values)
    if values.items is not None and all(e is None or e.op is Op.NUMBER for e in (start, stop)):
        bounds = [None if end is None else end.data for end in (start, stop, step)]
        return just(fixed(values.key, values.items[slice(*bounds)]))
    low, high = (ZERO, values.length) if step.data > 0 else (a.neg(ONE), a.plus(values.length, -1))

    def clipped(end: Term | None, default: Term) -> Term:
        if end is None:
            return default
        from_end = a.maximum(a.add(end, values.length), low)
        return a.ite(run.settle(a.lt(end, ZERO)), from_end, a.minimum(end, high))

    first = clipped(start, low if step.data > 0 else high)
    count = _steps(run, first, clipped(stop, high if step.data > 0 else low), step)
    part = tabulate(values.key, count, lambda k: values.at(a.add(first, a.mul(k, step))))
    observe_prefix(run, part)
    return just(part)


def join(run: Run, x: Sequence, y: Variant) -> Value:
    if not isinstance(y, Sequence) or x.key is not y.key or x.key is range:
        return run.unsupported("adding values of these types")
    if y.items is not None:
        for new in y.items:
            x = _appended(x, new)
        return just(x)

    def at(k: Term) -> Value:
        return merge(a.lt(k, x.length), x.at(k), y.at(a.sub(k, x.length)))

    return just(y if x.items == () else tabulate(x.key, a.add(x.length, y.length), at))


def repeat(run: Run, x: Sequence, times: Variant) -> Value:
    count = whole(run, times)
    if x.key is range:
        return run.unsupported("multiplying a range")
    adds_nothing = a.or_(a.lt(count, ZERO), a.eq(x.length, ZERO))
    run.fail(a.and_(adds_nothing, a.not_(integers.is_machine_sized(count))), OverflowError)
    count = a.ite(run.settle(a.lt(count, ZERO)), ZERO, count)
    if x.items is not None and count.op is Op.NUMBER and len(x.items) * count.data <= run.unroll:
        run.trace.unrolled = True
        return just(fixed(x.key, x.items * count.data))
    total = a.mul(count, x.length)
    return just(tabulate(x.key, total, lambda k: x.at(integers.modulo(run, k, x.length))))


def field(run: Run, x: Variant, name: Variant) -> Value:
    text = text_of(run, name)
    if isinstance(x, Node) and isinstance(x.key, Record) and text in x.key.fields:
        return x.parts[x.key.fields.index(text)]
    return run.unsupported(f"the field {text!r} of such a value")
