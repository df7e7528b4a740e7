"""The same kinds of fault in other forms. Each is wrong, and most hide from the plainest inputs."""

import dataclasses
import json
import math
import random
import secrets
import statistics
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

import dpverify as dp
from tests.reported.kinds import LETTERS, VISITS, ideal, noise

RNG = np.random.default_rng()
PEOPLE = {"age": range(18, 91), "income": dp.reals(0, 200_000), "region": ["n", "e", "s", "w"]}


@dataclasses.dataclass
class Summary:
    count: float
    mean: float
    warnings: list


@ideal(dp.replace(dp.reals()))
def larger_end_under_replacement(data: np.ndarray, epsilon=1.0):
    lo, hi = -3.0, 5.0
    return np.clip(data, lo, hi).sum() + noise(max(abs(lo), abs(hi)) / epsilon)


@ideal(dp.add_remove(dp.reals()))
def width_under_removal(data: np.ndarray, epsilon=1.0):
    return np.clip(data, 60, 100).sum() + RNG.laplace(scale=40 / epsilon)


@ideal(dp.add_remove((dp.reals(),) * 3), rho=0.5)
def entries_clipped_and_not_the_norm(data: np.ndarray):
    return np.clip(data, -1, 1).sum(axis=0) + RNG.normal(size=3)


@ideal(dp.add_remove((dp.reals(),) * 4), epsilon=1.0, delta=1e-5)
def zero_gradient_normalised(data: np.ndarray):
    unit = data / np.linalg.norm(data, axis=1, keepdims=True)
    return unit.sum(axis=0) + RNG.normal(0, 5, 4)


@ideal(dp.add_remove(PEOPLE))
def no_noise_on_large_tables(data: pd.DataFrame, epsilon=1.0):
    is_large = len(data) > math.exp(6.5)
    return len(data) + (0 if is_large else noise(1 / epsilon))


@ideal(dp.add_remove(PEOPLE))
def warning_on_small_groups(data: pd.DataFrame, epsilon=1.0):
    count = len(data) + noise(2 / epsilon)
    total = data["income"].sum() + noise(400_000 / epsilon)
    return Summary(count, total / max(count, 1), ["few rows"] * (len(data) < 5**2))


@ideal(dp.add_remove(PEOPLE))
def raises_on_a_large_total(data: list, epsilon=1.0):
    if sum(row["income"] for row in data) > 2**25:
        raise OverflowError("the total does not fit")
    return len(data) + noise(1 / epsilon)


@ideal(dp.add_remove(PEOPLE))
def one_region_counted_twice(data: pd.DataFrame, epsilon=1.0):
    weights = pd.DataFrame({"region": ["n", "e", "s", "s", "w"]})
    return len(data.merge(weights, on="region")) + noise(1 / epsilon)


@ideal(dp.add_remove(PEOPLE))
def bins_that_overlap(data: list, epsilon=1.0):
    edges = np.arange(1, 5) * 23
    ages = np.array([row["age"] for row in data])
    return [((low - 23 <= ages) & (ages <= low)).sum() + noise(1 / epsilon) for low in edges]


@ideal(dp.add_remove(dp.reals(0, 100)))
def bin_edges_from_the_data(data: np.ndarray, epsilon=1.0):
    return np.histogram(data, bins=4)[0] + noise(1 / epsilon, 4)


@ideal(dp.add_remove(dp.reals(0, 1)))
def centred_on_the_private_mean(data: list, epsilon=1.0):
    middle = statistics.median(data) if data else 0.5
    return sum(x > middle for x in data) + noise(1 / epsilon)


@ideal(dp.add_remove(VISITS, by="user"))
def capped_in_each_chunk(data: list, epsilon=1.0):
    total = 0
    for start in range(0, len(data), 2**5):
        rows = Counter(row["user"] for row in data[start : start + 2**5])
        total += sum(min(count, 3) for count in rows.values())
    return total + noise(3 / epsilon)


@ideal(dp.add_remove(VISITS, by="user"))
def capped_only_in_a_row(data: list, epsilon=1.0):
    total, run, last = 0, 0, None
    for row in data:
        run, last = (run + 1 if row["user"] == last else 1), row["user"]
        total += run <= 2
    return total + noise(2 / epsilon)


@ideal(dp.add_remove(LETTERS))
def keys_in_order_of_count(data: list, epsilon=1.0):
    counts = Counter(dict.fromkeys(LETTERS, 0)) | Counter(data)
    counts.update(dict.fromkeys(LETTERS, 0))
    return {key: count + noise(1 / epsilon) for key, count in counts.most_common()}


@ideal(dp.add_remove(str))
def unknown_category(data: list, epsilon=1.0):
    counts = defaultdict(int, dict.fromkeys(LETTERS, 0))
    for item in data:
        counts[item] += 1
    return {key: round(count + noise(1 / epsilon)) for key, count in counts.items()}


