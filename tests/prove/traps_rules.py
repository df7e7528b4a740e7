"""Wrong mechanisms aimed at thresholds, selections, searches, records and norms."""

import math
from dataclasses import dataclass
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


# Thresholds, just past their limits.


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


# Selections, flips and searches, just past their limits.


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


# Records that are made, and their methods.


class Tally(NamedTuple):
    secret: bool

    def count(self, value):
        return self.secret

    def index(self, value):
        return self.secret


class Counted(NamedTuple):
    count: int


@dataclass(frozen=True)
class Marked:
    secret: bool
    shown: bool = False

    def __post_init__(self):
        object.__setattr__(self, "shown", self.secret)


@dataclass(frozen=True, kw_only=True)
class Report:
    shown: object = None
    notes: object = None


@dataclass(frozen=True, kw_only=True)
class FullReport(Report):
    pass


@BIT
def wrong_record_with_its_own_count(bit: bool, keep: bool = True, epsilon: float = 1.0):
    """This is not the `count` of tuples."""
    tally = Tally(bit) if keep else None
    return tally.count(7) if keep else 0


@BIT
def wrong_record_with_its_own_index(bit: bool, keep: bool = True, epsilon: float = 1.0):
    """This is not the `index` of tuples, which would give 0."""
    tally = Tally(bit) if keep else (bit,)
    return tally.index(bit)


@dp.mechanism(private={"tally": dp.local([Tally(False), Tally(True)])})
def wrong_input_with_its_own_count(tally, epsilon: float = 1.0):
    """Only the domain says that this is a record."""
    return tally.count(7)


@BIT
def wrong_field_that_hides_count(bit: bool, epsilon: float = 1.0):
    """The field is a number, so calling it raises."""
    return (Counted(1) if bit else (1,)).count(1)


@BIT
def wrong_field_set_after_init(bit: bool, epsilon: float = 1.0):
    """The class copies the secret into the other field."""
    return [Marked(bit)][0].shown


@BIT
def wrong_list_changed_behind_a_record(bit: bool, epsilon: float = 1.0):
    """The record is returned after its list has changed."""
    notes = []
    report = Report(notes=notes)
    notes.append(bit)
    return report


@BIT
def wrong_list_changed_through_a_record(bit: bool, epsilon: float = 1.0):
    """The field is the list itself."""
    notes = []
    same = [Report(notes=notes)][0].notes
    same.append(bit)
    return notes


@BIT
def wrong_flips_changed_under_another_name(bit: bool, epsilon: float = 1.0):
    """Both names hold the one list of flips."""
    flips = dp.flip([0.5, 0.5])
    same = flips
    same.append(bit)
    return flips


@BIT
def wrong_subclass_of_a_record(bit: bool, epsilon: float = 1.0):
    """A record is an instance of its base, and not the other way."""
    return isinstance(FullReport() if bit else Report(), FullReport)


@BIT
def wrong_default_of_a_record(bit: bool, epsilon: float = 1.0):
    """The default is None, and not False."""
    return Report(shown=False) if bit else Report()


@dp.mechanism(private={"x": dp.local([1, True])})
def wrong_int_is_not_a_flag(x, epsilon: float = 1.0):
    """The two are equal, and only one is a bool."""
    return isinstance(x, bool | None)


@BIT
def wrong_signed_flag_is_no_flag(bit: bool, epsilon: float = 1.0):
    """A sign makes an int of a bool."""
    return None if isinstance(+bit, bool) else bit


@BIT
def wrong_keys_are_no_list(bit: bool, epsilon: float = 1.0):
    """A view of a dict is not a list."""
    return None if isinstance({0: 0}.values(), list) else bit


@BIT
def wrong_default_is_an_int(bit: bool, lo: float = 0, epsilon: float = 1.0):
    """The default is not of the annotated class."""
    return bit if isinstance(lo, int) else None


# A private input has the containers that its annotation names.


@dataclass
class Person:
    age: int


@dp.mechanism(private={"xs": dp.l1(1, length=2)})
def wrong_for_a_pair(xs: tuple[float, float], epsilon: float = 1.0):
    """The input is a tuple."""
    return xs if isinstance(xs, tuple) else dp.laplace(xs, 1 / epsilon)


@dp.mechanism(private={"rows": dp.add_remove((bool, bool))})
def wrong_for_rows_that_are_lists(rows: list[list[bool]], epsilon: float = 1.0):
    """Each row is a list, so the weight of 5 is used."""
    return dp.laplace(sum(5 if isinstance(row, list) else 1 for row in rows), 1 / epsilon)


@dp.mechanism(private={"rows": dp.add_remove((bool, bool))})
def wrong_count_of_rows_that_are_lists(rows: list[list[bool]], epsilon: float = 1.0):
    """A row can equal the list."""
    return sum(row == [True, True] for row in rows)


@dp.mechanism(private={"xs": dp.pairs([([0], [1])])})
def wrong_for_listed_tuples(xs: tuple[int, ...], epsilon: float = 1.0):
    """The listed inputs are passed as tuples."""
    return xs == (0,)


@dp.mechanism(private={"people": dp.add_remove({"age": range(3)})})
def wrong_for_rows_of_a_class(people: list[Person], epsilon: float = 1.0):
    """Each row is passed as a Person."""
    return sum(isinstance(person, Person) for person in people)


@dataclass(frozen=True)
class Quiet:
    secret: int

    def shown(self):
        return 0


@dataclass(frozen=True)
class Loud(Quiet):
    def shown(self):
        return self.secret


@dp.mechanism(private={"x": dp.pairs([(Loud(0), Loud(1))])})
def wrong_for_inputs_of_a_subclass(x: Quiet, epsilon: float = 1.0):
    """The method that runs is not that of the annotated class."""
    return x.shown()
