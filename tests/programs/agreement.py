"""Compares a function with its program, on the same stream of random bits."""

import re
import warnings
from copy import deepcopy

from dpverify.api.entropy import seeded
from dpverify.lang.ir import OutsideSubset
from dpverify.lang.lower import lower
from dpverify.lang.printer import show
from tests.programs.generator import random_source
from tests.programs.interpreter import interpret
from tests.programs.sources import define

# From Python 3.12, `sum` makes up for rounding, and the IR's loop does not.
_LONG_FLOAT = re.compile(r"\d+\.\d{12,}")


def _shortened(found):
    return repr(float(f"{float(found[0]):.11e}"))


def outcome(run, arguments, seed):
    with seeded(seed):
        try:
            return _LONG_FLOAT.sub(_shortened, repr(run(deepcopy(arguments))))
        except Exception as error:
            return type(error), str(error)


def assert_agree(function, cases, seeds=3):
    program = lower(function)
    for arguments in cases:
        for seed in range(seeds):
            expected = outcome(lambda given: function(**given), arguments, seed)
            found = outcome(lambda given: interpret(program, given), arguments, seed)
            assert found == expected, f"{found} != {expected} on {arguments}\n{show(program)}"


def random_functions(seeds, source=random_source):
    """The seed and the function of each random program that is in the subset."""
    for seed in seeds:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            function = define(source(seed))
        try:
            lower(function)
        except OutsideSubset:
            continue
        yield seed, function