@ideal(dp.add_remove(LETTERS))
def empty_cells_without_noise(data: np.ndarray, epsilon=1.0):
    counts = np.array([(data == letter).sum() for letter in LETTERS], float)
    return pd.DataFrame({"n": np.where(counts > 0, counts + noise(1 / epsilon, 3), 0)}, LETTERS)


@ideal(dp.add_remove(dp.reals(0, 1)))
def released_as_text(data: list, epsilon=1.0):
    return json.dumps({"total": sum(data) + noise(0.5 / epsilon)})


@ideal(dp.add_remove(float))
def infinities_cancel(data: np.ndarray, epsilon=1.0):
    data = data[~np.isnan(data)]
    return (data / np.maximum(np.abs(data), 1)).sum() + noise(1 / epsilon)


@ideal(dp.linf(1, length=8))
def selection_without_the_factor_of_two(data: np.ndarray, epsilon=1.0):
    weights = np.exp(epsilon * (data - data.max()))
    return RNG.choice(8, p=weights / weights.sum())


@ideal(dp.l1(1, length=40))
def last_block_without_noise(data: np.ndarray, epsilon=1.0):
    for start in range(0, len(data) - 16, 16):
        data[start : start + 16] += noise(1 / epsilon, 16)
    return data[:33].round()


@ideal(dp.within(1))
def seeded_on_each_call(data: float, epsilon=1.0):
    return data + np.random.default_rng(42).laplace(scale=1 / epsilon)


@ideal(dp.local(range(50)))
def lies_without_one_value(data: int, epsilon=1.0):
    if random.random() < math.exp(epsilon) / (math.exp(epsilon) + 49):
        return data
    return secrets.choice([value for value in range(49) if value != data])


@ideal(dp.add_remove(dp.reals(0, 1)))
def paired_by_position(data: list, epsilon=1.0):
    return sum(abs(a - b) for a, b in zip(data[::2], data[1::2], strict=False)) + noise(2 / epsilon)


@ideal(dp.replace(dp.reals(0, 1), length=20))
def sensitivity_of_a_variance(data: np.ndarray, epsilon=1.0):
    return data.var() + noise(1 / (len(data) ** 2 * epsilon) * 8)


@ideal(dp.add_remove(dp.reals(0, 1)))
def scale_from_the_spread(data: np.ndarray, epsilon=1.0):
    return data.sum() + noise(max(data.max(initial=0), 0.6) / epsilon)


@ideal(dp.linf(1, length=400), rho=0.5)
def noise_for_one_of_many_entries(data: np.ndarray):
    return data + RNG.normal(0, 10, 400)


@ideal(dp.add_remove(range(101)))
def sum_that_wraps_after_hundreds(data: list, epsilon=1.0):
    return int(np.array(data, np.int16).sum(dtype=np.int16)) + noise(100 / epsilon)


@ideal(dp.replace(range(10**6)))
def sum_that_wraps_after_thousands(data: np.ndarray, epsilon=1.0):
    return int(data.sum(dtype=np.int32)) + noise(10**6 / epsilon)


@ideal(dp.add_remove(str), epsilon=1.0, delta=1e-6)
def keys_in_the_order_of_their_counts(data: list):
    return [key for key, count in Counter(data).most_common() if count + noise(1) > 14.2]


@ideal(dp.add_remove(str), epsilon=1.0, delta=1e-3)
def threshold_one_too_low_for_a_small_delta(data: list):
    return {key for key, count in Counter(data).items() if count + noise(1) >= math.log(500)}


@ideal(dp.pairs([(np.zeros(5000), 3.0 * (np.arange(5000) == 2500))]))
def arrays_that_print_alike(data, epsilon=1.0):
    return data.sum() + noise(1 / epsilon)


@ideal(dp.add_remove(dp.reals(0, 1)))
def intervals_as_labels(data: pd.Series, epsilon=1.0):
    bins = pd.IntervalIndex.from_breaks([0, 0.5, 1])
    return pd.Series(np.histogram(data, [0, 0.5, 1])[0] + noise(0.2 / epsilon, 2), bins)


@ideal(dp.add_remove(dp.reals(0, 1)))
def outliers_dropped_by_the_spread(data: np.ndarray, epsilon=1.0):
    kept = data[abs(data - data.mean()) <= 3 * data.std()] if len(data) else data
    return len(kept) + noise(1 / epsilon)


@ideal(dp.add_remove(range(1000)))
def rows_of_the_commonest_keys(data: list, epsilon=1.0):
    return sum(n for key, n in Counter(data).most_common(3) if key > 500) + noise(1 / epsilon)


@ideal(dp.add_remove({"user": int, "bytes": range(200)}, by="user"))
def sum_that_wraps_over_users(data: list, epsilon=1.0):
    return sum({row["user"]: row["bytes"] for row in data}.values()) % 2**16 + noise(199 / epsilon)


@ideal(dp.local(range(32)))
def lie_that_may_be_the_truth(data: int, epsilon=1.0):
    is_honest = random.random() < math.exp(epsilon) / (math.exp(epsilon) + 31)
    return data if is_honest else random.randrange(32)
