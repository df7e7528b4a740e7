"""What a belief is made of: boxes of states with their masses, and the answers given so far."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from dpverify.beliefs.boxes import Box
from dpverify.beliefs.probability import Mass
from dpverify.beliefs.reading.queries import Query, View
from dpverify.beliefs.ties import Tie


@dataclass(frozen=True, eq=False)
class Question:
    query: Query
    view: View


class Cell(NamedTuple):
    """Each state of the box has a mass between the bounds, times its chance of each answer."""

    box: Box
    low: Mass
    high: Mass
    answers: tuple[Question, ...] = ()  # those whose chance differs within the box
    tie: Tie | None = None  # which of its states are meant; in a belief itself, all are
