"""What a variable holds at the head of a loop.

Each number in it is first taken to stay as it is, or to grow by a fixed step. If one more run of
the body bears that out, it is true by induction. If not, the number becomes a `State`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace

from dpverify.lang.ir import OutsideSubset
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import (
    Rewriter,
    cases,
    decide,
    solutions,
    substitute,
    substitution,
)
from dpverify.prove.logic.terms import FALSE, ONE, TRUE, ZERO, Sort, Term, number, variable
from dpverify.prove.model.trace import Loop, State
from dpverify.prove.model.values import (
    NUMBER,
    Layout,
    Node,
    Sequence,
    Value,
    Variant,
    fixed,
    just,
    merge,
    tabulate,
    transform,
    variant_of,
)

Path = tuple[Hashable, ...]
Leaves = dict[Path, tuple[Term, Term]]  # when each term matters, and the term
_EACH = "each"


@dataclass(frozen=True)
class Frame:
    """What the variables of one loop share."""

    binders: tuple[Term, ...]  # positions in lists, by depth
    either: Term  # an unknown flag, to merge two values into one of both shapes
    index: Term  # newer than these, and older than all that the loop's body makes

    def is_fixed(self, term: Term) -> bool:
        return term.mask < self.index.mask


class Carried:
    def __init__(self, name: str, initial: Value, frame: Frame) -> None:
        self.name = name.partition("#")[0] or "partial"
        self.initial = self.value = initial
        self._frame = frame
        self._shape: Value = ()  # none as long as the variable has never changed
        self._steps: dict[Path, tuple[Term, Term]] = {}
        self._unknown: dict[Path, Sort] = {}
        self._states: dict[Path, State] = {}
        self._next: Leaves = {}

    def start(self, loop: Loop, done: Term) -> Value:
        """The value after `done` iterations."""
        self._loop, self._done, self._states = loop, done, {}
        if self._shape:
            self.value = _write(self._shape, (), (), self._leaf)
        return self.value

    def _leaf(self, path: Path, binders: tuple[Term, ...], sort: Sort) -> Term:
        own = self._frame.binders[: len(binders)]
        if path in self._unknown:
            name = f"len({self.name})" if path[-1] == "length" else self.name
            state = self._states[path] = State(name, self._unknown[path], self._loop, own)
            term = state.term
        else:
            term = self._guess(path, self._done) if path in self._steps else _blank(sort)
        return substitution(dict(zip(own, binders, strict=True)))(term)

    def _guess(self, path: Path, done: Term) -> Term:
        base, step = self._steps[path]
        return base if step is ZERO else a.add(base, a.mul(step, done))

    def _read(self, value: Value) -> Leaves:
        found: Leaves = {}
        try:
            _read(self._shape, value, (), self._frame.binders, TRUE, found)
        except IndexError:
            raise OutsideSubset(self._loop.entry.position, "its lists nest too deeply") from None
        return found

    def learn(self, following: Value) -> bool:
        """Takes in the value after one more iteration. Says whether `start` was wrong."""
        if not self._shape and following == self.initial:
            return False
        self._shape = merge(self._frame.either, self._shape or self.initial, following)
        first, self._next = self._read(self.initial), self._read(following)
        wrong = False
        for path in {**first, **self._next}:
            seen = [leaves[path][1] for leaves in (first, self._next) if path in leaves]
            sort = Sort.REAL if any(term.sort is Sort.REAL for term in seen) else seen[0].sort
            if path in self._unknown:
                if self._unknown[path] in (sort, Sort.REAL):
                    continue
            elif path in self._steps:
                expected = (first, ZERO), (self._next, a.plus(self._done, 1))
                if all(
                    leaves[path][1] is self._guess(path, n)
                    for leaves, n in expected
                    if path in leaves
                ):
                    continue
            else:
                step = ZERO if sort is Sort.BOOL else a.sub(seen[-1], seen[0])
                fits = sort is not Sort.BOOL or seen[0] is seen[-1]
                if fits and self._frame.is_fixed(seen[0]) and self._frame.is_fixed(step):
                    self._steps[path], wrong = (seen[0], step), True
                    continue
            self._unknown[path], wrong = sort, True
        return wrong

    def finish(self, present: Term) -> list[State]:
        """Defines the states. Where the slot is not `present`, the body is skipped."""
        first, now = self._read(self.initial), self._read(self.value)
        for path, state in self._states.items():
            state.matters = now.get(path, (FALSE,))[0]
            state.first_matters, state.first = first.get(path, (FALSE, state.first))
            matters, following = self._next.get(path, (FALSE, state.term))
            state.next_matters = a.ite(present, matters, state.matters)
            state.next, state.is_defined = a.ite(present, following, state.term), True
        return list(self._states.values())

    def changes_one_item(self) -> Iterator[State]:
        """The items of a list of fixed length, if no iteration changes more than one of them."""
        position = self._frame.binders[0]
        for state in self._states.values():
            if state.variables[-2:] == (self._loop.index, position):
                places = solutions([state.next], position)
                if any(decide(state.next, a.eq(position, x), False) is state.term for x in places):
                    yield state

    def _appends(self) -> tuple[Sequence, Term, dict[State, Term]] | None:
        """If at most one item is appended: the list, when, and what each state gets for it."""
        values = self.value[0][1]
        if len(self.value) > 1 or not isinstance(values, Sequence) or not self._shape:
            return None
        if (values.key, "length") not in self._next:
            return None
        growth = a.sub(self._next[values.key, "length"][1], values.length)
        if any(value not in (ZERO, ONE) for _, value in cases(growth)):
            return None
        position = self._frame.binders[0]
        added = {}
        for path, state in self._states.items():
            if _EACH in path:
                following = self._next.get(path, (TRUE, state.term))[1]
                if decide(following, a.eq(position, values.length), False) is not state.term:
                    return None
                added[state] = substitute(following, position, values.length)
        if any(_EACH in path and step is not ZERO for path, (_, step) in self._steps.items()):
            return None
        return values, a.eq(growth, ONE), added

    def closed_forms(self) -> dict[State, Term]:
        """The items of a list that gains one in each iteration, without their history."""
        appends = self._appends()
        if appends is None or appends[1] is not TRUE or self._done is not self._loop.index:
            return {}
        values, _, added = appends
        position, start = self._frame.binders[0], self._loop.at(ZERO)(values.length)
        own = sum(state.bit for state in added)
        if any(term.mask & own for term in added.values()):
            return {}
        old = FALSE if start is ZERO else a.lt(position, start)
        back = self._loop.at(a.sub(position, start))
        return {state: a.ite(old, state.first, back(term)) for state, term in added.items()}

    def laid_out(self, present: Term) -> Value:
        """The value, which if it is a list of some iterations' items remembers which."""
        appends = self._appends()
        if appends is None or self._read(self.initial)[appends[0].key, "length"][1] is not ZERO:
            return self.value
        values, when, added = appends
        if a.and_(present, when) is TRUE:
            return self.value
        for literal in a.conjuncts(when):
            added = {state: decide(term, literal, True) for state, term in added.items()}
        slot = variable("slot")
        at_slot = self._loop.at(slot)
        element = transform(transform(values.at(values.length), defined_by(added)), at_slot)
        present, rank = at_slot(a.and_(present, when)), at_slot(values.length)
        layout = Layout(self._loop.index, slot, present, rank, element)
        return just(_all_but_one(values.key, layout) or replace(values, layout=layout))


