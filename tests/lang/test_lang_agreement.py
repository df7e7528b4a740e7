"""Given the same draws, a function and its program have the same outcome."""

import pytest

from dpverify.api.decorator import mechanism_of
from dpverify.lang.lower import lower
from scripts.bench_lanes import gallery
from tests.programs.agreement import assert_agree, outcome, random_functions
from tests.programs.generator import random_arguments
from tests.programs.interpreter import interpret
from tests.programs.sharing import sharing_source
from tests.programs.sources import define

GALLERY = gallery()


@pytest.mark.parametrize("first", range(0, 800, 200))
def test_random_programs(first):
    accepted = list(random_functions(range(first, first + 200)))
    assert len(accepted) > 120
    for seed, function in accepted:
        assert_agree(function, [random_arguments(3 * seed + n) for n in range(3)], seeds=2)


def test_random_programs_that_share_lists():
    accepted = list(random_functions(range(600), sharing_source))
    assert 300 < len(accepted) < 570
    for _, function in accepted:
        assert_agree(function, [{}])


@pytest.mark.parametrize("name", GALLERY)
def test_gallery(name):
    function, arguments = GALLERY[name]
    declared = mechanism_of(function)
    assert_agree(declared.function, [arguments])
    refused = [arguments | {limit.parameter: -1} for limit in declared.limits]
    assert_agree(function, [arguments, *refused])
    for formula in filter(callable, (declared.assume, declared.epsilon, declared.rho)):
        assert_agree(formula, [{name: arguments[name] for name in lower(formula).parameters}])


def test_the_comparison_sees_a_difference():
    function = define("def f(x): return dp.laplace(x, 1)")
    other = lower(define("def f(x): return dp.laplace(x, 1.001)"))
    expected = outcome(lambda given: function(**given), {"x": 0}, 0)
    assert outcome(lambda given: interpret(other, given), {"x": 0}, 0) != expected
