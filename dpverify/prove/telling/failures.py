"""Says where an attempt stopped, and why."""

from __future__ import annotations

from dpverify.position import Position
from dpverify.proofs import Lead, NoProof, Proof
from dpverify.prove.certificate.checker import Duty
from dpverify.prove.certificate.claims import Claim, Cost
from dpverify.prove.coupling import alike, twin
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import ZERO, Op
from dpverify.prove.model.ancestry import has_length
from dpverify.prove.model.problem import Problem
from dpverify.prove.search.attempts import Attempt
from dpverify.prove.telling.explanation import line_costs
from dpverify.prove.telling.leads import lead
from dpverify.prove.theory import Theory


def stopped(problem: Problem, attempt: Attempt, duty: Duty | None) -> NoProof:
    """For an attempt that bounds nothing: either a duty fails or a charge has no bound."""
    theory = attempt.theory
    if duty is not None:
        leads = tuple(lead(problem, theory, a.not_(duty.formula), with_inputs=True))
        position, reason = (duty.position, duty.failure) if duty.position else _leak(theory, duty)
        return NoProof(position or problem.mechanism.position, reason, leads=leads)
    charge = attempt.unbounded[0]
    reason = "the prover finds no bound on how far the values that this noise hides can move"
    far = a.lt(a.times(charge.scale, 64), a.absolute(charge.amount))
    if charge.is_one_sided and not theory.proves(
        a.implies(charge.is_due, a.le(ZERO, charge.amount))
    ):
        reason, far = "this noise can only hide a move in one direction", a.lt(charge.amount, ZERO)
    leads = tuple(lead(problem, theory, a.and_(charge.is_due, far), with_inputs=True))
    return NoProof(charge.place.position, reason, leads=leads)


def _leak(theory: Theory, duty: Duty) -> tuple[Position | None, str]:
    """The first test of noise that the runs disagree on, or else the way out that they take."""
    trace = theory.trace
    for seen in trace.observations:
        if seen.excess is not None and not theory.proves(alike(seen.term)):
            reason = "this test can go the other way on a neighbour, and no noise pays for that"
            return seen.place.position, reason
    model = theory.ask(a.not_(duty.formula)).model
    for guard, position in trace.endings if model else ():
        assert model is not None
        taken = [model.holds(theory.resolve(x)) for x in (guard, twin(guard))]
        if any(taken):
            parted = "whether the run ends here depends on private data, and no noise hides that"
            return position, duty.failure if all(taken) else parted
    return None, duty.failure


def too_costly(
    problem: Problem, claim: Claim, attempt: Attempt, cost: Cost, bound: Proof
) -> NoProof:
    costs = line_costs(attempt)
    growing = [position for position, spent in costs.items() if has_length(spent)]
    varying = [
        at
        for at, spent in costs.items()
        if a.mul(spent, a.inverse(claim.limit)).op is not Op.NUMBER
    ]
    position = [problem.mechanism.position, *costs, *varying, *growing][-1]
    if growing:
        reason = "the cost of this noise grows with the length of the input"
    elif cost.rho is not ZERO and not claim.is_rho and claim.delta is ZERO:
        reason = "Gaussian noise needs a claim with a delta or a rho"
    elif cost.rho is not ZERO and not claim.is_rho:
        reason = "the prover cannot show that this much noise is enough at every epsilon and delta"
    else:
        reason = "the cost that can be proved is above the claim"
    spent = cost.as_rho if claim.is_rho else cost.epsilon
    leads: list[Lead] = []
    if spent is not None and not has_length(spent):
        for margin in (2, 1):
            over = a.lt(a.times(claim.limit, margin), spent)
            leads += lead(problem, attempt.theory, over, with_inputs=False)
    return NoProof(position, reason, bound, leads=tuple(leads))
