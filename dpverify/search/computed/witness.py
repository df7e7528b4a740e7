"""Turns a case and an event into a witness, by rigorous bounds. The rest only makes proposals."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from dpverify.api.mechanism import Mechanism
from dpverify.compute.chance import CannotCompute, Chance
from dpverify.compute.model import Model
from dpverify.events.layout import layout_of
from dpverify.events.nodes import AnyOf, Event, box_event
from dpverify.outcomes import Block, Box, Slot
from dpverify.sample.arguments import arguments_for
from dpverify.sample.blackbox import BlackBox
from dpverify.sample.limits import NoOutcome, time_limit
from dpverify.sample.runner import Case
from dpverify.search.certify import losses
from dpverify.witness import Witness

_RUNS = 200  # of the real function on each input
_FEWEST_RUNS = 20
_RUN_SECONDS = 0.05  # for the runs on one input, unless they are fewer than that
_PATIENCE = 5.0  # seconds, for a real function that may never return
_SURPRISE = 25.0  # a count that the model gives less than exp(-25) is a disagreement
_ROUNDING = 1e-9  # the real function rounds, and the model does not


class Disagreement(Exception):
    """The real function does not behave as its model does."""

    @property
    def note(self) -> str:
        return f"computed probabilities were set aside: {self}"


def computed_witness(
    mechanism: Mechanism, model: Model, case: Case, boxes: Sequence[Box], tolerance: float
) -> Witness:
    """The loss certified for this event. Ask `refutes` if it breaks the claim.

    Raises CannotCompute. It is not to be reported before `ensure_agreement` has passed it.
    """
    likelier, rarer = chances_of(mechanism, model, case, boxes, tolerance)
    claim = mechanism.claim_at(case.parameters)
    epsilon, rho, order = losses(claim, *plain_bounds(likelier, rarer))
    event = event_of(boxes)
    return Witness(
        "algorithm",
        case.inputs,
        case.parameters,
        claim,
        event.text(),
        "computed",
        (likelier.value, rarer.value),
        epsilon_lower=epsilon,
        rho_lower=rho,
        order=order,
        definition=event,
    )


def chances_of(
    mechanism: Mechanism, model: Model, case: Case, boxes: Sequence[Box], tolerance: float
) -> tuple[Chance, Chance]:
    if not case.is_covered_by(mechanism):
        raise ValueError("the claim does not cover this case")
    first, second = (arguments_for(mechanism, inputs, case.parameters) for inputs in case.inputs)
    return model.chance(first, boxes, tolerance), model.chance(second, boxes, tolerance)


def plain_bounds(likelier: Chance, rarer: Chance) -> tuple[float, float]:
    """The least that the first can be, and the most that the second can. Underflow is no zero."""
    least, most = math.exp(likelier.low), math.exp(rarer.high)
    tiny = sys.float_info.min
    return least * (least >= tiny), max(most, tiny) if rarer.high > -math.inf else 0.0


def event_of(boxes: Sequence[Box]) -> Event:
    events = tuple(map(box_event, boxes))
    return events[0] if len(events) == 1 else AnyOf(events)


def ensure_agreement(
    mechanism: Mechanism, model: Model, case: Case, boxes: Sequence[Box], seed: int
) -> None:
    """Raises Disagreement unless a short run of the real function fits the model on both inputs.

    The witness's event may be too rare to be seen, so events around real outcomes are tried too.
    """
    rng = np.random.default_rng(seed)
    for inputs in case.inputs:
        arguments = arguments_for(mechanism, inputs, case.parameters)
        try:
            with time_limit(time.monotonic() + _PATIENCE):
                pilot, blocks = _real_runs(mechanism, arguments, rng)
        except NoOutcome as error:
            raise Disagreement(f"the real function {error}") from None
        runs = sum(block.count for block in blocks)
        for event in (boxes, *([box] for box in _boxes_around(pilot))):
            with suppress(CannotCompute):
                chance = model.chance(arguments, event, 0.1, 20_000)
                count = event_of(event).count(blocks)
                was_seen = event is not boxes
                if _is_surprising(count, runs, chance) or (was_seen and chance.high == -math.inf):
                    raise Disagreement(
                        f"{event_of(event).text()} has a computed chance of {chance.value:.3g}, "
                        f"and came up in {count + was_seen} of {runs + was_seen} real runs"
                    )


def _real_runs(
    mechanism: Mechanism, arguments: dict[str, Any], rng: np.random.Generator
) -> tuple[Block, list[Block]]:
    """One run to choose events by, and then others to count them in."""
    box, started = BlackBox(mechanism), time.process_time()
    pilot = box.sample(arguments, 1, rng)[0]
    blocks = box.sample(arguments, _FEWEST_RUNS, rng)
    each = (time.process_time() - started) / _FEWEST_RUNS
    more = min(_RUNS, int(_RUN_SECONDS / max(each, 1e-6))) - _FEWEST_RUNS
    return pilot, blocks + (box.sample(arguments, more, rng) if more > 0 else [])


def _boxes_around(block: Block) -> Iterator[Box]:
    """Outcomes like the block's first, with any floats; and with the first float no higher."""
    numbers = [float(np.ravel(column)[0]) for column in block.columns]
    if not all(map(math.isfinite, numbers)):
        return
    slots = [slot for _, slot in layout_of(block.template).slots.values()]
    ranges = [
        (-math.inf, math.inf) if slot is Slot.FLOAT else (number, number)
        for slot, number in zip(slots, numbers, strict=True)
    ]
    yield Box(block.template, tuple(ranges))
    if Slot.FLOAT in slots:
        place = slots.index(Slot.FLOAT)
        ranges[place] = -math.inf, numbers[place] + _ROUNDING * (1 + abs(numbers[place]))
        yield Box(block.template, tuple(ranges))


def _is_surprising(count: int, runs: int, chance: Chance) -> bool:
    """By Chernoff's bound, against the probability in the interval that is nearest the count."""
    share = count / runs
    if math.exp(chance.low) <= share <= math.exp(chance.high):
        return False
    too_many = share > math.exp(chance.high)
    inside = chance.high if too_many else chance.low
    outside = chance.complement().low if too_many else chance.complement().high
    terms = ((count, inside), (runs - count, outside))
    return sum(n * (math.log(n / runs) - log) for n, log in terms if n) > _SURPRISE
