"""Scales with which a mechanism that costs too much would meet its claim."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice

from dpverify.lang import ir
from dpverify.lang.traversal import statements
from dpverify.position import Position
from dpverify.proofs import Repair
from dpverify.prove.certificate.claims import Claim
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.fractions import quotient, reduced
from dpverify.prove.logic.terms import ZERO, Op, Term, subterms
from dpverify.prove.model.ancestry import has_length, is_parametric
from dpverify.prove.model.problem import Problem
from dpverify.prove.model.trace import Draw
from dpverify.prove.search.attempts import Attempt
from dpverify.prove.telling.explanation import line_costs
from dpverify.prove.telling.formulas import formula

MAX_TRIES = 3


def repaired(
    problem: Problem,
    program: ir.Program,
    claim: Claim,
    attempt: Attempt,
    proves: Callable[[], bool],
) -> Repair | None:
    """`proves` checks the claim anew, on the trace with its scales changed."""
    for factors in list(islice(_factors(claim, attempt), MAX_TRIES)):
        draws = [draw for draw in problem.trace.draws if draw.place.position in factors]
        texts = {
            (x.place.position, _text(problem, program, x, factors[x.place.position])) for x in draws
        }
        written = tuple(sorted((at, text) for at, text in texts if text))
        if len(written) == len(texts) == len(factors):
            with _rescaled(draws, factors):
                if proves():
                    return Repair(written)
    return None


def _factors(claim: Claim, attempt: Attempt) -> Iterator[dict[Position, Term]]:
    """By how much to widen the noise: on one line, the latest first, or else on all."""
    costs, cost = line_costs(attempt), attempt.cost
    if (cost.epsilon if claim.is_rho else cost.rho) is not ZERO:
        return
    total = a.add(cost.epsilon, cost.rho)
    options = [([at], costs[at], a.sub(claim.limit, a.sub(total, costs[at]))) for at in costs]
    for positions, spent, left in [*options[::-1], (list(costs), total, claim.limit)]:
        factor = reduced(quotient(spent, left))
        factor = a.sqrt(factor) if claim.is_rho else factor
        usable = is_parametric(factor) and not has_length(factor)
        if usable and attempt.theory.proves(a.and_(a.lt(ZERO, left), a.lt(ZERO, factor))):
            yield dict.fromkeys(positions, factor)


@contextmanager
def _rescaled(draws: list[Draw], factors: Mapping[Position, Term]) -> Iterator[None]:
    scales = [draw.scale for draw in draws]
    for draw in draws:
        draw.scale = a.mul(draw.scale, factors[draw.place.position])
    try:
        yield
    finally:
        for draw, scale in zip(draws, scales, strict=True):
            draw.scale = scale


def _text(problem: Problem, program: ir.Program, draw: Draw, factor: Term) -> str | None:
    """The new scale, in names that mean on its line what they mean in the signature."""
    if draw.scale is ZERO:
        return None
    lines, first = inspect.getsourcelines(problem.mechanism.function.__code__)
    at = draw.place.position
    is_own = at.file == program.position.file and first <= at.line < first + len(lines)
    assigned = {
        statement.target.partition("#")[0]
        for statement in statements(program.body)
        if isinstance(statement, ir.Assign | ir.Draw) and statement.position.file == at.file
        if first <= statement.position.line < first + len(lines)
    }

    def is_plain(term: Term) -> bool:
        if not is_parametric(term):
            return False
        words = set(re.findall(r"\w+", formula(term)))
        in_python = not any(x.op in (Op.EXP, Op.LOG, Op.FLOOR) for x in subterms([term]))
        return in_python and (not term.mask or (is_own and not words & assigned))

    if is_own and is_plain(scale := reduced(a.mul(draw.scale, factor))):
        return formula(scale)
    if is_plain(factor):
        text = formula(factor)
        return f"({draw.sources[1]}) * " + (f"({text})" if factor.op is Op.SUM else text)
    return None