def _all_but_one(cls: type, layout: Layout) -> Sequence | None:
    """The list without its history, if just one given slot is left out."""
    gap = next(solutions([layout.present], layout.slot), None)
    if (
        gap is None
        or gap.sort is not Sort.INT
        or a.not_(layout.present) is not a.eq(layout.slot, gap)
    ):
        return None

    def at(k: Term) -> Value:
        slot = a.add(k, a.indicator(a.and_(a.le(ZERO, gap), a.le(gap, k))))
        return transform(layout.element, substitution({layout.slot: slot}))

    return tabulate(cls, a.sub(layout.slots, a.indicator(a.within(gap, layout.slots))), at)


def defined_by(forms: dict[State, Term]) -> Rewriter:
    return Rewriter(
        sum(state.bit for state in forms), lambda term: term.data.at(term)(forms[term.data])
    )


def _blank(sort: Sort) -> Term:
    return FALSE if sort is Sort.BOOL else ZERO


def _is_flag(form: Node) -> bool:
    return form.key is NUMBER and form.is_bool is TRUE


def _read(
    shape: Value, value: Value, path: Path, binders: tuple[Term, ...], guard: Term, found: Leaves
) -> None:
    for n, (_, form) in enumerate(shape if value else ()):
        own, variant = variant_of(value, form.key)
        here, inside = (*path, form.key), a.and_(guard, own)
        found[*here, "is" if n < len(shape) - 1 else "last"] = (
            guard,
            own if n < len(shape) - 1 else TRUE,
        )
        if isinstance(form, Node) and isinstance(variant, Node):
            if _is_flag(form):
                found[*here, "truth"] = inside, a.eq(variant.term, ONE)
            for m, term in enumerate(() if _is_flag(form) else variant.terms):
                found[*here, "term", m] = inside, term
            for m, (inner, part) in enumerate(zip(form.parts, variant.parts, strict=True)):
                _read(inner, part, (*here, m), binders, inside, found)
        elif isinstance(form, Sequence) and isinstance(variant, Sequence):
            for m, inner in enumerate(form.items or ()):
                _read(inner, variant.at(number(m)), (*here, m), binders, inside, found)
            if form.items is None:
                found[*here, "length"] = inside, variant.length
                inside = a.and_(inside, a.within(binders[0], variant.length))
                _read(
                    form.element, variant.at(binders[0]), (*here, _EACH), binders[1:], inside, found
                )


