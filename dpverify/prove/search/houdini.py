"""Keeps the largest set of guesses that prove each other (Flanagan and Leino, 2001)."""

from __future__ import annotations

from collections.abc import Iterable

from dpverify.prove.certificate.checker import induction
from dpverify.prove.coupling import Invariant
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import FALSE, TRUE
from dpverify.prove.theory import Theory


def strengthened(theory: Theory, guesses: Iterable[Invariant]) -> Theory:
    """The theory with those guesses added that are inductive."""
    known = set(theory.invariants)
    alive = [
        guess
        for guess in dict.fromkeys(guesses)
        if guess not in known and theory.resolve(guess.formula) not in (TRUE, FALSE)
    ]
    while alive:
        hoped = theory.given([*theory.invariants, *alive])
        if not (false := _refuted(hoped, alive)):
            return hoped
        alive = [guess for guess in alive if guess not in false]
    return theory


def _refuted(theory: Theory, guesses: list[Invariant]) -> set[Invariant]:
    """Some guesses that fail, if any does."""
    for stage in (0, 1):
        for loop, anywhere in dict.fromkeys((x.loop, x.anywhere) for x in guesses):
            own = [x for x in guesses if (x.loop, x.anywhere) == (loop, anywhere)]
            duties = [induction(theory, loop, x.formula, anywhere)[stage] for x in own]
            premise, _, now = duties[0]
            goals = [goal for _, goal, _ in duties]
            answer = theory.ask(a.and_(premise, a.not_(a.and_(*goals))), now, quick=True)
            if not answer.impossible:
                model = answer.model
                false = {
                    x for x, goal in zip(own, goals, strict=True) if model and not model.holds(goal)
                }
                return false or set(own)
    return set()
