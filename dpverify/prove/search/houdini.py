"""Keeps the largest set of guesses that prove each other (Flanagan and Leino, 2001)."""

from __future__ import annotations

from collections.abc import Iterable

from dpverify.prove.certificate.checker import induction
from dpverify.prove.coupling import Invariant
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import FALSE, TRUE
from dpverify.prove.model.trace import Loop
from dpverify.prove.theory import Theory

BATCH = 40  # guesses to a question; the solver gives up on hundreds


def strengthened(theory: Theory, guesses: Iterable[Invariant], careful: bool = False) -> Theory:
    """The theory with those guesses added that are inductive. Only `careful` multiplies out."""
    known = set(theory.invariants)
    alive = [
        guess
        for guess in dict.fromkeys(guesses)
        if guess not in known and theory.resolve(guess.formula) not in (TRUE, FALSE)
    ]
    while alive:
        hoped = theory.given([*theory.invariants, *alive])
        if not (false := _refuted(hoped, alive, careful)):
            return hoped
        alive = [guess for guess in alive if guess not in false]
    return theory


def _refuted(theory: Theory, guesses: list[Invariant], careful: bool) -> set[Invariant]:
    """Some guesses that fail, if any does."""
    groups: dict[tuple[Loop, bool], list[Invariant]] = {}
    for guess in guesses:
        groups.setdefault((guess.loop, guess.anywhere), []).append(guess)
    batches = [own[n : n + BATCH] for own in groups.values() for n in range(0, len(own), BATCH)]
    for stage in (0, 1):
        if false := {x for batch in batches for x in _failing(theory, batch, stage, careful)}:
            return false
    return set()


def _failing(theory: Theory, own: list[Invariant], stage: int, careful: bool) -> list[Invariant]:
    duties = [induction(theory, x.loop, x.formula, x.anywhere)[stage] for x in own]
    premise, _, now = duties[0]
    goals = [goal for _, goal, _ in duties]
    answer = theory.ask(a.and_(premise, a.not_(a.and_(*goals))), now, quick=not careful)
    if answer.impossible:
        return []
    model = answer.model
    return [x for x, goal in zip(own, goals, strict=True) if model and not model.holds(goal)] or own
