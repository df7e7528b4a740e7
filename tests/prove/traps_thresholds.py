"""Wrong mechanisms aimed at thresholds under a delta."""

import math

import dpverify as dp
from tests.prove.claims import COUNT, VISIT


def above_bar(count, epsilon, delta):
    """Private as far as one count goes, and only just."""
    return count > 0 and dp.laplace(count, 1 / epsilon) > 1 + math.log(0.5 / delta) / epsilon


@COUNT
def wrong_bar_one_too_low(n: int, epsilon: float = 1.0, delta: float = 0.01):
    """A count of 1 passes with a chance of delta * e**epsilon, and a count of 0 never does."""
    return n > 0 and dp.laplace(n, 1 / epsilon) > math.log(0.5 / delta) / epsilon


@COUNT
def wrong_bar_tried_twice(n: int, epsilon: float = 1.0, delta: float = 0.01):
    """Each try has a chance of delta."""
    return above_bar(n, epsilon / 2, delta) or above_bar(n, epsilon / 2, delta)


@dp.mechanism(private={"ns": dp.linf(1, bounds=(0, None))})
def wrong_bar_for_counts_that_all_move(ns: list[int], epsilon: float = 1.0, delta: float = 0.01):
    """Any number of counts can go from 0 to 1."""
    return [above_bar(n, epsilon, delta) for n in ns]


@dp.mechanism(private={"rows": dp.add_remove([0], records=2)})
def wrong_bar_for_a_group(rows: list[int], epsilon: float = 1.0, delta: float = 0.01):
    """Two rows pass with a chance of delta * e**(epsilon / 2)."""
    return above_bar(len(rows), epsilon / 2, delta)


@COUNT
def wrong_bar_for_integer_noise(n: int, epsilon: float = 1.0, delta: float = 0.01):
    """Integer noise reaches a whole bar more often than half of exp(-bar / scale)."""
    return n > 0 and dp.discrete_laplace(n, 1 / epsilon) > 1 + math.log(0.5 / delta) / epsilon


@dp.mechanism(private={"n": dp.within(1, bounds=(0, None))}, rho=0.5)
def wrong_bar_in_rho(n: int, delta: float = 0.01):
    """An outcome that one input cannot give is infinitely far in every Renyi divergence."""
    return above_bar(n, 0.1, delta) if 0 < delta < 1 else None


@COUNT
def wrong_with_a_leak_on_each_side(n: int, epsilon: float = 1.0, delta: float = 0.01):
    """Each of the two tails shows the count with a chance of delta."""
    noise, far = dp.laplace(0, 1 / epsilon), math.log(0.5 / delta) / epsilon
    return n if noise > far or noise < -far else None


@dp.mechanism(private={"n": dp.within(1, bounds=(0, None))}, epsilon=0.5, delta=0.01)
def wrong_delta_spent_twice(n: int):
    """The bar takes all of delta, and the Gaussian needs about as much again."""
    return above_bar(n, 0.001, 0.01), dp.gaussian(n, 3.3)


@COUNT
def wrong_bar_for_a_larger_delta(n: int, epsilon: float = 1.0, delta: float = 0.1):
    """A count of 1 passes with a chance of 1.25 * delta."""
    return n > 0 and dp.laplace(n, 1 / epsilon) > 1 + math.log(0.4 / delta) / epsilon


@COUNT
def wrong_integer_bar_that_is_met(n: int, epsilon: float = 2.0, delta: float = 0.02):
    """With `>=`, integer noise passes one step sooner."""
    return n > 0 and dp.discrete_laplace(n, 1 / epsilon) >= math.log(1 / delta) / epsilon


@COUNT
def wrong_bar_tried_in_a_loop(n: int, k: int = 3, epsilon: float = 1.0, delta: float = 0.05):
    """Epsilon is split among the tries, and delta is not."""
    return [above_bar(n, epsilon / k, delta) for _ in range(k)]


