"""The mass of the observer's best guess, for each kind of thing that can be guessed."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple, Protocol

from dpverify.beliefs.boxes import Box, TooManyPieces, length, peak, volume
from dpverify.beliefs.probability import ONE, ZERO, Chance, Mass
from dpverify.beliefs.reading.views import Value, Values
from dpverify.beliefs.survey import Piece


class Share(NamedTuple):
    """Of each state of a piece, the mass that goes with one output."""

    piece: Piece
    low: Mass
    high: Mass


class Target(Protocol):
    def best(self, shares: Sequence[Share]) -> Chance:
        """Bounds on the largest mass that one value has."""

    def within(self, piece: Piece, hidden: dict[int, int]) -> Mass:
        """At most the chance of a right guess, with `hidden` values left of the fields it names."""

    def split(self, piece: Piece) -> int | None:
        """The field to halve if the values on the piece are not known exactly."""


class SomeFields:
    def __init__(self, places: Sequence[int]) -> None:
        self._places = places

    def best(self, shares: Sequence[Share]) -> Chance:
        if len(self._places) == len(shares[0].piece.cell.box):  # the pieces are disjoint
            return max(share.low for share in shares), max(share.high for share in shares)
        weighted = []
        for piece, low, high in shares:
            box = tuple([piece.cell.box[place] for place in self._places])
            states = piece.size // volume(box)
            weighted.append((box, low * states, high * states))
        return _peaks(weighted)

    def within(self, piece: Piece, hidden: dict[int, int]) -> Mass:
        box = piece.cell.box
        return ONE / math.prod(hidden.get(place) or length(box[place]) for place in self._places)

    def split(self, piece: Piece) -> int | None:
        return None


class Function:
    """Its reading is the last of each piece."""

    def best(self, shares: Sequence[Share]) -> Chance:
        groups: dict[Hashable, list[tuple[Box, Mass, Mass]]] = defaultdict(list)
        anywhere = average = ZERO
        for piece, low, high in shares:
            for value, (least, most) in piece.readings[-1].outcomes.items():
                least, most = least * low * piece.size, most * high * piece.size
                if isinstance(value, Value):
                    groups[value.template].append((value.box, least, most))
                elif isinstance(value, Values):
                    groups[value.template].append((value.box, least * value.low, most * value.high))
                    average = max(average, least / value.count)
                else:
                    anywhere += most
        peaks = [(average, ZERO), *map(_peaks, groups.values())]
        return max(low for low, _ in peaks), max(high for _, high in peaks) + anywhere

    def within(self, piece: Piece, hidden: dict[int, int]) -> Mass:
        return ONE

    def split(self, piece: Piece) -> int | None:
        return piece.readings[-1].split


def _peaks(weighted: list[tuple[Box, Mass, Mass]]) -> Chance:
    try:
        high = peak((box, high) for box, _, high in weighted)
        if all(low == high for _, low, high in weighted):
            return high, high
        return peak((box, low) for box, low, _ in weighted if low > 0), high
    except TooManyPieces:  # with their gaps filled, the ranges only overlap more
        filled = [
            (tuple(range(side.start, side[-1] + 1) for side in box), high)
            for box, _, high in weighted
        ]
        return max(low for _, low, _ in weighted), peak(filled)
