"""Certifies a saved witness again, on today's code and fresh samples."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dpverify.api.mechanism import Mechanism
from dpverify.api.neighbours import Pairs
from dpverify.compute.chance import CannotCompute
from dpverify.compute.model import Model, disjoint
from dpverify.errors import MechanismError
from dpverify.events.json_form import from_json
from dpverify.events.layout import layout_of
from dpverify.events.nodes import AllOf, AnyOf, Between, Event, Matches
from dpverify.evidence.files import Saved
from dpverify.floats.timing import TimingPass
from dpverify.lang.ir import Program
from dpverify.outcomes import Box, Slot
from dpverify.results import plain
from dpverify.running.pinning import pinned_for
from dpverify.sample.limits import NoOutcome
from dpverify.sample.runner import Case, Runner
from dpverify.search.certify import Certifier, losses, refutes
from dpverify.search.computed.witness import (
    Disagreement,
    computed_witness,
    ensure_agreement,
    event_of,
)
from dpverify.search.trials import tally
from dpverify.settings import Settings
from dpverify.witness import Witness

LEAST_RUNS, MOST_RUNS = 1000, 10**10
GROWTH = (1, 2, 4, 8)  # times the saved runs
_WHOLE = {False: (-math.inf, math.inf), True: (0, 1)}  # the range of a number, and of a bool


def _case_of(mechanism: Mechanism, saved: Saved) -> Case | None:
    """The saved inputs and parameters, or None if today's claim does not speak of them."""
    declared = [mechanism.defaults(), *mechanism.examples]
    known = {
        name: _original(value, (values[name] for values in declared if name in values))
        for name, value in saved.parameters.items()
    }
    parameters = {**mechanism.defaults(), **pinned_for(mechanism, known)}
    if parameters.keys() != mechanism.public.keys():
        return None
    if any(inputs.keys() != mechanism.private.keys() for inputs in saved.inputs):
        return None
    first, second = (
        {name: _original(value, _listed(mechanism, name)) for name, value in inputs.items()}
        for inputs in saved.inputs
    )
    case = Case((first, second), parameters)
    return case if case.is_covered_by(mechanism) else None


def certify_again(
    mechanism: Mechanism, program: Program | None, saved: Saved, settings: Settings
) -> Witness | None:
    """The loss that the saved event certifies now; None if the claim no longer covers the case."""
    try:
        event, case = from_json(saved.event_json), _case_of(mechanism, saved)
    except (ValueError, TypeError, LookupError) as error:
        raise MechanismError(f"{saved.path} is damaged: {error}") from None
    if case is None or any(
        plain(case.parameters[k]) != plain(v) for k, v in settings.pinned.items()
    ):
        return None
    if not {"floating-point": mechanism.floating_point, "timing": mechanism.timing}.get(
        saved.kind, True
    ):
        return None
    if program and saved.method == "computed" and (boxes := _boxes(event)):
        with suppress(CannotCompute, Disagreement):
            return _computed(mechanism, Model(program), case, boxes, settings.seed)
    if saved.runs > MOST_RUNS:
        raise MechanismError("the event can no longer be computed, and is too rare to sample")
    try:
        if saved.kind == "timing":
            return TimingPass(mechanism, program, settings).again(case, event, saved.runs)
        return _sampled(mechanism, program, saved, case, event, settings)
    except NoOutcome as reason:
        raise MechanismError(f"on the saved inputs it {reason}") from None


def _computed(
    mechanism: Mechanism, model: Model, case: Case, boxes: list[Box], seed: int
) -> Witness:
    witness = computed_witness(mechanism, model, case, boxes, 0.01)
    if not refutes(witness) and _seems_to_refute(witness):
        witness = computed_witness(mechanism, model, case, boxes, 1e-4)
    ensure_agreement(mechanism, model, case, boxes, seed)
    return witness


def _boxes(event: Event) -> list[Box]:
    """The disjoint boxes that `event_of` made the event from, or none."""
    boxes = []
    for part in event.events if isinstance(event, AnyOf) else (event,):
        shape, *limits = part.events if isinstance(part, AllOf) and part.events else (part,)
        if not isinstance(shape, Matches):
            return []
        between = {b.term.text(): (b.low, b.high) for b in limits if isinstance(b, Between)}
        slots = zip(layout_of(shape.template).slots.items(), shape.numbers, strict=True)
        ranges = [
            (number, number) if number is not None else between.get(path, _WHOLE[slot is Slot.BOOL])
            for (path, (_, slot)), number in slots
        ]
        boxes.append(Box(shape.template, tuple((float(a), float(b)) for a, b in ranges)))
    return boxes if boxes and event_of(boxes) == event and disjoint(boxes) else []


def _sampled(
    mechanism: Mechanism,
    program: Program | None,
    saved: Saved,
    case: Case,
    event: Event,
    settings: Settings,
) -> Witness:
    deadline = time.monotonic() + settings.seconds
    runner = Runner(mechanism, program if saved.kind == "algorithm" else None)
    rng = np.random.default_rng([settings.seed, *b"replay"])
    certifier = Certifier(mechanism, settings.alpha, partial(tally, runner, rng, deadline))
    runs = max(saved.runs, LEAST_RUNS if saved.method == "computed" else 1)
    sizes = [runs * factor for factor in GROWTH]
    for witness in certifier.looks(case, event, sizes, saved.kind, last=True):
        if refutes(witness) or not _seems_to_refute(witness):
            break
    return witness


def _seems_to_refute(witness: Witness) -> bool:
    """Whether the frequencies, taken as exact, would break the claim."""
    epsilon, rho, _ = losses(witness.claim, *witness.probabilities, witness.kind)
    return refutes(replace(witness, epsilon_lower=epsilon, rho_lower=rho))


def _original(value: Any, candidates: Iterable[Any]) -> Any:
    """The declared object that a saved value stands for, if there is one."""
    return next((item for item in candidates if repr(plain(item)) == repr(value)), value)


def _listed(mechanism: Mechanism, name: str) -> list[Any]:
    relation = mechanism.private[name]
    if isinstance(relation, Pairs) and isinstance(relation.source, list | tuple):
        return [value for pair in relation.source for value in pair]
    domain = getattr(relation, "domain", None)
    return domain if isinstance(domain, list) else []
