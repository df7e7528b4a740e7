"""Wrong mechanisms aimed at how the decorator is read: assumptions, claims and neighbours."""

import math
from dataclasses import dataclass

import dpverify as dp

MOVES = {"x": dp.within(1)}
NUMBER = dp.mechanism(private=MOVES)
ROW = {"user": int, "value": dp.reals(0, 1)}


@dataclass(frozen=True)
class Range:
    lo: float = 0.0
    hi: float = 1.0


# An assumption with a part that the prover has no rule for.


@dp.mechanism(private=MOVES, assume=lambda cuts: len(cuts) < 2 or cuts == sorted(cuts))
def wrong_for_two_sorted_cuts(x: float, cuts: list[float], epsilon: float = 1.0):
    return [dp.laplace(x, 1 / epsilon) > cut for cut in cuts]


@dp.mechanism(private=MOVES, assume=lambda version: version == "1" or version >= "2")
def wrong_for_a_later_version(x: float, version: str = "2", epsilon: float = 1.0):
    return dp.laplace(x, 1 / epsilon) if version == "1" else x


@dp.mechanism(private=MOVES, assume=lambda old, new, noisy: noisy or old == new)
def wrong_for_equal_records(x: float, old: Range, new: Range, noisy: bool, epsilon: float = 1.0):
    return dp.laplace(x, 1 / epsilon) if noisy else x


@dp.mechanism(private=MOVES, assume=lambda weights: all(w >= 0 for w in weights))
def wrong_for_heavy_weights(x: float, weights: list[float], epsilon: float = 1.0):
    return [dp.laplace(x, 1 / (epsilon * w)) for w in weights if w > 0]


@dp.mechanism(private=MOVES, assume=lambda width: 1 / width < 1)
def wrong_for_a_negative_width(x: float, width: float = 2.0, epsilon: float = 1.0):
    return dp.laplace(x, abs(width) / epsilon)


# A number with no annotation, which the code does not always need to be an integer.


@dp.mechanism(private=MOVES, assume=lambda k: k > 0)
def wrong_for_half_a_repeat(x: float, k=1, epsilon: float = 1.0):
    return [dp.laplace(x, k / epsilon) for _ in range(max(1, k))]


@dp.mechanism(private=MOVES, assume=lambda k: k > 0)
def wrong_where_no_integer_is_needed(x: float, k=1, repeat: bool = False, epsilon: float = 1.0):
    if repeat:
        return [dp.laplace(x, k / epsilon) for _ in range(k)]
    return dp.laplace(x, k / epsilon)


@dp.mechanism(private=MOVES, assume=lambda k: k > 0)
def wrong_for_a_name_used_again(x: float, k=1, epsilon: float = 1.0):
    size = k
    noisy = dp.laplace(x, size / epsilon)
    size = 2
    return [noisy] * size


# Claims.


@dp.mechanism(private=MOVES, epsilon=lambda epsilon, k: epsilon * k // k, assume=lambda k: k > 0)
def wrong_claim_that_rounds_down(x: float, k: int = 1, epsilon: float = 1.5):
    return dp.laplace(x, 1 / epsilon)


@dp.mechanism(private=MOVES, epsilon=1.0, rho=0.1)
def wrong_in_rho_alone(x: float):
    return dp.laplace(x, 1.0)


@dp.mechanism(private=MOVES, epsilon=4.4, delta=1e-5)
def wrong_laplace_beside_a_gaussian(x: float):
    return dp.gaussian(x, 1.0), dp.laplace(x, 2.0)


@dp.mechanism(private=MOVES, rho=0.5)
def wrong_sigma_chosen_by_a_draw(x: float):
    first = dp.gaussian(x, math.sqrt(2))
    return first, dp.gaussian(x, 1.0 if first > 0 else 2.0)


@dp.mechanism(private={"qs": dp.linf(1)})
def wrong_selection_in_rho(qs: list[float], rho: float = 0.5):
    return dp.select(qs, 1 / math.sqrt(8 * rho))


# Neighbours.


@dp.mechanism(private={"xs": dp.add_remove(bool, records=3), "x": dp.within(1)})
def wrong_group_beside_a_number(xs: list[bool], x: float, epsilon: float = 1.0):
    return dp.laplace(sum(xs) + x, 3 / epsilon)


@dp.mechanism(private={"xs": dp.add_remove(bool), "ys": dp.add_remove(bool)})
def wrong_two_lists_that_move_apart(xs: list[bool], ys: list[bool], epsilon: float = 1.0):
    return dp.laplace(len(xs) - len(ys), 1 / epsilon)


@dp.mechanism(private={"rows": dp.add_remove(ROW, records=2, by="user")})
def wrong_for_two_users(rows, epsilon: float = 1.0):
    seen = any(row["user"] == 1 for row in rows) + any(row["user"] == 2 for row in rows)
    return dp.laplace(seen, 1 / epsilon)


@dp.mechanism(private={"ns": dp.l2(1.5)})
def wrong_for_integers_on_a_diagonal(ns: list[int], epsilon: float = 1.0):
    return dp.discrete_laplace(ns, 1.5 / epsilon)


@dp.mechanism(private={"qs": dp.linf(1, monotone=True), "ps": dp.linf(1, monotone=True)})
def wrong_two_monotone_lists(qs: list[float], ps: list[float], epsilon: float = 1.0):
    return dp.select(qs + ps, 1 / epsilon)


@dp.mechanism(private={"xs": dp.replace((bool, bool))})
def wrong_for_both_fields_at_once(xs, epsilon: float = 1.0):
    return dp.laplace(sum(p + q for p, q in xs), 1 / epsilon)


@dp.mechanism(private={"x": dp.pairs([(0, 1), (1, 3), (3, 4)])})
def wrong_for_the_middle_pair(x, epsilon: float = 1.0):
    return dp.laplace(x, 1 / epsilon)


@dp.mechanism(private={"x": dp.local([1, 1.0, True])})
def wrong_first_of_equal_keys(x, epsilon: float = 1.0):
    table = {x: 0}
    table[1] = 1
    return table


@dp.mechanism(private={"x": dp.local(dp.reals(0, 1, nan=True))})
def wrong_nan_through_noise(x: float, epsilon: float = 1.0):
    return dp.laplace(x, 1 / epsilon) > -1e9
