"""Halves the pieces that keep the two bounds apart, until they meet or the steps run out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from dpverify.beliefs import limits
from dpverify.beliefs.errors import QueryError
from dpverify.beliefs.fields import Cell, Field
from dpverify.beliefs.guesses import Target
from dpverify.beliefs.probability import ONE, ZERO, Chance, Mass, rational
from dpverify.beliefs.reading.queries import Query, Raised
from dpverify.beliefs.reading.views import Match, Output, Outputs, Value, values
from dpverify.beliefs.survey import OutOfSteps, Piece, Question, Survey, methods
from dpverify.beliefs.tally import Case, cases

_SHARES_A_STEP = 6
_PROBE = 32  # one probe takes this part of the steps


class _NoSecret(ValueError):
    pass


def is_close(low: Mass, high: Mass) -> bool:
    return bool(high <= low * (1 + rational(limits.TOLERANCE)))


@dataclass(frozen=True)
class Measure:
    """The vulnerability after the most telling output of `query`, or after the least."""

    fields: Sequence[Field]
    cells: Sequence[Cell]
    query: Query | None
    target: Target
    on: Query | None
    least: bool = False

    def bounds(self) -> Chance:
        low, high = ZERO, ONE
        for exact, steps in methods(self.fields, self.cells, filter(None, (self.query, self.on))):
            with suppress(OutOfSteps):
                low, high = self._refined(exact, steps, low, high)
                if exact or is_close(low, high):
                    break
        return low, high

    def _refined(self, exact: bool, steps: int, low: Mass, high: Mass) -> Chance:
        question, survey, pieces = self._surveyed(exact, steps)
        probed = False
        while True:
            if not pieces:
                raise _NoSecret("no secret is left: an output given to `after` was impossible")
            self._refuse_failures(pieces)
            found = cases(pieces, question, self.target)
            survey.budget.left -= sum(len(case.shares) for case in found) // _SHARES_A_STEP
            if self.least:
                low = max(low, min(case.low if case.is_alike else ZERO for case in found))
                high = min([high, *(case.high for case in found if case.is_possible)])
            else:
                low = max(low, *(case.low for case in found))
                high = min(high, max(case.high for case in found))
                vague = [case for case in found if case.output is None]
                if vague and not probed and not is_close(low, high):
                    worst = max(vague, key=lambda case: case.high).shares[0].piece
                    low, probed = max([low, *self._probes(worst, steps // _PROBE)]), True
            if is_close(low, high) or survey.budget.left <= 0:
                return low, high
            chosen = self._heaviest(found, low, high)
            if not chosen:
                return low, high
            kept = [piece for piece in pieces if id(piece) not in chosen]
            pieces = kept + [part for each in chosen.values() for part in survey.halved(*each)]

    def _surveyed(self, exact: bool, steps: int) -> tuple[Question | None, Survey, list[Piece]]:
        outputs = Outputs(self.query.fields if self.query else ())
        while True:
            question = self.query and Question(self.query, outputs)
            asked = [*filter(None, (question, self.on and Question(self.on, values)))]
            survey = Survey(asked, exact, steps)
            pieces = survey.pieces(self.cells)
            work = 1
            for centres in outputs.centres.values():
                work = max(work, len(centres) * (max(centres) - min(centres) + 1))
            if outputs.windows or not outputs.centres or work > steps // 4:
                return question, survey, pieces
            outputs.windows = {slot: (min(c), max(c)) for slot, c in outputs.centres.items()}

    def _refuse_failures(self, pieces: list[Piece]) -> None:
        """An exception is an outcome, but a function with no other is a mistake."""
        for place, query in ((0, self.query), (-1, self.on)):
            errors = []
            for key in (key for piece in pieces if query for key in piece.readings[place].outcomes):
                template = key.template if isinstance(key, Output | Value) else None
                template = template[0] if isinstance(key, Value) else template  # type: ignore[index]
                if not (isinstance(template, tuple) and template[0] is Raised):
                    break
                errors.append(template[1])
            else:
                if query:
                    reason = f"this raises on every secret: {errors[0].type.__name__}: "
                    raise QueryError(reason + errors[0].message, query.position)

    def _probes(self, piece: Piece, steps: int) -> Iterator[Mass]:
        """Where the outputs are too many to list, those of the corners give lower bounds."""
        assert self.query is not None
        question = Question(self.query, Outputs(self.query.fields))
        for end in (slice(1), slice(-1, None)):
            corner = Cell(tuple(side[end] for side in piece.cell.box), ONE, ONE)
            read = Survey([question], False, steps).pieces([corner])[0].readings[0]
            outputs = [each for each in read.outcomes if isinstance(each, Output)]
            for output in outputs[:1] + outputs[1:][-1:]:
                seen = Match(output.template, tuple(number[1] for number in output.numbers), True)
                answer = Question(self.query, seen)
                cells = [cell._replace(answers=(*cell.answers, answer)) for cell in self.cells]
                with suppress(_NoSecret):
                    yield replace(self, cells=cells, query=None)._refined(False, steps, ZERO, ONE)[
                        0
                    ]

    def _heaviest(self, found: list[Case], low: Mass, high: Mass) -> dict[int, tuple[Piece, int]]:
        """For each output that is still in doubt, the pieces that add most to that doubt."""
        chosen = {}
        vague = [share for case in found if case.output is None for share in case.shares]
        doubts = [
            case.shares
            for case in found
            if case.output
            and not (is_close(case.low, high) if self.least else is_close(low, case.high))
        ]
        for shares in [vague, *doubts]:
            gaps = []
            for piece, least, most in shares:
                field = piece.split
                if field is None and self.query:
                    field = piece.readings[0].split
                if (own := self.target.split(piece)) is not None:
                    field, least = own if field is None else field, ZERO
                if field is not None and most > least:
                    gaps.append(((most - least) * piece.size, piece, field))
            mean = sum(gap for gap, _, _ in gaps) / (2 * len(gaps)) if gaps else ZERO
            chosen.update({id(piece): (piece, field) for gap, piece, field in gaps if gap >= mean})
        return chosen


def conditioned(
    fields: Sequence[Field], cells: Sequence[Cell], answer: Question
) -> tuple[Cell, ...]:
    """The cells after an answer, or none if it is impossible."""
    asked = [cell._replace(answers=(*cell.answers, answer)) for cell in cells]
    pieces: list[Piece] = []
    for exact, steps in methods(fields, asked, ()):
        with suppress(OutOfSteps):
            pieces = Survey((), exact, steps).pieces(asked)
            possible = _is_possible(pieces, Survey((), False, steps // 4))
            if possible is False:
                return ()
            if possible or exact:
                break
    return tuple(piece.cell for piece in pieces)


def _is_possible(pieces: list[Piece], survey: Survey) -> bool | None:
    """Digs for one state that surely has mass. None if the steps do not settle it."""
    stack, found, unsure = list(pieces), pieces, False
    while not any(piece.low > 0 for piece in found):
        if not stack or survey.budget.left <= 0:
            return None if stack or unsure else False
        piece = stack.pop()
        unsure |= piece.split is None
        found = [] if piece.split is None else survey.halved(piece, piece.split)
        stack += found
    return True
