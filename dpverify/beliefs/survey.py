"""Cuts the cells of a belief into pieces, on each of which every function has one reading."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dpverify.beliefs import limits
from dpverify.beliefs.boxes import Box, halves, volume, with_side
from dpverify.beliefs.errors import QueryError
from dpverify.beliefs.fields import Cell, Field
from dpverify.beliefs.probability import ONE, ZERO, Mass
from dpverify.beliefs.reading.queries import Query, View
from dpverify.beliefs.reading.run import ANY, NEVER, Budget, Cut, Overworked, Reading

_CELLS_A_STEP = 2


@dataclass(frozen=True, eq=False)
class Question:
    query: Query
    view: View


class Piece(NamedTuple):
    cell: Cell
    size: int
    low: Mass  # of one state, after all the answers
    high: Mass
    split: int | None  # the field to halve if an answer's chance differs within the box
    readings: tuple[Reading, ...]


class OutOfSteps(Exception):
    """The exact method cannot finish."""


class Survey:
    def __init__(self, questions: Sequence[Question], exact: bool, steps: int) -> None:
        self._questions, self.exact, self.budget = questions, exact, Budget(steps)
        self._known: dict[tuple[Question, Box], Reading | Cut] = {}

    def pieces(self, cells: Iterable[Cell]) -> list[Piece]:
        """Those that may have any mass."""
        pending, pieces, turns = list(cells), [], 0
        while pending:
            cell = pending.pop()
            found = self._piece(cell)
            if isinstance(found, Cut):
                if not self.exact and len(found.parts) > self.budget.left:
                    self.budget.left = 0  # so it is now read as vague
                    pending.append(cell)
                    continue
                pending += _parts(cell, found.field, found.parts)
                turns += len(found.parts)
                self.budget.left -= turns // _CELLS_A_STEP
                turns %= _CELLS_A_STEP
            elif found is not None:
                pieces.append(found)
        return pieces

    def halved(self, piece: Piece, field: int) -> list[Piece]:
        return self.pieces(_parts(piece.cell, field, halves(piece.cell.box[field])))

    def _piece(self, cell: Cell) -> Piece | Cut | None:
        box, low, high, answers = cell
        least, most, split, open_answers = ONE, ONE, None, []
        for answer in answers:
            reading = self._read(answer, box)
            if isinstance(reading, Cut):
                return reading
            at_least, at_most = reading.outcomes.get(True, NEVER)
            if ANY in reading.outcomes:
                at_most += reading.outcomes[ANY][1]
            if at_most == 0:
                return None
            if reading.split is None and self.budget.left > 0:
                low, high = low * at_least, high * at_most
            else:
                least, most = least * at_least, most * min(at_most, ONE)
                split = reading.split if split is None else split
                open_answers.append(answer)
        readings = []
        for question in self._questions:
            reading = self._read(question, box)
            if isinstance(reading, Cut):
                return reading
            readings.append(reading)
        if answers:
            cell = Cell(box, low, high, tuple(open_answers))
            low, high = low * least, high * most
        return Piece(cell, volume(box), low, high, split, tuple(readings))

    def _read(self, question: Question, box: Box) -> Reading | Cut:
        query, is_spent = question.query, self.budget.left <= 0
        if is_spent and self.exact:
            raise OutOfSteps
        key = question, tuple([box[field] for field in query.fields])
        found = self._known.get(key)
        if is_spent and not isinstance(found, Reading):
            return Reading({ANY: (ZERO, ONE)})
        if found is None:
            try:
                found = query.read(box, question.view, self.exact, self.budget)
            except Cut as cut:
                found = Cut(cut.field, cut.parts)  # without the frames of the run
            except Overworked:
                # If one state is too much as well, this says so.
                query.read(tuple(side[:1] for side in box), question.view, True, self.budget)
                field = query.widest(box)
                assert field is not None
                found = Cut(field, halves(box[field]))
            self._known[key] = found
        return found


def _parts(cell: Cell, field: int, sides: Sequence[range]) -> list[Cell]:
    box, low, high, answers = cell
    return [Cell(with_side(box, field, side), low, high, answers) for side in sides]


def methods(
    fields: Sequence[Field], cells: Sequence[Cell], queries: Iterable[Query]
) -> Iterator[tuple[bool, int]]:
    """Whether to be exact and the steps allowed, for each attempt in turn."""

    def states(places: Iterable[int]) -> int:
        own = sorted(places)
        boxes = {tuple([cell.box[place] for place in own]) for cell in cells}
        return min(sum(map(volume, boxes)), volume(fields[place].extent for place in own))

    asked = {*queries, *(answer.query for cell in cells for answer in cell.answers)}
    for query in asked:
        if (cause := query.only_by_state) and (count := states(query.fields)) > limits.ENUMERABLE:
            reason = (
                f"{cause.reason}, so it must be run on each of {count:,} secrets; "
                f"the limit is {limits.ENUMERABLE:,}"
            )
            raise QueryError(reason, cause.position)
    count, base = states({place for query in asked for place in query.fields}), 4 * len(cells)
    is_exact_first = count <= limits.SMALL or (
        count <= limits.ENUMERABLE and any(query.only_by_state for query in asked)
    )
    if is_exact_first:
        yield True, limits.EXACT_STEPS + base
    yield False, limits.BOX_STEPS + base
    if not is_exact_first and count <= limits.ENUMERABLE:
        yield True, limits.EXACT_STEPS + base
