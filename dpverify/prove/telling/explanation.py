"""A checked certificate, as a ledger and in words."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from dpverify.api.neighbours import AddRemove, Local, Moves, Pairs, Replace, Within
from dpverify.position import Position
from dpverify.proofs import LedgerEntry, Proof
from dpverify.prove.certificate.claims import Cost
from dpverify.prove.certificate.tails import chance_of
from dpverify.prove.coupling import View
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.terms import ONE, ZERO, Term, symbols_in
from dpverify.prove.model.problem import Problem
from dpverify.prove.model.trace import Draw, Twin
from dpverify.prove.search.attempts import Attempt
from dpverify.prove.search.costs import Bounded
from dpverify.prove.telling.formulas import formula

MAX_FORMULA = 100
MAX_INVARIANTS = 4  # of a loop
_OTHERS = "any other keeps its noise, for free"
_MOVES = {
    "bar": "this noisy value moves by {}, so that a miss stays a miss",
    "above": "a value above the bar moves with the bar, and pays; " + _OTHERS,
    "below": "a value below the bar moves with the bar, and pays; " + _OTHERS,
    "winner": "the winner moves by {}, so that it still wins, and pays; " + _OTHERS,
    "chosen": "each chosen value moves by {}, so that it keeps its rank, and pays; " + _OTHERS,
}


def described(problem: Problem, attempt: Attempt, cost: Cost) -> Proof:
    is_rho = cost.epsilon is ZERO and cost.rho is not ZERO
    total = formula(cost.rho if is_rho else cost.epsilon)
    if not is_rho and cost.rho is not ZERO:
        total += f" + gaussian(rho={formula(cost.rho)})"
    ledger = tuple(LedgerEntry(at, formula(x)) for at, x in sorted(line_costs(attempt).items()))
    sentences = dict.fromkeys(_sentences(attempt, {x.position: x.cost for x in ledger}))
    explanation = tuple(sorted(sentences, key=lambda sentence: sentence[0]))
    measure = "rho" if is_rho else "epsilon"
    return Proof(total, measure, ledger, tuple(_trusted(problem)), explanation)


def _spent(attempt: Attempt, each: Bounded) -> Term:
    power = each.account.power
    steps = a.power(a.maximum(attempt.theory.trace.steps, ZERO), power)
    return a.times(a.mul(each.cost, steps), Fraction(1, power))


def line_costs(attempt: Attempt) -> dict[Position, Term]:
    """The most that each line can cost. Lines that exclude each other add up to more than all."""
    costs: dict[Position, Term] = {}
    for each in attempt.lines:
        position = next(iter(each.account.sizes)).place.position
        costs[position] = a.add(costs.get(position, ZERO), _spent(attempt, each))
    return costs


def _sentences(attempt: Attempt, costs: dict[Position, str]) -> Iterator[tuple[Position, str]]:
    certificate = attempt.certificate
    paid = [charge.source for account in certificate.bounds for charge in account.sizes]
    for source in dict.fromkeys([*certificate.coupling.shifts, *paid]):
        at = source.place.position
        price = f"at most {costs[at]} in all" if source in paid and at in costs else "nothing"
        yield at, f"{_move(attempt, source)}. That costs {price}."
    for each in attempt.accounts:
        positions = sorted({charge.place.position for charge in each.account.sizes})
        if len(positions) > 1:
            lines = " and ".join(str(position.line) for position in positions)
            yield (
                positions[-1],
                f"Together, lines {lines} cost at most {formula(_spent(attempt, each))}.",
            )
    for tail in certificate.coupling.tails:
        far = (
            f"{'above' if tail.side > 0 else 'below'} {formula(a.times(tail.distance, tail.side))}"
        )
        left_out = f"Where the inputs differ, runs with noise {far} are left out"
        yield (
            tail.draw.place.position,
            f"{left_out}. That costs {formula(chance_of(tail))} in delta.",
        )
    yield from _invariants(attempt)
    if (steps := attempt.theory.trace.steps) is not ONE and paid:
        at = paid[0].place.position
        yield at, f"The proof is for one record; group privacy extends it to {formula(steps)}."


def _move(attempt: Attempt, source: Draw | View) -> str:
    if isinstance(source, View):
        odds = " or ".join(dict.fromkeys(formula(ratio) for _, ratio in source.ratios))
        return f"Each result of this draw is at most {odds} times likelier than on the neighbour"
    if source not in attempt.proposal.shifts:
        return "On the neighbour the same candidate is selected"
    kind, distance = attempt.proposal.words.get(source, ("", ZERO))
    said = _MOVES[kind].format(formula(distance)) if kind else "the noisy value stays the same"
    return f"On the neighbour {said}"


def _invariants(attempt: Attempt) -> Iterator[tuple[Position, str]]:
    """Those that relate the runs or bound the cost. A prime marks the neighbour's value."""
    said: dict[Position, list[str]] = {}
    for invariant in attempt.theory.invariants:
        symbols = set(symbols_in(invariant.formula.mask))
        if any(isinstance(x, Twin) and x.original in symbols for x in symbols):
            said.setdefault(invariant.loop.entry.position, []).append(formula(invariant.formula))
    for each in attempt.accounts:
        unit = each.account.worth(ONE)
        for invariant in each.invariants[:1]:
            text = formula(invariant.formula) + f" (in units of {formula(unit)})" * (
                unit is not ONE
            )
            said.setdefault(invariant.loop.entry.position, []).insert(0, text)
    for position, texts in said.items():
        short = [text for text in dict.fromkeys(texts) if len(text) <= MAX_FORMULA]
        if short:
            yield position, f"Before each step i: {'; '.join(short[:MAX_INVARIANTS])}."


def _trusted(problem: Problem) -> Iterator[str]:
    for name, relation in problem.mechanism.private.items():
        match relation:
            case AddRemove() | Replace():
                yield f"every record of {name} is in the declared domain"
            case Local():
                yield f"{name} is in the declared domain"
            case Within(bounds=bounds) | Moves(bounds=bounds) if bounds is not None:
                yield f"{name} is within the declared bounds"
            case Pairs():
                yield f"only the listed pairs of {name} are neighbours"
    for name, value in problem.pinned.items():
        yield f"{name} is pinned to {value!r:.60}"
