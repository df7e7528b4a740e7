"""Wrong mechanisms aimed at thresholds, selections, searches, records and norms."""

import math
from typing import NamedTuple

import dpverify as dp

COUNT = dp.mechanism(private={"n": dp.within(1, bounds=(0, None))})
BIT = dp.mechanism(private={"bit": dp.local(bool)})
ANSWERS = dp.mechanism(private={"xs": dp.linf(1)})
SPREAD = dp.mechanism(private={"xs": dp.l1(1)})
ITEM = dp.mechanism(private={"item": dp.local(lambda k: range(k))}, assume=lambda k: k >= 2)
VISIT = {"user": range(20), "seconds": dp.reals(0, 1)}


class Pair(NamedTuple):
    first: object
    second: object


class Other(NamedTuple):
    first: object
    second: object


def above_bar(count, epsilon, delta):
    """Private as far as one count goes, and only just."""
    return count > 0 and dp.laplace(count, 1 / epsilon) > 1 + math.log(0.5 / delta) / epsilon


# Runs that a proof leaves out.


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


# Selections and choices.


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


# Records and classes.


@BIT
def wrong_class_of_a_record(bit: bool, epsilon: float = 1.0):
    """The two are equal, but of different classes."""
    return Pair(0, 0) if bit else Other(0, 0)


@BIT
def wrong_list_inside_a_record(bit: bool, epsilon: float = 1.0):
    """The stored record holds the list that is changed afterwards."""
    notes = []
    kept = [Pair(notes, 0)]
    notes.append(bit)
    return kept


@BIT
def wrong_order_of_named_fields(bit: bool, epsilon: float = 1.0):
    """The fields are named in the other order."""
    return [Pair(second=0, first=bit)][0][0]


@BIT
def wrong_flag_is_an_int(bit: bool, epsilon: float = 1.0):
    """A bool is an instance of int."""
    return bit if isinstance(bit, int) else None


@BIT
def wrong_record_is_a_tuple(bit: bool, epsilon: float = 1.0):
    """A named tuple is an instance of tuple."""
    return isinstance(Pair(0, 0) if bit else [0, 0], tuple)


@dp.mechanism(private={"x": dp.local(float)})
def wrong_nan_is_a_float(x: float, epsilon: float = 1.0):
    """NaN is an instance of float."""
    return isinstance(x, float) and x != x


# Sums.


@dp.mechanism(private={"xs": dp.add_remove(dp.reals())})
def wrong_bins_that_share_an_edge(xs: list[float], k: int = 5, epsilon: float = 1.0):
    """A whole number falls in two bins."""
    return [dp.laplace(sum(i <= x <= i + 1 for x in xs), 1 / epsilon) for i in range(k)]


@dp.mechanism(private={"xs": dp.add_remove(dp.reals())}, examples=[{"edges": [0.0, 1.0] * 2}])
def wrong_bins_in_any_order(xs: list[float], edges: list[float], epsilon: float = 1.0):
    """Nothing says that the edges are sorted, so bins may overlap."""
    counts = [sum(edges[i] <= x < edges[i + 1] for x in xs) for i in range(len(edges) - 1)]
    return dp.laplace(counts, 1 / epsilon)


@SPREAD
def wrong_windows_that_overlap(xs: list[float], epsilon: float = 1.0):
    """Each entry is in two windows."""
    return [dp.laplace(xs[i] + xs[i + 1], 1 / epsilon) for i in range(len(xs) - 1)]


@dp.mechanism(private={"xs": dp.replace(range(4))})
def wrong_membership_under_replacement(xs: list[int], epsilon: float = 1.0):
    """A change can remove one value and add another."""
    return dp.laplace([int(value in xs) for value in range(4)], 1 / epsilon)


@dp.mechanism(private={"xs": dp.add_remove(lambda k: range(k + 1))})
def wrong_dict_that_lacks_the_last_key(xs: list[int], k: int = 4, epsilon: float = 1.0):
    """The value k raises KeyError."""
    counts = {key: 0 for key in range(k)}  # noqa: C420
    for x in xs:
        counts[x] += 1
    return dp.laplace(list(counts.values()), 1 / epsilon)


@dp.mechanism(private={"rows": dp.add_remove(VISIT, by="user")}, assume=lambda limit: limit >= 1)
def wrong_quota_one_too_large(rows, limit: int = 1, epsilon: float = 1.0):
    """A user gets one row more than the noise allows for."""
    used, total = [0] * 20, 0.0
    for row in rows:
        if used[row["user"]] <= limit:
            used[row["user"]] += 1
            total += row["seconds"]
    return dp.laplace(total, limit / epsilon)


@dp.mechanism(private={"points": dp.replace((dp.reals(), dp.reals()))})
def wrong_clipping_under_replacement(points, rho: float = 0.5):
    """Two vectors of norm 1 can be 2 apart."""
    total_x = total_y = 0.0
    for x, y in points:
        norm = max(1.0, math.sqrt(x * x + y * y))
        total_x, total_y = total_x + x / norm, total_y + y / norm
    return dp.gaussian([total_x, total_y], math.sqrt(1 / (2 * rho)))


@dp.mechanism(private={"points": dp.add_remove((dp.reals(), dp.reals()))})
def wrong_clipping_by_the_other_norm(points, epsilon: float = 1.0):
    """A vector of Euclidean norm 1 can have entries that add up to the root of 2."""
    total_x = total_y = 0.0
    for x, y in points:
        norm = max(1.0, math.sqrt(x * x + y * y))
        total_x, total_y = total_x + x / norm, total_y + y / norm
    return dp.laplace([total_x, total_y], 1 / epsilon)
