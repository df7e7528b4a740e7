"""The two neighbouring inputs. A symbol stands for the first, and its `other` for the second."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, assert_never

from dpverify.api.domains import Reals
from dpverify.api.kinds import Other, Scalar, SequenceOf
from dpverify.api.mechanism import Parameter
from dpverify.api.neighbours import AddRemove, Local, Moves, Norm, Pairs, Relation, Replace, Within
from dpverify.lang.ir import OutsideSubset
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import substitute, substitution
from dpverify.prove.logic.terms import ONE, TRUE, ZERO, Sign, Sort, Term, number, variable
from dpverify.prove.model import containers, trace
from dpverify.prove.model.comparisons import equal, is_true
from dpverify.prove.model.constants import symbolic
from dpverify.prove.model.parameters import Declarations
from dpverify.prove.model.trace import Given
from dpverify.prove.model.values import (
    Constant,
    Layout,
    Node,
    Record,
    Sequence,
    Text,
    Value,
    boolean,
    fixed,
    just,
    merge,
    number_in,
    numeric,
    select,
    transform,
)

MAX_PAIRS = 50
# Makes one number of a record, from its sort, its position, and what must hold of it.
Leaf = Callable[[Sort, tuple[Term, ...], Callable[[Term], Term]], Term]


@dataclass
class Inputs:
    declared: Declarations
    parameter: Parameter

    def __post_init__(self) -> None:
        self.run = self.declared.run
        self.name = self.parameter.name
        kind = self.parameter.kind
        self.container = kind.container if isinstance(kind, SequenceOf) else list
        self.whole = (kind.item if isinstance(kind, SequenceOf) else kind) in (
            Scalar.INT,
            Scalar.BOOL,
        )
        self.records = ONE
        annotation = getattr(kind, "annotation", None) if isinstance(kind, Other) else None
        module = getattr(annotation, "__module__", "")
        if self.container not in (list, tuple) or module.startswith(("numpy", "pandas")):
            raise self._refusal("arrays and data frames are searched, not proved")

    def _refusal(self, reason: str) -> OutsideSubset:
        return OutsideSubset(self.declared.mechanism.position, f"{self.name}: {reason}")

    def value(self, relation: Relation) -> Value:
        match relation:
            case Within():
                entry = Given(self.name, self._sort())
                entry.other = a.add(entry.term, self._move((), relation.distance).term)
                return self._bounded(entry, relation, TRUE)
            case Moves():
                return self._moves(relation)
            case Replace():
                return self._replace(relation)
            case AddRemove():
                return self._add_remove(relation)
            case Local():
                return self._member(relation.domain, (), self._leaf(TRUE, lambda old, new: new))
            case Pairs():
                return self._pairs(relation.source)
            case _:
                assert_never(relation)

    def _sort(self) -> Sort:
        return Sort.INT if self.whole else Sort.REAL

    def _length(self, formula: Any) -> Term:
        length = Given(f"len({self.name})", Sort.INT, sign=Sign.NONNEGATIVE)
        length.public = length.is_length = True
        if formula is None:
            return length.term
        stated = a.floor(self.declared.figure(formula))
        self.run.assume(a.le(ZERO, stated))
        return stated

    def _distance(self, formula: Any) -> Term:
        distance = self.declared.figure(formula)
        self.run.learn_sign(distance)
        if self.whole and not distance.mask:
            distance = a.floor(distance)
        return a.maximum(distance, ZERO)

    def _move(self, position: tuple[Term, ...], distance: Any) -> Given:
        move = Given(f"the move of {self.name}", self._sort(), position)
        limit = self._distance(distance)
        move.state(a.and_(a.le(a.neg(limit), move.term), a.le(move.term, limit)))
        return move

    def _bounded(self, entry: Given, relation: Within | Moves, exists: Term) -> Value:
        if relation.bounds is not None:
            ends = containers.as_sequence(self._variant(self.declared.value(relation.bounds)))
            if ends is None or entry.other is None:
                raise self._refusal("its bounds are not a pair")
            between = self._between(ends.at(ZERO), ends.at(ONE))
            entry.state(a.implies(exists, a.and_(between(entry.term), between(entry.other))))
        if self.parameter.kind in (Scalar.BOOL, SequenceOf(Scalar.BOOL, self.container)):
            raise self._refusal("booleans are not a distance apart")
        return numeric(entry.term, a.truth(not self.whole))

    def _between(self, *ends: Value) -> Callable[[Term], Term]:
        (has_lo, lo), (has_hi, hi) = (number_in(self.declared.resolved(end)) for end in ends)
        return lambda x: a.and_(a.implies(has_lo, a.le(lo, x)), a.implies(has_hi, a.le(x, hi)))

    def _moves(self, relation: Moves) -> Value:
        length, i = self._length(relation.length), variable("i")
        entry = Given(self.name, self._sort(), (i,))
        if relation.norm is Norm.ONE_ENTRY:
            moved = self._move((), relation.distance).term
            self.run.trace.directions.append(a.le(ZERO, moved))
            entry.other = a.add(entry.term, a.ite(a.eq(i, self._pivot()), moved, ZERO))
        else:
            move = self._move((i,), relation.distance)
            entry.other = a.add(entry.term, move.term)
            if relation.monotone:
                up = self._direction().term
                move.state(a.ite(up, a.le(ZERO, move.term), a.le(move.term, ZERO)))
            if relation.norm is not Norm.LINF:
                self._norm(move, relation)
        element = self._bounded(entry, relation, a.within(i, length))
        return just(Sequence(self.container, length, None, i, element))

    def _norm(self, move: Given, relation: Moves) -> None:
        [i], power = move.variables, 1 if relation.norm is Norm.L1 else 2
        size = Given(f"the size of {move.name}", move.sort, (i,), Sign.NONNEGATIVE)
        total = Given(
            f"the {relation.norm.value} distance so far", Sort.REAL, (i,), Sign.NONNEGATIVE
        )
        # The distance is not rounded down as for one entry: integers may be sqrt(2) apart.
        limit = a.maximum(self.declared.figure(relation.distance), ZERO)
        move.state(a.eq(size.term, a.absolute(move.term)))
        size.state(a.eq(total(a.plus(i, 1)), a.add(total.term, a.power(size.term, power))))
        size.state(a.le(size.term, limit))
        total.state(a.le(total.term, a.power(limit, power)))
        self.run.trace.norms.append(trace.Norm(size, total, power))

    def _pivot(self) -> Term:
        """Where the lists differ. If that is past their end, they are equal."""
        pivot = Given(f"the place where {self.name} differs", Sort.INT, sign=Sign.NONNEGATIVE)
        self.run.trace.pivots.append(pivot.term)
        return pivot.term

    def _direction(self) -> Given:
        direction = Given(f"the neighbour's {self.name} are larger", Sort.BOOL)
        self.run.trace.directions.append(direction.term)
        return direction

    def _leaf(self, exists: Term, other: Callable[[Term, Term], Term] | None) -> Leaf:
        def leaf(sort: Sort, position: tuple[Term, ...], holds: Callable[[Term], Term]) -> Term:
            made = [
                Given(self.name + mark, sort, position) for mark in ("", "'")[: 2 if other else 1]
            ]
            for symbol in made:
                symbol.state(a.implies(exists, holds(symbol.term)))
            made[0].other = other(made[0].term, made[1].term) if other else None
            return made[0].term

        return leaf

    def _replace(self, relation: Replace) -> Value:
        self.records = a.floor(self.declared.figure(relation.records))
        length, i, pivot = self._length(relation.length), variable("i"), self._pivot()
        leaf = self._leaf(a.within(i, length), lambda old, new: a.ite(a.eq(i, pivot), new, old))
        return just(
            Sequence(self.container, length, None, i, self._member(relation.domain, (i,), leaf))
        )

    def _add_remove(self, relation: AddRemove) -> Value:
        """Both runs see the slots of the longer list, and one of them lacks some."""
        self.records = a.floor(self.declared.figure(relation.records))
        slots, slot, k = self._length(None), variable("i"), variable("k")
        record = self._member(relation.domain, (slot,), self._leaf(a.within(slot, slots), None))
        lacks = self._direction()
        lacks.other = a.not_(lacks.term)
        if relation.by is None:
            pivot = self._pivot()
            absent = a.eq(slot, pivot)
            skipped = a.indicator(a.lt(pivot, slot))
            source = a.add(k, a.indicator(a.and_(lacks.term, a.le(pivot, k))))
        else:
            absent, skipped, kept = self._group(record, relation.by, slots, slot, k)
            source = a.ite(lacks.term, kept, k)
        rank = a.sub(slot, a.ite(lacks.term, skipped, ZERO))
        layout = Layout(slots, slot, a.not_(a.and_(lacks.term, absent)), rank, record)
        element = transform(record, substitution({slot: source}))
        return just(
            Sequence(self.container, substitute(rank, slot, slots), None, k, element, layout)
        )

    def _group(
        self, record: Value, by: str | int, slots: Term, slot: Term, k: Term
    ) -> tuple[Term, Term, Term]:
        """Whether a slot is the missing user's, how many before it are, and the `k`th other."""
        with self.run.case(a.within(slot, slots)):
            user = self.run.lift(containers.item, record, symbolic(self.run, by))
        if len(user) != 1 or self.run.exits:
            raise self._refusal(f"the prover cannot group the rows by {by!r}")
        absent = equal(self.run, user, transform(user, substitution({slot: self._pivot()})))
        absent = a.and_(absent, Given("a user is missing", Sort.BOOL).term)
        skipped = Given("the rows missing so far", Sort.INT, (slot,), Sign.NONNEGATIVE)
        skipped.state(a.le(skipped.term, a.maximum(slot, ZERO)))
        kept = Given("the slot of a row", Sort.INT, (k,), Sign.NONNEGATIVE)
        kept.state(a.lt(kept.term, a.maximum(slots, ONE)))
        return absent, skipped.term, kept.term

    def _pairs(self, source: Any) -> Value:
        if not isinstance(source, list | tuple) or len(source) > MAX_PAIRS:
            raise self._refusal(f"the prover only reads a list of at most {MAX_PAIRS} pairs")
        which, side = Given("the pair", Sort.INT).term, self._leaf(TRUE, lambda old, new: new)
        first = side(Sort.BOOL, (), lambda _: TRUE)
        options = [merge(first, *(symbolic(self.run, x) for x in pair)) for pair in source]
        return select((a.eq(which, number(n)), option) for n, option in enumerate(options))

    def _variant(self, value: Value) -> Node | Sequence:
        if len(value) != 1:
            raise self._refusal("the prover cannot read its relation")
        return value[0][1]

    def _member(self, domain: Any, position: tuple[Term, ...], leaf: Leaf) -> Value:
        return self._element(self.declared.value(domain), position, leaf)

    def _element(self, value: Value, position: tuple[Term, ...], leaf: Leaf) -> Value:
        def any_(sort: Sort) -> Term:
            return leaf(sort, position, lambda _: TRUE)

        def each(domains: Sequence) -> Sequence:
            if domains.items is not None:
                return fixed(domains.key, (self._element(d, position, leaf) for d in domains.items))
            j = variable("j")

            def inner(sort: Sort, at: tuple[Term, ...], holds: Callable[[Term], Term]) -> Term:
                return leaf(sort, at, lambda x: a.implies(a.within(j, domains.length), holds(x)))

            element = self._element(domains.at(j), (*position, j), inner)
            return Sequence(domains.key, domains.length, None, j, element)

        def or_special(finite: Value, *specials: float) -> Value:
            options = [(any_(Sort.BOOL), symbolic(self.run, x)) for x in specials]
            return select([*options, (TRUE, finite)])

        domain = self._variant(self.declared.resolved(value))
        if isinstance(domain, Sequence):
            if domain.key is tuple:
                return just(each(domain))
            return domain.at(leaf(Sort.INT, position, lambda n: a.within(n, domain.length)))
        if domain.key is dict and isinstance(fields := domain.parts[1][0][1], Sequence):
            return just(Node(dict, (), (domain.parts[0], just(each(fields)))))
        if isinstance(domain.key, Record) and domain.key.cls is Reals:
            between, has_nan = self._between(*domain.parts[:2]), is_true(self.run, domain.parts[2])
            # Where no number is between the ends, NaN may still be a member.
            ends = [number_in(self.declared.resolved(end))[1] for end in domain.parts[:2]]
            near = [a.plus(a.floor(x), n) for x in ends for n in (0, 1)] if self.whole else ends
            binds = a.or_(a.not_(has_nan), *map(between, near))
            term = leaf(self._sort(), position, lambda x: a.implies(binds, between(x)))
            finite = numeric(term, a.truth(not self.whole))
            return merge(has_nan, or_special(finite, math.nan), finite)
        cls = domain.key.value if isinstance(domain.key, Constant) else None
        if cls is bool:
            return boolean(any_(Sort.BOOL))
        if cls is int:
            return numeric(any_(Sort.INT))
        if cls is str:
            return just(Node(Text("str"), (any_(Sort.INT),)))
        if cls is float:
            return or_special(numeric(any_(Sort.REAL), TRUE), math.nan, math.inf, -math.inf)
        raise self._refusal("the prover cannot read its domain")
