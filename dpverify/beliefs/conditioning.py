"""What is left of a belief after an answer."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from dpverify.beliefs import limits
from dpverify.beliefs.cells import Cell, Question
from dpverify.beliefs.fields import Field
from dpverify.beliefs.reading.run import Method
from dpverify.beliefs.survey import OutOfSteps, Piece, Survey, methods
from dpverify.beliefs.ties import Uncountable


def conditioned(
    fields: Sequence[Field], cells: Sequence[Cell], answer: Question
) -> tuple[Cell, ...]:
    """Nothing if the answer is impossible. A cell that no cut decides keeps it for later."""
    asked = [cell._replace(answers=(*cell.answers, answer)) for cell in cells]
    kept = tuple(asked)
    for method, steps in methods(fields, asked, ()):
        if method is Method.TIES:
            continue
        with suppress(OutOfSteps):
            pieces = Survey((), method, steps).pieces(asked)
            kept, possible = tuple(piece.cell for piece in pieces), _is_possible(pieces)
            if possible is False:
                return ()
            if possible or method is Method.EXACT:
                break
    return kept


def _is_possible(pieces: list[Piece]) -> bool | None:
    """Digs for one state that surely has mass. None if the steps do not settle it."""
    survey = Survey((), Method.TIES, limits.BOX_STEPS // 8)
    stack, found, unsure = list(pieces), pieces, False
    while not any(piece.low > 0 for piece in found):
        if not stack or survey.budget.left <= 0:
            return None if stack or unsure else False
        piece = stack.pop()
        unsure |= piece.split is None
        try:
            found = [] if piece.split is None else survey.halved(piece, piece.split)
        except Uncountable:
            return None
        stack += sorted(found, key=lambda each: each.high * each.size)
    return True
