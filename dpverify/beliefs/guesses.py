"""The mass of the observer's best guess, for each kind of thing that can be guessed."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple, Protocol

from dpverify.beliefs.boxes import Box, TooManyPieces, length, peak, volume
from dpverify.beliefs.probability import ONE, ZERO, Chance, Mass
from dpverify.beliefs.reading.values import Value, Values
from dpverify.beliefs.survey import Piece
from dpverify.beliefs.ties import slices


class Share(NamedTuple):
    """Of each state of a piece, the mass that goes with one output."""

    piece: Piece
    low: Mass
    high: Mass


class Target(Protocol):
    def best(self, shares: Sequence[Share]) -> Chance:
        """Bounds on the largest mass that one value has."""

    def within(self, piece: Piece, hidden: dict[int, Mass]) -> Mass:
        """At most the chance of a right guess, with `hidden` values left of the fields it names."""

    def split(self, piece: Piece) -> int | None:
        """The field to halve if the values on the piece are not known exactly."""


class SomeFields:
    def __init__(self, places: Sequence[int]) -> None:
        self._places = places

    def best(self, shares: Sequence[Share]) -> Chance:
        if len(self._places) == len(shares[0].piece.cell.box):  # the pieces are disjoint
            return max(share.low for share in shares), max(share.high for share in shares)
        weighted, averages = [], defaultdict[Box, Mass](int)
        for piece, low, high in shares:
            cell = piece.cell
            box = tuple([cell.box[place] for place in self._places])
            if cell.tie:
                fewest, most = slices(cell.box, cell.tie, self._places)
                averages[box] += low * piece.size / volume(box)
            else:
                fewest = most = piece.size // volume(box)
            weighted.append((box, low * fewest, high * most))
        low, high = _peaks(weighted)
        return max([low, *averages.values()]), high

    def within(self, piece: Piece, hidden: dict[int, Mass]) -> Mass:
        box = piece.cell.box
        return ONE / math.prod(hidden.get(place, length(box[place])) for place in self._places)

    def split(self, piece: Piece) -> int | None:
        box, tie = piece.cell.box, piece.cell.tie
        if tie is None or len(self._places) == len(box):
            return None
        spans = {n: abs(step) * length(box[n]) for n, step in tie.form if n in self._places}
        return max(spans, key=spans.__getitem__, default=None)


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
                    average = max(average, least / value.count)
                    # The shares are of the whole box, of which a tie leaves an uneven part.
                    most = min(most, most * value.high * volume(piece.cell.box) / piece.size)
                    least = ZERO if piece.cell.tie else least * value.low
                    groups[value.template].append((value.box, least, most))
                else:
                    anywhere += most
        peaks = [(average, ZERO), *map(_peaks, groups.values())]
        return max(low for low, _ in peaks), max(high for _, high in peaks) + anywhere

    def within(self, piece: Piece, hidden: dict[int, Mass]) -> Mass:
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
