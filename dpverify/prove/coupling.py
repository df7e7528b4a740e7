"""How a proof ties the run on the neighbour to the first run. Nothing here is taken on trust."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.fractions import over_one_denominator
from dpverify.prove.logic.rewriting import Rewriter
from dpverify.prove.logic.terms import Sign, Term, memo
from dpverify.prove.model.trace import Computed, Draw, Given, Loop, Place


def twin(term: Term) -> Term:
    """What the run on the neighbour has where the first run has `term`."""
    if ("twin",) not in memo:
        memo["twin",] = Rewriter(-1, _mirrored)
    mirrored: Term = memo["twin",](term)
    return mirrored


def _mirrored(application: Term) -> Term:
    symbol = application.data
    if isinstance(symbol, Computed):
        return symbol.twin(*application.args)
    if isinstance(symbol, Given) and symbol.other is not None:
        return symbol.at(application)(symbol.other)
    return application


def move(term: Term) -> Term:
    return a.sub(twin(term), term)


def alike(term: Term) -> Term:
    return a.eq(term, twin(term))


def log_ratio(ratio: Term) -> Term:
    """Its logarithm, in parts that can cancel against those of a claim."""
    top, bottom = over_one_denominator(ratio)
    return a.sub(a.log(top), a.log(bottom)) if a.sign_of(top) is Sign.POSITIVE else a.log(ratio)


@dataclass(frozen=True, eq=False)
class View:
    """Finite draws, made at once in both runs so that `terms` come out alike."""

    members: tuple[Draw, ...]  # of one loop, in order
    terms: tuple[Term, ...]
    # In a case that holds, how much likelier a result can be in the first run; else 1.
    ratios: tuple[tuple[Term, Term], ...] = ()

    @property
    def place(self) -> Place:
        first = self.members[0].place
        common = [x for x in first.path if all(x in other.place.path for other in self.members)]
        return Place(first.loop, tuple(common), first.order, first.position)

    @property
    def applies(self) -> Term:
        return a.and_(self.place.reach, twin(self.place.reach))


@dataclass(frozen=True)
class Tail:
    """The runs in which the noise of one draw goes more than `distance` to one side."""

    draw: Draw
    iterations: tuple[Term, ...]  # of the loops around it
    side: int
    distance: Term

    @property
    def is_avoided(self) -> Term:
        noise = a.times(a.sub(self.draw.term, self.draw.centre), self.side)
        return self.draw.at(self.draw(*self.iterations))(a.le(noise, self.distance))


@dataclass(frozen=True)
class Coupling:
    """Of what it does not name, the second run has its own value."""

    shifts: Mapping[Draw, Term] = field(default_factory=dict)  # the second draw less the first
    shared: frozenset[Computed] = frozenset()
    views: tuple[View, ...] = ()
    tails: tuple[Tail, ...] = ()  # first runs that it leaves out


@dataclass(frozen=True)
class Invariant:
    """True at each head of the loop that the first run gets to, whatever its other variables."""

    loop: Loop
    formula: Term
    subjects: tuple[Computed, ...]  # it is called on wherever one of these, or its twin, is met
    anywhere: bool = False  # it holds at every index, whether or not the first run gets there
    # These two only say where it is worth calling on.
    looks_ahead: bool = False  # it joins one iteration of the loop around to the next
    at_inputs: bool = False  # after the loop, only for a position that is part of the input
