"""Wrong mechanisms aimed at selections, choices and flips."""

import math

import dpverify as dp
from tests.prove.claims import ANSWERS, BIT, ITEM


@ANSWERS
def wrong_selection_with_a_private_mask(xs: list[float], epsilon: float = 1.0):
    """A negative answer is never selected while another is not negative."""
    return dp.select([-math.inf if x < 0 else 0.0 for x in xs], 2 / epsilon)


@BIT
def wrong_selection_with_a_private_infinity(bit: bool, epsilon: float = 1.0):
    """The first is always selected for one input, and never for the other."""
    return dp.select([math.inf if bit else -math.inf, 0.0], 1 / epsilon)


@ITEM
def wrong_selection_of_a_prefix(item: int, k: int = 8, epsilon: float = 1.0):
    """The weights' sum depends on the item, so the loss is above the gap in the scores."""
    return dp.select([1.0 if (i == 0) == (item == 0) else 0.0 for i in range(k)], 1 / epsilon)


@ITEM
def wrong_lie_among_all(item: int, k: int = 4, epsilon: float = 1.0):
    """The filter drops nothing, so the truth is told more often than was meant."""
    if dp.flip(math.exp(epsilon) / (math.exp(epsilon) + k - 1)):
        return item
    return dp.choice([other for other in range(k) if other != item + k])


@ITEM
def wrong_lie_that_skips_the_next(item: int, k: int = 4, epsilon: float = 1.0):
    """One value is never reported for this item."""
    return item if dp.flip(1 / k) else dp.choice([i for i in range(k) if i != item + 1])


@ANSWERS
def wrong_weights_at_full_epsilon(xs: list[float], epsilon: float = 1.0):
    """Dividing by the sum does not save the factor of 2."""
    weights = [math.exp(epsilon * x) for x in xs]
    total = sum(weights)
    return dp.choice(range(len(xs)), [weight / total for weight in weights])


@dp.mechanism(private={"x": dp.within(1)})
def wrong_weights_with_a_private_sign(x: float, k: int = 2, epsilon: float = 1.0):
    """The common factor changes no chance, but the call raises where it is not positive."""
    return dp.choice(range(k), [x * math.exp(i) for i in range(k)])


@ANSWERS
def wrong_second_of_a_sort(xs: list[float], epsilon: float = 1.0):
    """The first two places are named for the price of one."""
    noisy = dp.laplace(xs, 2 / epsilon)
    order = sorted(range(len(xs)), key=lambda i: noisy[i], reverse=True)
    return order[0], order[1]


@ITEM
def wrong_flips_of_a_prefix(item: int, k: int = 8, epsilon: float = 1.0):
    """Two items can differ in every bit."""
    p = 1 / (1 + math.exp(epsilon / 2))
    return dp.flip([p if i < item else 1 - p for i in range(k)])


@ITEM
def wrong_flips_in_place_that_skip_one(item: int, k: int = 4, epsilon: float = 1.0):
    """The first bit is never flipped."""
    bits = [i == item for i in range(k)]
    for i in range(1, k):
        if dp.flip(1 / (1 + math.exp(epsilon / 2))):
            bits[i] = not bits[i]
    return bits


@ITEM
def wrong_selection_a_little_too_sharp(item: int, k: int = 4, epsilon: float = 1.0):
    """The loss is 1.25 * epsilon."""
    return dp.select([1.25 if i == item else 0.0 for i in range(k)], 1 / epsilon)


@ITEM
def wrong_selection_with_one_candidate_short(item: int, k: int = 2, epsilon: float = 1.0):
    """The number of candidates shows whether the item is 0."""
    return dp.select([1.0 if i == item else 0.0 for i in range(k - (item == 0))], 1 / epsilon)


@BIT
def wrong_selection_with_a_private_nan(bit: bool, epsilon: float = 1.0):
    """NaN is never selected beside a number."""
    return dp.select([math.nan if bit else 0.0, 0.0], 1 / epsilon)


@BIT
def wrong_selection_behind_a_public_mask(bit: bool, epsilon: float = 1.0):
    """The masked candidate does not dilute the other two."""
    return dp.select([-math.inf, 2.0 * bit, 0.0], 1 / epsilon)


@ITEM
def wrong_weights_that_are_squared(item: int, k: int = 4, epsilon: float = 1.0):
    """The odds are e**(2 * epsilon)."""
    weights = [math.exp(epsilon) if i == item else 1.0 for i in range(k)]
    return dp.choice(range(k), [weight * weight for weight in weights])


@ITEM
def wrong_flips_of_one_hot_at_full_epsilon(item: int, k: int = 4, epsilon: float = 1.0):
    """Two bits differ."""
    p = 1 / (1 + math.exp(epsilon))
    return dp.flip([1 - p if i == item else p for i in range(k)])


@ITEM
def wrong_flips_with_a_chance_above_one(item: int, k: int = 4, epsilon: float = 1.0):
    """The call raises for one item."""
    dp.flip([2.0 if i == item + k - 1 else 0.5 for i in range(k)])


@BIT
def wrong_memo_that_is_not_kept(bit: bool, k: int = 3, epsilon: float = 1.0):
    """The first round is drawn afresh for each report, so reports add up."""
    p = 1 / (1 + math.exp(epsilon))
    kept = [bit != dp.flip(p) for _ in range(k)]
    return [dp.flip(0.9 if x else 0.1) for x in kept]


@ITEM
def wrong_length_of_all_but_one(item: int, k: int = 4, epsilon: float = 1.0):
    """For item 0 the gap is before the start, and nothing is left out."""
    return len([i for i in range(k) if i != item - 1])


@ITEM
def wrong_last_of_all_but_one(item: int, k: int = 4, epsilon: float = 1.0):
    """The last entry is another if the gap is at the end."""
    return [i for i in range(k) if i != item][-1]
