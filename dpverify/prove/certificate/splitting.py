"""Splits numbers on the choices in them, so that what is left is plain algebra."""

from __future__ import annotations

from collections.abc import Iterator

from dpverify.prove.coupling import View
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.rewriting import decide, first_condition
from dpverify.prove.logic.terms import FALSE, Term
from dpverify.prove.theory import Theory

MAX_CASES = 400
LONG = 20  # a longer condition, such as a bit of a hash, is slow to test and seldom impossible


def possible_cases(
    theory: Theory, view: View, case: Term, terms: list[Term], kept: int = 0
) -> Iterator[tuple[Term, list[Term]]]:
    """Cases that cover `case` where the view applies, each with the terms as they are there.

    Choices that mention a symbol in `kept` are left as they are.
    """
    pending = [(case, terms)]
    for _ in range(MAX_CASES):
        if not pending:
            return
        case, terms = pending.pop()
        found = (first_condition(term) for term in terms)
        condition = next((x for x in found if x is not None and not x.mask & kept), None)
        if condition is None:
            yield case, terms
            continue
        for holds in (False, True):
            narrower = a.and_(case, condition if holds else a.not_(condition))
            where, is_short = a.and_(view.applies, narrower), len(condition.applications) <= LONG
            if narrower is FALSE or (is_short and theory.ask(where, view.place.time).impossible):
                continue
            pending.append((narrower, [decide(term, condition, holds) for term in terms]))
    raise a.TooLarge
