"""Halves the pieces that keep the two bounds apart, until they meet or the steps run out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from dpverify.beliefs import limits
from dpverify.beliefs.boxes import corners
from dpverify.beliefs.cells import Cell, Question
from dpverify.beliefs.failures import refuse_failures
from dpverify.beliefs.fields import Field
from dpverify.beliefs.guesses import Target
from dpverify.beliefs.probability import ONE, ZERO, Chance, Mass, rational
from dpverify.beliefs.reading.matching import Match
from dpverify.beliefs.reading.outputs import Output, Outputs
from dpverify.beliefs.reading.queries import Query
from dpverify.beliefs.reading.run import Method
from dpverify.beliefs.reading.values import values
from dpverify.beliefs.survey import OutOfSteps, Piece, Survey, methods
from dpverify.beliefs.tally import Case, cases
from dpverify.beliefs.ties import Uncountable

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
        low, high, is_repeat = ZERO, ONE, False
        for method, steps in methods(self.fields, self.cells, filter(None, (self.query, self.on))):
            if method is Method.BOXES and is_repeat:
                continue
            with suppress(OutOfSteps, Uncountable):
                survey, pieces = self._surveyed(method, steps)
                low, high = self._refined(survey, pieces, low, high)
                if method is Method.EXACT or is_close(low, high):
                    break
                is_repeat = not survey.has_parted
        return low, high

    def _refined(self, survey: Survey, pieces: list[Piece], low: Mass, high: Mass) -> Chance:
        refuse_failures(survey.questions, pieces)
        probed = False
        while True:
            if not pieces:
                raise _NoSecret("no secret is left: an output given to `after` was impossible")
            found = cases(pieces, self.query is not None, self.target)
            survey.budget.left -= sum(len(case.shares) for case in found) // _SHARES_A_STEP
            if self.least:
                low = max(low, min(case.low if case.is_alike else ZERO for case in found))
                high = min([high, *(c.high for c in found if c.is_possible and c.is_alike)])
            else:
                low = max(low, *(case.low for case in found))
                high = min(high, max(case.high for case in found))
                vague = [case for case in found if case.output is None]
                if vague and not probed and not is_close(low, high):
                    worst = max(vague, key=lambda case: case.high).shares[0].piece
                    low, probed = max([low, *self._probes(worst)]), True
            chosen = {} if is_close(low, high) else self._heaviest(found, low, high)
            if not chosen or survey.budget.left <= 0:
                return low, high
            before, pieces = pieces, []
            for piece in before:
                parts = survey.halved(*chosen[id(piece)]) if id(piece) in chosen else None
                # Parts that the steps did not reach are vague, which is worse than the whole.
                pieces += [piece] if parts is None or survey.budget.left <= 0 else parts

    def _surveyed(self, method: Method, steps: int) -> tuple[Survey, list[Piece]]:
        """Goes over the cells again if noise turns out to need windows."""
        outputs = Outputs()
        views = (self.query, outputs), (self.on, values)
        while True:
            survey = Survey(
                [Question(query, view) for query, view in views if query], method, steps
            )
            pieces = survey.pieces(self.cells)
            wanted = outputs.wanted
            if outputs.windows or not wanted:
                return survey, pieces
            sizes = [(b - a + 1) * min(count, b - a + 1) for a, b, count in wanted.values()]
            if sum(sizes) > 2 * steps or max(b - a for a, b, _ in wanted.values()) > limits.SMALL:
                if method is Method.EXACT:
                    raise OutOfSteps
                return survey, pieces
            outputs.windows = {slot: (a, b) for slot, (a, b, _) in wanted.items()}

    def _probes(self, piece: Piece) -> Iterator[Mass]:
        """Where the outputs are too many to list, those of the corners give lower bounds."""
        assert self.query is not None
        steps = limits.BOX_STEPS // _PROBE
        for box in corners(piece.cell.box):
            corner = replace(self, cells=[Cell(box, ONE, ONE)], on=None)
            read = corner._surveyed(Method.BOXES, steps)[1][0].readings[0]
            outputs = [x for x in read.outcomes if isinstance(x, Output) and not x.beyond]
            for output in outputs[:1] + outputs[1:][-1:]:
                seen = Match(output.template, tuple(number[1] for number in output.numbers), True)
                answer = Question(self.query, seen)
                cells = [cell._replace(answers=(*cell.answers, answer)) for cell in self.cells]
                with suppress(_NoSecret, Uncountable):
                    after = replace(self, cells=cells, query=None)
                    yield after._refined(*after._surveyed(Method.TIES, steps), ZERO, ONE)[0]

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
