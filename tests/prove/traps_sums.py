"""Wrong mechanisms aimed at sums, searches, quotas, norms and logarithms."""

import math

import dpverify as dp
from tests.prove.claims import BIT, SPREAD, VISIT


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


@dp.mechanism(private={"xs": dp.add_remove(range(3))})
def wrong_place_of_a_value(xs: list[int], epsilon: float = 1.0):
    """Without its first copy, a value can be found any distance further on."""
    return dp.laplace(xs.index(0) if 0 in xs else 0, 1 / epsilon)


@dp.mechanism(private={"rows": dp.add_remove(VISIT, by="user")})
def wrong_distinct_values_of_a_user(rows, epsilon: float = 1.0):
    """One user can bring both values."""
    seen = [row["seconds"] for row in rows]
    return dp.laplace([int(0.0 in seen), int(1.0 in seen)], 1 / epsilon)


@dp.mechanism(private={"xs": dp.add_remove(range(4))})
def wrong_membership_in_a_filtered_list(xs: list[int], epsilon: float = 1.0):
    """The filter keeps the value that is sought."""
    return 1 in [x for x in xs if x != 0]


@dp.mechanism(private={"xs": dp.linf(1, length=3)})
def wrong_list_that_holds_its_old_self(xs: list[float], epsilon: float = 1.0):
    """The inner list is whole, and not just the entry at its own place."""
    marks = [0.0 for _ in xs] + [0.0] * 9
    marks[1] = xs[0]
    nested = [*marks]
    nested[0] = marks
    return nested[0]


@dp.mechanism(private={"rows": dp.add_remove(VISIT, by="user")}, assume=lambda limit: limit >= 1)
def wrong_quota_checked_after_the_sum(rows, limit: int = 1, epsilon: float = 1.0):
    """The row that passes the quota has been added already."""
    used, total = [0] * 20, 0.0
    for row in rows:
        if used[row["user"]] < 0:
            continue
        total += row["seconds"]
        used[row["user"]] += 1
        if used[row["user"]] > limit:
            used[row["user"]] = -1
    return dp.laplace(total, limit / epsilon)


@dp.mechanism(private={"rows": dp.add_remove(VISIT, by="user")}, assume=lambda limit: limit >= 1)
def wrong_quota_that_a_neighbour_resets(rows, limit: int = 1, epsilon: float = 1.0):
    """Each row gives the user before it a new quota."""
    used, total = [0] * 20, 0.0
    for row in rows:
        used[row["user"] - 1] = 0
        if used[row["user"]] < limit:
            used[row["user"]] += 1
            total += row["seconds"]
    return dp.laplace(total, limit / epsilon)


@dp.mechanism(private={"points": dp.add_remove((dp.reals(), dp.reals()))})
def wrong_norm_that_leaves_an_entry_out(points, rho: float = 0.5):
    """The second entry is not bounded."""
    total_x = total_y = 0.0
    for x, y in points:
        norm = max(1.0, math.sqrt(x * x))
        total_x, total_y = total_x + x / norm, total_y + y / norm
    return dp.gaussian([total_x, total_y], math.sqrt(1 / (2 * rho)))


@dp.mechanism(private={"x": dp.within(1, bounds=(1, None))})
def wrong_logarithm_to_base_two(x: float, epsilon: float = 1.0):
    """It moves by 1, where the natural one moves by log(2)."""
    return dp.laplace(math.log2(x), math.log(2) / epsilon)


@BIT
def wrong_log1p_at_its_pole(bit: bool, epsilon: float = 1.0):
    """At -1 it raises."""
    math.log1p(-1.0 if bit else 0.0)


@BIT
def wrong_expm1_as_the_odds(bit: bool, epsilon: float = 1.0):
    """The odds are e**epsilon + 1."""
    return bit != dp.flip(1 / (math.expm1(epsilon) + 3))
