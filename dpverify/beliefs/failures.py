"""An exception is an outcome like any other, but a function with no other is a mistake."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from dpverify.beliefs import limits
from dpverify.beliefs.boxes import corners
from dpverify.beliefs.cells import Cell, Question
from dpverify.beliefs.errors import QueryError
from dpverify.beliefs.probability import ONE
from dpverify.beliefs.reading.outputs import Output
from dpverify.beliefs.reading.queries import Raised
from dpverify.beliefs.reading.run import ANY, Method
from dpverify.beliefs.reading.values import Value
from dpverify.beliefs.survey import Piece, Survey


def refuse_failures(questions: Sequence[Question], pieces: Sequence[Piece]) -> None:
    for place, question in enumerate(questions if pieces else ()):
        where, error = "every secret", _only_error(pieces, place)
        if all(set(piece.readings[place].outcomes) == {ANY} for piece in pieces):
            # A type error says nothing on a whole box, since a stand-in may be its cause.
            cells = [Cell(box, ONE, ONE) for box in corners(pieces[0].cell.box)]
            found = _only_error(Survey([question], Method.BOXES, limits.FEW).pieces(cells), 0)
            if found and issubclass(found.type, TypeError | AttributeError):
                where, error = "the first secret and the last", found
        if error:
            reason = f"this raises on {where}: {error.type.__name__}: {error.message}"
            raise QueryError(reason, question.query.position)


def _only_error(pieces: Iterable[Piece], place: int) -> Raised | None:
    """One of the exceptions, if every outcome is one."""
    error = None
    for piece in pieces:
        for outcome in piece.readings[place].outcomes:
            template: Any = outcome.template if isinstance(outcome, Output | Value) else None
            template = template[0] if isinstance(outcome, Value) else template
            if not (isinstance(template, tuple) and template[0] is Raised):
                return None
            error = template[1]
    return error
