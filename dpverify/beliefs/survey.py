"""Cuts the cells of a belief into pieces, on each of which every function has one reading."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dpverify.beliefs import limits
from dpverify.beliefs.boxes import Box, corners, halves, volume, with_side
from dpverify.beliefs.cells import Cell, Question
from dpverify.beliefs.errors import QueryError
from dpverify.beliefs.fields import Field
from dpverify.beliefs.probability import ONE, ZERO, Mass
from dpverify.beliefs.reading.queries import Query
from dpverify.beliefs.reading.run import ANY, NEVER, Budget, Cut, Method, Overworked, Part, Reading
from dpverify.beliefs.ties import Tie, narrowed, size, tightened

_MOST_KNOWN = 100_000
_STEPS_A_CELL = 4  # beyond the limits, so that a prior of many cells can be read at all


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
    def __init__(self, questions: Sequence[Question], method: Method, steps: int) -> None:
        self.questions, self._method, self.budget = questions, method, Budget(steps)
        self.has_parted = False  # whether it has done anything that `Method.BOXES` would not
        self._known: dict[tuple[Question, Box, Tie | None], Reading | Cut | Part] = {}

    def pieces(self, cells: Iterable[Cell]) -> list[Piece]:
        """Those that may have any mass."""
        pending, pieces = list(cells), []
        steps, states, done = self.budget.left, sum(volume(cell.box) for cell in pending), 0
        while pending:
            cell = pending.pop()
            found = self._piece(cell)
            if self._method is Method.EXACT and not isinstance(found, Cut):
                done, spent = done + volume(cell.box), steps - self.budget.left
                if spent > max(steps // 16, limits.BOX_STEPS) and spent * states > 4 * steps * done:
                    raise OutOfSteps  # at this rate they will not last
            if isinstance(found, Cut) and 2 * len(found.parts) > self.budget.left:
                self.budget.left = 0  # so it is now read as vague
                pending.append(cell)
            elif isinstance(found, Cut | Part):
                if isinstance(found, Part) and not self.has_parted:
                    # Ties settle a matter soon or not at all.
                    enough = limits.BOX_STEPS // 16 + _STEPS_A_CELL * len(pending)
                    self.has_parted, self.budget.left = True, min(self.budget.left, enough)
                parts = _parts(cell, found)
                self.budget.left -= len(parts) // 2
                pending += parts
            elif found is not None:
                pieces.append(found)
        return pieces

    def halved(self, piece: Piece, field: int) -> list[Piece]:
        return self.pieces(_parts(piece.cell, Cut(field, halves(piece.cell.box[field]))))

    def _piece(self, cell: Cell) -> Piece | Cut | Part | None:
        box, low, high, answers, tie = cell
        least, most, split, open_answers = ONE, ONE, None, []
        for answer in answers:
            reading = self._read(answer, box, tie)
            if not isinstance(reading, Reading):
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
        for question in self.questions:
            reading = self._read(question, box, tie)
            if not isinstance(reading, Reading):
                return reading
            readings.append(reading)
        if answers:
            cell = Cell(box, low, high, tuple(open_answers), tie)
            low, high = low * least, high * most
        return Piece(cell, size(box, tie), low, high, split, tuple(readings))

    def _read(self, question: Question, box: Box, tie: Tie | None) -> Reading | Cut | Part:
        query, is_spent = question.query, self.budget.left <= 0
        if is_spent and self._method is Method.EXACT:
            raise OutOfSteps
        key = question, tuple([box[field] for field in query.fields]), tie
        found = self._known.get(key)
        if is_spent and not isinstance(found, Reading):
            return Reading({ANY: (ZERO, ONE)})
        if found is None:
            try:
                found = query.read(box, tie, question.view, self._method, self.budget)
            except (Cut, Part) as stop:
                found = stop.with_traceback(None)
            except Overworked:
                # If one state is too much as well, this says so.
                query.read(corners(box)[0], None, question.view, Method.EXACT, self.budget)
                field = query.widest(box)
                assert field is not None
                found = Cut(field, halves(box[field]))
            if len(self._known) > _MOST_KNOWN:
                self._known.clear()
            self._known[key] = found
        return found


def _parts(cell: Cell, how: Cut | Part) -> list[Cell]:
    box, low, high, answers, tie = cell
    regions: list[tuple[Box, Tie | None] | None]
    if isinstance(how, Part):
        whole = tie or Tie(how.form, -math.inf, math.inf)
        sides = whole._replace(high=how.bound), whole._replace(low=how.bound + 1)
        regions = [tightened(box, side) for side in sides]
    elif tie:
        regions = [narrowed(box, tie, how.field, part) for part in how.parts]
    else:
        return [Cell(with_side(box, how.field, part), low, high, answers) for part in how.parts]
    return [Cell(region[0], low, high, answers, region[1]) for region in regions if region]


def methods(
    fields: Sequence[Field], cells: Sequence[Cell], queries: Iterable[Query]
) -> Iterator[tuple[Method, int]]:
    """The attempts to make in turn, with the steps that each may take."""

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
    count, base = (
        states({place for query in asked for place in query.fields}),
        _STEPS_A_CELL * len(cells),
    )
    by_state = any(query.only_by_state for query in asked)
    if count <= limits.SMALL and not by_state:
        yield Method.EXACT, limits.BOX_STEPS // 2 + base
    if count > limits.ENUMERABLE or not by_state:
        yield Method.TIES, limits.BOX_STEPS + base
        yield Method.BOXES, limits.BOX_STEPS + base
    if count <= limits.ENUMERABLE:
        yield Method.EXACT, limits.EXACT_STEPS + base
