"""Runs the searches in this process, on a function marked with `dp.mechanism`."""

from dpverify.api.decorator import mechanism_of
from dpverify.lang.lower import lower
from dpverify.sample.runner import Case
from dpverify.search.computed.hunt import computed_search
from dpverify.search.run import sampled_search, search
from dpverify.settings import Settings

AMPLE = 60.0  # seconds; a search that succeeds stops long before


def searched(function, engine=search, **settings):
    mechanism = mechanism_of(function)
    program = None if mechanism.batch else lower(mechanism.function)
    result = engine(mechanism, program, Settings(**{"seconds": AMPLE, **settings}))
    if witness := result.witness:
        assert Case(witness.inputs, witness.parameters).is_covered_by(mechanism)
    return result


def computed(function, **settings):
    return searched(function, computed_search, **settings)


def sampled(function, **settings):
    return searched(function, sampled_search, **settings)


def black_box(function, **settings):
    return search(mechanism_of(function), None, Settings(**{"seconds": AMPLE, **settings}))