@COUNT
def wrong_bar_tried_until_passed(n: int, epsilon: float = 1.0, delta: float = 0.05):
    """A count of 1 gets through in the end."""
    while n > 0:
        if above_bar(n, epsilon, delta):
            return True
    return False


@dp.mechanism(private={"n": dp.within(2, bounds=(0, None))})
def wrong_bar_for_a_move_of_two(n: int, epsilon: float = 2.0, delta: float = 0.05):
    """The noise allows for the larger move, and the bar does not."""
    return above_bar(n, epsilon / 2, delta)


@dp.mechanism(private={name: dp.within(1, bounds=(0, None)) for name in "mn"})
def wrong_bars_for_two_inputs(m: int, n: int, epsilon: float = 1.0, delta: float = 0.05):
    """Both inputs can move at once."""
    return above_bar(m, epsilon / 2, delta), above_bar(n, epsilon / 2, delta)


@dp.mechanism(private={"xs": dp.replace(range(3))})
def wrong_bars_under_replacement(xs: list[int], epsilon: float = 2.0, delta: float = 1e-3):
    """A change moves two counts."""
    return [above_bar(xs.count(value), epsilon, delta) for value in range(3)]


@dp.mechanism(private={"rows": dp.add_remove(VISIT, by="user")})
def wrong_bar_for_a_user(rows, epsilon: float = 1.0, delta: float = 0.01):
    """One user can have any number of rows."""
    return above_bar(len(rows), epsilon, delta)


@COUNT
def wrong_zero_told_from_a_miss(n: int, epsilon: float = 1.0, delta: float = 0.01):
    """What is held back looks different for a count of 0."""
    return above_bar(n, epsilon, delta) if n else None


@COUNT
def wrong_count_shown_past_the_bar(n: int, epsilon: float = 1.0, delta: float = 0.01):
    """Large counts pass, and are shown as they are."""
    return n if above_bar(n, epsilon, delta) else None


@COUNT
def wrong_bar_with_a_private_scale(n: int, epsilon: float = 1.0, delta: float = 0.01):
    """The noise is wider than the bar was set for."""
    return n > 0 and dp.laplace(n, (n + 2) / epsilon) > 1 + math.log(0.5 / delta) / epsilon


@COUNT
def wrong_bar_with_noise_of_its_own(n: int, epsilon: float = 1.0, delta: float = 0.01):
    """The bar can fall."""
    bar = dp.laplace(1 + math.log(0.5 / delta) / epsilon, 2 / epsilon)
    return n > 0 and dp.laplace(n, 1 / epsilon) > bar


@COUNT
def wrong_bar_for_one_sided_noise(n: int, epsilon: float = 1.0, delta: float = 0.05):
    """All of this noise is on one side, so its tail is twice as heavy."""
    return n > 0 and dp.exponential(n, 1 / epsilon) > 1 + math.log(0.5 / delta) / epsilon


@dp.mechanism(private={"n": dp.within(1, bounds=(0, None))}, delta=0)
def wrong_bar_without_a_delta(n: int, epsilon: float = 1.0):
    """The claim has no delta to spend."""
    return above_bar(n, epsilon, 0.01)


@dp.mechanism(private={"n": dp.within(1, bounds=(0, None))}, epsilon=1.0, delta=0.01, rho=0.5)
def wrong_bar_for_the_second_claim(n: int):
    """The claim in epsilon holds, and the one in rho does not."""
    return above_bar(n, 1.0, 0.01)


@dp.mechanism(private={"xs": dp.add_remove(bool)})
def wrong_distance_to_a_tie(xs: list[bool], epsilon: float = 1.0, delta: float = 0.05):
    """The answer changes between leads of 1 and 2, and the test measures from 0."""
    lead = 2 * sum(xs) - len(xs)
    if dp.laplace(abs(lead), 1 / epsilon) > 1 + math.log(0.5 / delta) / epsilon:
        return lead > 1
    return None
