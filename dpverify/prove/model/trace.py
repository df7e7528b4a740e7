"""A run of a program, as unknown functions and what is true of them.

A variable that a loop changes is a function of the iteration, and so is a draw in a loop. Whatever
is stated here can be satisfied whatever the earlier unknowns are, even where the run never gets.
So the facts cannot contradict each other, and on a real run they give the real values.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from dpverify.api.distributions import Distribution
from dpverify.position import Position
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import Rewriter, substitution
from dpverify.prove.logic.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Sign,
    Sort,
    Symbol,
    Term,
    memo,
    number,
)

if TYPE_CHECKING:
    from dpverify.prove.model.values import Value

# The order of each enclosing loop among the statements and its iteration, then one's own order.
Time: TypeAlias = tuple[Term, ...]


def before(first: Time, second: Time) -> Term:
    earlier: Term | None = memo.get(key := ("before", first, second))
    if earlier is None:
        earlier = FALSE
        for x, y in reversed(list(zip(first, second, strict=False))):
            earlier = a.or_(a.lt(x, y), a.and_(a.eq(x, y), earlier))
        memo[key] = earlier
    return earlier


@dataclass(frozen=True)
class Place:
    loop: Loop | None  # the innermost
    path: tuple[Term, ...]  # what holds here, since the start of that loop's iteration
    order: int
    position: Position

    @cached_property
    def loops(self) -> tuple[Loop, ...]:
        return (*self.loop.entry.loops, self.loop) if self.loop else ()

    @cached_property
    def indices(self) -> tuple[Term, ...]:
        return tuple(loop.index for loop in self.loops)

    @cached_property
    def time(self) -> Time:
        outer = (*self.loop.entry.time, self.loop.index) if self.loop else ()
        return (*outer, number(self.order))

    @property
    def local_reach(self) -> Term:
        """Whether the run gets here, given that it gets to the head of this iteration."""
        return a.and_(a.lt(self.loop.index, self.loop.count) if self.loop else TRUE, *self.path)

    @property
    def reach(self) -> Term:
        return a.and_(self.loop.at_head if self.loop else TRUE, self.local_reach)


@dataclass(eq=False)
class Loop:
    entry: Place
    index: Term
    count: Term
    last: Term  # the iteration that leaves the loop; `count` if none does
    continues: Term = TRUE  # whether this iteration gets to its end
    present: Term = TRUE  # whether it has a record to work on, where it walks a list's slots
    states: list[State] = field(default_factory=list)

    @property
    def at_head(self) -> Term:
        return a.and_(self.entry.reach, a.le(ZERO, self.index), a.le(self.index, self.last))

    @property
    def in_range(self) -> Term:
        return a.and_(*(a.le(ZERO, index) for index in (*self.entry.indices, self.index)))

    @property
    def completes(self) -> Term:
        inside = a.within(self.index, self.last), a.lt(self.index, self.count)
        return a.and_(self.entry.reach, *inside, self.continues)

    @property
    def head(self) -> Time:
        return (*self.entry.time, self.index, ZERO)

    def at(self, index: Term) -> Rewriter:
        return substitution({self.index: index})


@dataclass(frozen=True)
class Clause:
    formula: Term
    for_all: tuple[Term, ...] = ()


class Quantity(Symbol):
    def __init__(
        self,
        name: str,
        sort: Sort,
        variables: tuple[Term, ...] = (),
        sign: Sign = Sign.UNKNOWN,
        real_arguments: bool = False,
    ) -> None:
        super().__init__(name, sort, sign, real_arguments)
        self.variables = variables
        self.term = self(*variables)
        self.clauses: list[Clause] = []

    def state(self, formula: Term, *for_all: Term) -> None:
        self.clauses.append(Clause(formula, for_all))

    def at(self, application: Term) -> Rewriter:
        """Carries terms over `variables` to the arguments of an application."""
        return substitution(dict(zip(self.variables, application.args, strict=True)))


class Given(Quantity):
    """Fixed before the run: a parameter, a part of the two inputs, or a pure function."""

    other: Term | None = None  # what the neighbour has in its place, if it is private
    public = False  # whether a cost may depend on it; its name is then Python that gives it
    is_length = False  # of a list


class Computed(Quantity):
    """A value of one run. The run on the neighbour has a twin of it."""

    def __init__(
        self,
        name: str,
        sort: Sort,
        place: Place,
        extra: tuple[Term, ...] = (),
        sign: Sign = Sign.UNKNOWN,
    ) -> None:
        super().__init__(name, sort, (*place.indices, *extra), sign)
        self.place = place
        self.twin = Twin(self)

    @property
    def time(self) -> Time:
        """When its value is settled."""
        return self.place.time

    def inputs(self) -> list[Term]:
        """The terms that settle it."""
        return [clause.formula for clause in self.clauses]


class Twin(Quantity):
    def __init__(self, original: Computed) -> None:
        super().__init__(original.name + "'", original.sort, original.variables, original.sign)
        self.original = original


class Choice(Computed):
    """The one value that its clauses allow, such as the place of a maximum."""

    keys: tuple[Term, Term] | None = None  # of a maximum: a variable, and the key at it
    # Its clauses can only be met because this symbol meets its own.
    rests_on: Computed | None = None
    partner: Choice | None = None  # a choice whose clauses only make sense together with these


class Ranking(Choice):
    """The position that has each rank in a sorted list. Its loop lets proofs go rank by rank."""

    partner: Choice  # the rank of each position

    def __init__(self, name: str, loop: Loop) -> None:
        super().__init__(name, Sort.INT, loop.entry, (loop.index,), Sign.NONNEGATIVE)
        self.loop = loop


class State(Computed):
    """A number or flag of a variable, at the head of each iteration."""

    def __init__(
        self, name: str, sort: Sort, loop: Loop, extra: tuple[Term, ...], sign: Sign = Sign.UNKNOWN
    ) -> None:
        super().__init__(name, sort, loop.entry, (loop.index, *extra), sign)
        self.loop = loop
        self.first = self.next = FALSE if sort is Sort.BOOL else ZERO
        self.is_defined = False  # `first` and `next` mean nothing until the whole body is read
        # Where it means anything, such as inside its list: at the start, now, and next time.
        self.first_matters = self.matters = self.next_matters = TRUE

    @property
    def time(self) -> Time:
        return self.loop.head

    @property
    def is_scalar(self) -> bool:
        return self.variables[-1] is self.loop.index

    def inputs(self) -> list[Term]:
        return [self.first, self.next]


class Draw(Computed):
    distribution: Distribution
    sources: tuple[str, ...]
    centre: Term = ZERO  # of additive noise
    scale: Term = ZERO
    size: Term = ZERO  # how many values a finite draw has; the upper end of a uniform one
    weights: tuple[Term, ...] = ()  # of each of them, if they are not alike
    scores: tuple[Term, Term] = (ZERO, ZERO)  # of a selection: a variable, and the score at it
    # At that variable: 1 for infinity, -1 for -inf and NaN. Only the highest tier can be selected.
    tier: Term = ZERO

    def inputs(self) -> list[Term]:
        return [self.centre, self.scale, self.size, *self.weights, self.scores[1], self.tier]

    def causes(self) -> list[Term]:
        """What settles whether it is made, and the chance of the result that it has."""
        own = substitution({self.scores[0]: self.term})
        return [*map(own, self.inputs()), *self.place.path]


class Observation(Computed):
    """A flag or integer that the run really works out, on which a coupling may depend."""

    value: Term
    excess: Term | None = None  # of a comparison, which is 1 where this is above 0 and -1 below
    history: State | None = None  # of the last value of a variable
    ranking: tuple[Ranking, Term] | None = None  # of being among so many first ones

    @property
    def definition(self) -> Term:
        return a.ite(self.place.reach, self.value, FALSE if self.sort is Sort.BOOL else ZERO)

    def inputs(self) -> list[Term]:
        return [self.definition]


@dataclass(frozen=True)
class Hazard:
    """Something that the trace does not describe. A proof must show that no run meets it."""

    place: Place
    condition: Term
    reason: str


@dataclass(frozen=True)
class Norm:
    """A size at each position of a list, and the bounded sum of its `power` before each."""

    size: Quantity
    before: Quantity
    power: int


@dataclass
class Trace:
    assumptions: list[Term] = field(default_factory=list)
    directions: list[Term] = field(default_factory=list)  # flags: which input is the larger
    pivots: list[Term] = field(default_factory=list)  # places at which the inputs differ
    norms: list[Norm] = field(default_factory=list)
    steps: Term = ONE  # how many pairs of neighbours, as modelled, join two real neighbours
    loops: list[Loop] = field(default_factory=list)  # inner ones before those around them
    draws: list[Draw] = field(default_factory=list)
    observations: list[Observation] = field(default_factory=list)
    hazards: list[Hazard] = field(default_factory=list)
    endings: list[tuple[Term, Position]] = field(default_factory=list)  # each return and raise
    outcome: Value = ()
    unrolled: bool = False

    def _records(self) -> list[list[Loop] | list[Draw] | list[Observation] | list[Hazard]]:
        return [self.loops, self.draws, self.observations, self.hazards]

    def mark(self) -> list[int]:
        return [len(records) for records in self._records()]

    def forget_since(self, mark: list[int]) -> None:
        for records, length in zip(self._records(), mark, strict=True):
            del records[length:]
