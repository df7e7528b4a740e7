"""Looks for a proof of a mechanism's claim. Only what the checker accepts is given back as one."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

from dpverify.api.mechanism import Mechanism
from dpverify.lang.ir import OutsideSubset, Program
from dpverify.proofs import NoProof, Proof
from dpverify.prove.certificate.checker import Rejected, checked_cost
from dpverify.prove.certificate.claims import Claim, Cost, claims_of
from dpverify.prove.certificate.curves import least_epsilon, upper_value
from dpverify.prove.logic.algebra import TooLarge
from dpverify.prove.logic.solver import OutOfTime, Solver
from dpverify.prove.logic.terms import ZERO, workspace
from dpverify.prove.model.parameters import stray_defaults
from dpverify.prove.model.problem import NoCalls, Problem, pose
from dpverify.prove.search.attempts import Attempt, Search
from dpverify.prove.search.sharing import one_run_theory
from dpverify.prove.telling.explanation import described
from dpverify.prove.telling.failures import stopped, too_costly
from dpverify.prove.telling.repair import repaired
from dpverify.prove.theory import Theory

UNROLLED = 12  # loops of a fixed length up to this are written out, if invariants fail on them
_GIVING_UP = (OutOfTime, OutsideSubset, TooLarge, RecursionError)


def prove(
    mechanism: Mechanism, program: Program, pinned: Mapping[str, Any], seconds: float
) -> Proof | NoProof:
    """A default that is outside its annotation gets a proof of its own, since calls run with it."""
    deadline = time.monotonic() + seconds
    answer = _answer(mechanism, program, pinned, deadline)
    strays = [pair for pair in stray_defaults(mechanism).items() if pair[0] not in pinned]
    for size in range(len(strays) if isinstance(answer, Proof) else 0):
        for chosen in map(dict, combinations(strays, size + 1)):
            with suppress(NoCalls):
                other = _answer(mechanism, program, {**pinned, **chosen}, deadline)
                if isinstance(other, NoProof):
                    given = " and ".join(f"{name}={value!r:.40}" for name, value in chosen.items())
                    return NoProof(other.position, f"with the default {given}, {other.reason}")
    return answer


def _answer(
    mechanism: Mechanism, program: Program, pinned: Mapping[str, Any], deadline: float
) -> Proof | NoProof:
    failures = []
    with workspace(), closing(Solver(deadline - time.monotonic())) as solver:
        for problem in _problems(mechanism, program, pinned, solver):
            try:
                answer = problem if isinstance(problem, NoProof) else _decided(problem, program)
            except _GIVING_UP as cause:
                answer = _gave_up(mechanism, cause)
            if isinstance(answer, Proof):
                return answer
            failures.append(answer)
    return max(failures, key=lambda failure: (bool(failure.repair), bool(failure.provable)))


def upper_bound(
    mechanism: Mechanism, program: Program, parameters: Mapping[str, Any], seconds: float
) -> float | None:
    """The least epsilon that we can prove at these parameters and the claim's delta."""
    bounds: list[float] = []
    with workspace(), closing(Solver(seconds)) as solver:
        for problem in _problems(mechanism, program, parameters, solver):
            if isinstance(problem, Problem):
                with suppress(Rejected, *_GIVING_UP):
                    bounds += _least_epsilon(problem)
    return min(bounds, default=None)


def _problems(
    mechanism: Mechanism, program: Program, pinned: Mapping[str, Any], solver: Solver
) -> Iterator[Problem | NoProof]:
    # A fixed length hides which costs grow with the input, and that is what steers the search.
    freed = [(mechanism.of_any_length(), 0)] if mechanism.stated_lengths() else []
    for posed, unroll in ((mechanism, 0), *freed, (mechanism, UNROLLED)):
        try:
            problem = pose(posed, program, pinned, solver, unroll)
        except _GIVING_UP as cause:
            yield _gave_up(mechanism, cause)
            continue
        if not unroll or problem.trace.unrolled:
            yield problem


def _gave_up(mechanism: Mechanism, cause: Exception) -> NoProof:
    if isinstance(cause, OutsideSubset):
        return NoProof(cause.position, cause.reason)
    if isinstance(cause, OutOfTime):
        return NoProof(mechanism.position, "the prover ran out of time; --seconds gives it more")
    return NoProof(mechanism.position, "the formulas for this function grow too large to work with")


def _checked(problem: Problem, attempt: Attempt) -> Cost:
    return checked_cost(problem.trace, problem.solver, attempt.certificate)


def _holds(problem: Problem, claim: Claim, cost: Cost) -> bool:
    return claim.is_met(Theory(problem.trace, problem.solver), cost)


def _decided(problem: Problem, program: Program) -> Proof | NoProof:
    base = one_run_theory(Theory(problem.trace, problem.solver))
    proofs = []
    for claim in claims_of(problem.epsilon, problem.delta, problem.rho):
        attempt = Search(base, claim).best()
        if not attempt.is_complete:
            return stopped(problem, attempt, attempt.failure)
        try:
            cost = _checked(problem, attempt)
        except Rejected as rejected:
            return stopped(problem, attempt, rejected.duty)
        proofs.append(described(problem, attempt, cost))
        if not _holds(problem, claim, cost):
            failure = too_costly(problem, claim, attempt, cost, proofs[-1])
            with suppress(*_GIVING_UP):
                proves = partial(_all_hold, problem, base, attempt)
                failure = replace(
                    failure, repair=repaired(problem, program, claim, attempt, proves)
                )
            return failure
    return proofs[0]


def _all_hold(problem: Problem, base: Theory, earlier: Attempt) -> bool:
    """Whether the same coupling proves every claim, now that the trace has changed."""
    for claim in claims_of(problem.epsilon, problem.delta, problem.rho):
        attempt = Search(base, claim).priced(Attempt(earlier.proposal, earlier.theory))
        try:
            if not (attempt.is_complete and _holds(problem, claim, _checked(problem, attempt))):
                return False
        except Rejected:
            return False
    return True


def _least_epsilon(problem: Problem) -> Iterator[float]:
    base = one_run_theory(Theory(problem.trace, problem.solver))
    claim = Claim(ZERO, problem.delta)
    attempt = Search(base, claim, to_the_least=True).best()
    if attempt.is_complete and claim.allows_chance(base, cost := _checked(problem, attempt)):
        pure = upper_value(cost.epsilon)
        rest = 0 if cost.rho is ZERO else least_epsilon(cost.rho, problem.delta, cost.is_normal)
        if pure is not None and rest is not None:
            bound = float(pure + rest)
            yield bound if bound >= pure + rest else math.nextafter(bound, math.inf)
