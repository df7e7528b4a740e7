"""A mechanism and its claim, in the prover's terms."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dpverify.api.mechanism import Mechanism
from dpverify.errors import MechanismError
from dpverify.lang.ir import OutsideSubset, Program
from dpverify.prove.logic import algebra as a
from dpverify.prove.logic.solver import Solver
from dpverify.prove.logic.terms import ONE, TRUE, ZERO, Term
from dpverify.prove.model.inputs import Inputs
from dpverify.prove.model.parameters import Declarations
from dpverify.prove.model.run import Environment, Run
from dpverify.prove.model.shapes import as_annotated, check_shapes
from dpverify.prove.model.statements import call
from dpverify.prove.model.trace import Trace
from dpverify.prove.model.values import holds_range


class NoCalls(MechanismError):
    """No values of the public parameters are allowed."""


@dataclass(frozen=True)
class Problem:
    mechanism: Mechanism
    solver: Solver
    trace: Trace
    arguments: Environment
    pinned: Mapping[str, Any]
    texts: Mapping[str | bytes, int]  # the code of each string in the program
    epsilon: Term | None
    delta: Term
    rho: Term | None


def pose(
    mechanism: Mechanism, program: Program, pinned: Mapping[str, Any], solver: Solver, unroll: int
) -> Problem:
    """Raises OutsideSubset if the mechanism cannot be described."""
    run = Run(solver, mechanism.position, unroll)
    declared = Declarations(run, mechanism, program, pinned)
    if not run.possible(TRUE):
        problem = "no values of the public parameters satisfy assume="
        raise NoCalls(problem + " and --set" * bool(pinned), mechanism.position)
    epsilon, delta, rho = (
        None if formula is None else declared.figure(formula)
        for formula in (mechanism.epsilon, mechanism.delta, mechanism.rho)
    )
    arguments = dict(declared.values)
    steps = ZERO if len(mechanism.private) == 1 else ONE
    for name, relation in mechanism.private.items():
        inputs = Inputs(declared, mechanism.parameters[name])
        arguments[name] = as_annotated(mechanism, name, inputs.value(relation))
        steps = a.ite(run.settle(a.le(steps, inputs.records)), inputs.records, steps)
    check_shapes(mechanism, arguments)
    run.trace.steps = steps
    run.trace.outcome = call(run, program, arguments)
    if holds_range(run.trace.outcome):
        reason = "a range in the outcome shows its ends, which the prover does not follow"
        raise OutsideSubset(mechanism.position, reason)
    delta = ZERO if delta is None else delta
    return Problem(
        mechanism, solver, run.trace, arguments, declared.pinned, run.codes, epsilon, delta, rho
    )
