"""The checker is given forged certificates, as a faulty search might hand it."""

from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction

import pytest

from dpverify.api.decorator import mechanism_of
from dpverify.lang.lower import lower
from dpverify.mechanisms import noisy_max, randomized_response, sparse_vector
from dpverify.prove.certificate.accounts import Account, charges
from dpverify.prove.certificate.checker import Certificate, Rejected, checked_cost
from dpverify.prove.certificate.claims import claims_of
from dpverify.prove.coupling import Coupling, Invariant, move
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.solver import Solver
from dpverify.prove.logic.terms import FALSE, ONE, ZERO, number, workspace
from dpverify.prove.model.problem import pose
from dpverify.prove.search.attempts import Search
from dpverify.prove.search.sharing import one_run_theory
from dpverify.prove.theory import Theory
from tests.prove import cautions, textbook_statistics
from tests.prove.asking import AMPLE


@contextmanager
def found(function):
    """The trace, the search's certificate, and a function that checks one."""
    mechanism = mechanism_of(function)
    with workspace():
        problem = pose(mechanism, lower(mechanism.function), {}, Solver(AMPLE), 0)
        base = one_run_theory(Theory(problem.trace, problem.solver))
        [claim] = claims_of(problem.epsilon, problem.delta, problem.rho)
        certificate = Search(base, claim).best().certificate
        yield problem.trace, certificate, lambda x: checked_cost(problem.trace, problem.solver, x)


def with_shift(certificate, draw, shift):
    coupling = certificate.coupling
    return replace(certificate, coupling=replace(coupling, shifts={**coupling.shifts, draw: shift}))


def smaller_bound(trace, certificate):
    bounds = {x: a.times(bound, Fraction(9, 10)) for x, bound in certificate.bounds.items()}
    return replace(certificate, bounds=bounds)


def missing_account(trace, certificate):
    return replace(certificate, bounds=dict(list(certificate.bounds.items())[1:]))


def false_invariant(trace, certificate):
    [loop] = trace.loops
    forged = Invariant(loop, FALSE, tuple(loop.states))
    return replace(certificate, invariants=(*certificate.invariants, forged))


def invariant_that_only_starts(trace, certificate):
    [loop] = trace.loops
    forged = Invariant(loop, a.le(loop.index, ZERO), tuple(loop.states))
    return replace(certificate, invariants=(*certificate.invariants, forged))


def free_shifts(trace, certificate):
    shifts = {draw: move(draw.centre) for draw in trace.draws}
    return Certificate(replace(certificate.coupling, shifts=shifts), (), {})


def shift_by_its_own_draw(trace, certificate):
    return with_shift(certificate, trace.draws[0], trace.draws[0].term)


def shift_by_a_later_draw(trace, certificate):
    return with_shift(certificate, trace.draws[0], trace.draws[-1](ZERO))


def additive_draws_shared(trace, certificate):
    shared = certificate.coupling.shared | set(trace.draws)
    return Certificate(Coupling({}, shared), (), {})


@pytest.mark.parametrize("function", [sparse_vector.sparse_vector, noisy_max.noisy_min])
@pytest.mark.parametrize(
    "forge",
    [
        smaller_bound,
        missing_account,
        false_invariant,
        invariant_that_only_starts,
        free_shifts,
        shift_by_its_own_draw,
        shift_by_a_later_draw,
        additive_draws_shared,
    ],
)
def test_a_forged_certificate_is_rejected(function, forge):
    with found(function) as (trace, certificate, check):
        assert check(certificate).epsilon is not ZERO
        with pytest.raises(Rejected):
            check(forge(trace, certificate))


def test_a_ratio_that_is_too_small_is_rejected():
    with found(randomized_response.two_coin_survey) as (_, certificate, check):
        [view] = certificate.coupling.views
        smaller = replace(view, ratios=tuple((case, number(2)) for case, _ in view.ratios))
        with pytest.raises(Rejected, match="odds"):
            check(Certificate(replace(certificate.coupling, views=(smaller,)), (), {}))


def test_a_shift_on_an_observation_that_differs_is_not_one_to_one():
    with found(cautions.wrong_released_bar) as (trace, certificate, check):
        [seen] = [x for x in trace.observations if x.excess is not None]
        forged = with_shift(certificate, trace.draws[1], a.indicator(a.eq(seen.term, ONE)))
        with pytest.raises(Rejected):
            check(forged)


def test_runs_are_only_left_out_at_a_place_that_the_inputs_pick():
    with found(textbook_statistics.stability_histogram) as (_, certificate, check):
        [tail] = certificate.coupling.tails
        assert check(certificate).delta is not ZERO
        for place in tail.draw.variables[0], a.floor(tail.draw(ZERO)):
            coupling = replace(certificate.coupling, tails=(replace(tail, iterations=(place,)),))
            with pytest.raises(Rejected, match="tail"):
                check(replace(certificate, coupling=coupling))
        with pytest.raises(Rejected):
            check(replace(certificate, coupling=replace(certificate.coupling, tails=())))


def test_gaussian_noise_may_not_look_ahead():
    with found(cautions.wrong_gaussian_noisy_max) as (trace, certificate, check):
        [draw], [winner] = trace.draws, trace.observations
        wins = a.eq(draw.variables[0], winner.term)
        coupling = with_shift(certificate, draw, a.ite(wins, ONE, move(draw.centre))).coupling
        [charge] = charges(coupling)
        size = a.ite(wins, number(2), ZERO)
        account = Account({charge: (size, size)}, 2, ONE, draw.scale)
        [(loop, total)] = account.sums.items()
        spent = a.le(total.term, a.ite(a.lt(winner.term, loop.index), number(4), ZERO))
        forged = Certificate(coupling, (Invariant(loop, spent, (total,)),), {account: number(4)})
        with pytest.raises(Rejected, match="looks ahead"):
            check(forged)