def _one_length(mapping: Node) -> Node:
    """A dict has as many values as keys."""
    keys, values = (side[0][1] for side in mapping.parts)
    if isinstance(keys, Sequence) and isinstance(values, Sequence) and values.items is None:
        return replace(mapping, parts=(just(keys), just(replace(values, length=keys.length))))
    return mapping


def _write(
    shape: Value,
    path: Path,
    binders: tuple[Term, ...],
    leaf: Callable[[Path, tuple[Term, ...], Sort], Term],
) -> Value:
    def variant(form: Variant, here: Path) -> Variant:
        def parts(shapes: tuple[Value, ...]) -> tuple[Value, ...]:
            return tuple(_write(inner, (*here, m), binders, leaf) for m, inner in enumerate(shapes))

        if isinstance(form, Node) and _is_flag(form):
            return Node(
                NUMBER, (a.indicator(leaf((*here, "truth"), binders, Sort.BOOL)), FALSE, TRUE)
            )
        if isinstance(form, Node):
            terms = [leaf((*here, "term", m), binders, t.sort) for m, t in enumerate(form.terms)]
            node = Node(form.key, tuple(terms), parts(form.parts))
            return _one_length(node) if form.key is dict else node
        if form.items is not None:
            return fixed(form.key, parts(form.items))
        length = leaf((*here, "length"), binders, Sort.INT)
        element = form.element
        return tabulate(
            form.key, length, lambda k: _write(element, (*here, _EACH), (*binders, k), leaf)
        )

    written, left = [], TRUE
    for n, (_, form) in enumerate(shape):
        here = (*path, form.key)
        own = leaf((*here, "is"), binders, Sort.BOOL) if n < len(shape) - 1 else TRUE
        written.append((a.and_(left, own), variant(form, here)))
        left = a.and_(left, a.not_(own))
    return tuple(pair for pair in written if pair[0] is not FALSE)
