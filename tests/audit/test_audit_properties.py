"""On random programs, the engines hold each other to account."""

import math
import os
from contextlib import suppress

import numpy as np

import dpverify as dp
from dpverify.api.decorator import mechanism_of
from dpverify.compute.chance import CannotCompute
from dpverify.compute.model import Model
from dpverify.events.layout import layout_of
from dpverify.lang.ir import OutsideSubset
from dpverify.lang.lower import lower
from dpverify.outcomes import Box, Slot
from dpverify.prove.prover import upper_bound
from dpverify.sample.blackbox import BlackBox
from dpverify.search.candidates.cases import Candidates
from dpverify.search.certify import probability_lower, probability_upper
from dpverify.search.computed.audit import computed_audit
from dpverify.search.computed.witness import event_of
from tests.audit.random_mechanisms import random_mechanism
from tests.programs.generator import random_arguments, random_source
from tests.programs.sources import define

SCALE = int(os.environ.get("DPVERIFY_TEST_SCALE", "1"))  # multiplies the number of programs
DOUBT = 1e-8


def boxes_near(block, rng):
    """Around the block's first outcome. Their ends lie off the values that rounding could move."""
    numbers = [float(np.ravel(column)[0]) for column in block.columns]
    slots = [slot for _, slot in layout_of(block.template).slots.values()]
    for _ in range(3 * all(map(math.isfinite, numbers))):
        ranges = []
        for slot, number in zip(slots, numbers, strict=True):
            below, above = (rng.choice([math.inf, 0.1 + rng.exponential()]) for _ in range(2))
            ranges.append((number - below, number + above) if slot is Slot.FLOAT else (number,) * 2)
        yield Box(block.template, tuple(ranges))


def random_chances_compared(function, arguments, runs, seed, source):
    """Asserts that computed bounds meet those from real runs. Counts events that were in doubt."""
    mechanism, rng = mechanism_of(function), np.random.default_rng(seed)
    model, sampler = Model(lower(mechanism.function)), BlackBox(mechanism)
    compared, blocks = 0, None
    for box in boxes_near(sampler.sample(arguments, 1, rng)[0], rng):
        with suppress(CannotCompute):
            chance = model.chance(arguments, [box], 0.01, 5000)
            blocks = blocks or sampler.sample(arguments, runs, rng)
            count = event_of([box]).count(blocks)
            assert math.exp(chance.low) <= probability_upper(count, runs, DOUBT), (source, box)
            assert math.exp(chance.high) >= probability_lower(count, runs, DOUBT), (source, box)
            compared += 0 < count < runs
    return compared


def test_computed_chances_of_random_mechanisms_agree_with_real_runs():
    compared = 0
    for seed in range(40 * SCALE):
        function, source = random_mechanism(seed)
        xs = np.random.default_rng(seed).choice([-1.0, 0.0, 0.5, 2.0], 3).tolist()
        compared += random_chances_compared(function, {"xs": xs}, 2000, seed, source)
    assert compared >= 70 * SCALE


def test_computed_chances_of_random_programs_agree_with_real_runs():
    mark = dp.mechanism(private={"t": dp.within(1)}, epsilon=1.0)
    compared = 0
    for seed in range(300 * SCALE):
        if "dp." in (source := random_source(seed)):
            with suppress(OutsideSubset):
                function, arguments = mark(define(source)), random_arguments(seed)
                compared += random_chances_compared(function, arguments, 300, seed, source)
    assert compared >= 30 * SCALE


def test_no_lower_bound_exceeds_a_proved_upper_bound():
    shares = []
    for seed in range(24 * SCALE):
        function, source = random_mechanism(seed)
        mechanism = mechanism_of(function)
        program = lower(mechanism.function)
        if upper := upper_bound(mechanism, program, {}, 20):
            # With no ceiling, the search does not stop at the upper bound.
            found = computed_audit(Candidates(mechanism, program, {}), program, 0.4, seed, None)
            shares.append(found.witness.epsilon_lower / upper if found.witness else 0)
            assert shares[-1] <= 1, source
    assert sum(share > 0.9 for share in shares) >= 6 * SCALE
