"""Each kind of fault that has been reported against published code, beside its repair.

They are written as NumPy and pandas users write, and declare only the natural relation.
"""

import math
import random
from collections import Counter

import numpy as np
import pandas as pd

import dpverify as dp

LETTERS = ["a", "b", "c"]
VISITS = {"user": range(100), "page": LETTERS, "seconds": dp.reals(0, 1)}


def ideal(relation, **claim):
    return dp.mechanism(private={"data": relation}, proof=False, floating_point=False, **claim)


def on_the_machine(relation, **claim):
    return dp.mechanism(private={"data": relation}, proof=False, **claim)


def noise(scale, size=None):
    return np.random.laplace(0, scale, size)


@ideal(dp.replace(dp.reals()))
def wrong_one_end_of_the_bounds(data: np.ndarray, epsilon=1.0):
    lo, hi = 0.0, 1.0
    return np.clip(data, lo, hi).sum() + noise(abs(lo) / epsilon)


@ideal(dp.replace(dp.reals()))
def one_end_of_the_bounds(data: np.ndarray, epsilon=1.0):
    lo, hi = 0.0, 1.0
    return np.clip(data, lo, hi).sum() + noise((hi - lo) / epsilon)


@ideal(dp.replace(LETTERS))
def wrong_noise_for_another_relation(data, epsilon=1.0):
    counts = Counter(data)
    return {letter: counts[letter] + noise(1 / epsilon) for letter in LETTERS}


@ideal(dp.replace(LETTERS))
def noise_for_another_relation(data, epsilon=1.0):
    counts = Counter(data)
    return {letter: counts[letter] + noise(2 / epsilon) for letter in LETTERS}


@ideal(dp.add_remove({"income": dp.reals()}))
def wrong_raw_copy(data: pd.DataFrame, epsilon=1.0):
    data["income"].clip(0, 1)
    return data["income"].sum() + noise(1 / epsilon)


@ideal(dp.add_remove({"income": dp.reals()}))
def raw_copy(data: pd.DataFrame, epsilon=1.0):
    return data["income"].clip(0, 1).sum() + noise(1 / epsilon)


@ideal(dp.add_remove(dp.reals()))
def wrong_clamped_total(data: np.ndarray, epsilon=1.0):
    return np.clip(data.sum(), -1, 1) + noise(1 / epsilon)


@ideal(dp.add_remove(dp.reals()))
def clamped_total(data: np.ndarray, epsilon=1.0):
    return np.clip(data, -1, 1).sum() + noise(1 / epsilon)


@ideal(dp.add_remove(VISITS, by="user"))
def wrong_cap_on_rows(data: pd.DataFrame, epsilon=1.0):
    return len(data.groupby(["user", "page"]).head(2)) + noise(2 / epsilon)


@ideal(dp.add_remove(VISITS, by="user"))
def cap_on_rows(data: pd.DataFrame, epsilon=1.0):
    return len(data.groupby("user").head(2)) + noise(2 / epsilon)


@ideal(dp.add_remove(LETTERS))
def wrong_coded_by_the_data(data: np.ndarray, epsilon=1.0):
    codes, _ = pd.factorize(data)
    return np.clip(codes, 0, 1).sum() + noise(1 / epsilon)


@ideal(dp.add_remove(LETTERS))
def coded_by_the_data(data: np.ndarray, epsilon=1.0):
    codes = np.searchsorted(LETTERS, data)
    return np.clip(codes, 0, 1).sum() + noise(1 / epsilon)


@ideal(dp.add_remove(dp.reals(0, 1)))
def wrong_private_row_count(data: np.ndarray, epsilon=1.0):
    rows = max(len(data), 1)
    return data.sum() / rows + noise(1 / (rows * epsilon))


@ideal(dp.add_remove(dp.reals(0, 1)))
def private_row_count(data: np.ndarray, epsilon=1.0):
    return (data.sum() + noise(2 / epsilon)) / max(len(data) + noise(2 / epsilon), 1)


@ideal(dp.add_remove({"city": str}))
def wrong_keys_from_the_data(data: pd.DataFrame, epsilon=1.0):
    counts = data["city"].value_counts()
    return counts + noise(1 / epsilon, len(counts))


@ideal(dp.add_remove({"city": str}))
def keys_from_the_data(data: pd.DataFrame, epsilon=1.0):
    counts = data["city"].value_counts().reindex(LETTERS, fill_value=0)
    return counts + noise(1 / epsilon, len(counts))


@ideal(dp.within(1))
def wrong_scale_formula(data: float, epsilon=1.0):
    return np.random.laplace(data, epsilon)


@ideal(dp.within(1))
def scale_formula(data: float, epsilon=1.0):
    return np.random.laplace(data, 1 / epsilon)


@ideal(dp.add_remove(dp.reals(0, 1)))
def wrong_share_spent_twice(data: np.ndarray, epsilon=1.0):
    shares = np.array([0.25, 0.75]) * epsilon
    return len(data) + noise(1 / shares[1]), data.sum() + noise(1 / shares[1])


@ideal(dp.add_remove(dp.reals(0, 1)))
def share_spent_twice(data: np.ndarray, epsilon=1.0):
    shares = np.array([0.25, 0.75]) * epsilon
    return len(data) + noise(1 / shares[0]), data.sum() + noise(1 / shares[1])


@ideal(dp.l1(1, length=12))
def wrong_entry_without_noise(data: np.ndarray, epsilon=1.0):
    data[:7] += noise(1 / epsilon, 7)
    data[8:] += noise(1 / epsilon, 4)
    return data


@ideal(dp.l1(1, length=12))
def entry_without_noise(data: np.ndarray, epsilon=1.0):
    data[:7] += noise(1 / epsilon, 7)
    data[7:] += noise(1 / epsilon, 5)
    return data


@ideal(dp.add_remove(range(4)))
def wrong_shared_draw(data: np.ndarray, epsilon=1.0):
    return np.bincount(data, minlength=4) + noise(1 / epsilon)


@ideal(dp.add_remove(range(4)))
def shared_draw(data: np.ndarray, epsilon=1.0):
    return np.bincount(data, minlength=4) + noise(1 / epsilon, 4)


@ideal(dp.within(1))
def wrong_one_sign(data: float, epsilon=1.0):
    return data + random.expovariate(epsilon)


@ideal(dp.within(1))
def one_sign(data: float, epsilon=1.0):
    return data + random.choice([-1, 1]) * random.expovariate(epsilon)


@ideal(dp.local(range(4)))
def wrong_two_chances(data: int, epsilon=1.0):
    keep = 1 / (1 + math.exp(-epsilon / 2))
    report = np.random.random(4) > keep
    report[data] |= np.random.random() < keep
    return report


@ideal(dp.local(range(4)))
def two_chances(data: int, epsilon=1.0):
    keep = 1 / (1 + math.exp(-epsilon / 2))
    report = np.random.random(4) > keep
    report[data] = np.random.random() < keep
    return report


def noisy_counts(data):
    counts = sorted(Counter(data).items())
    return {key: n + np.subtract(*np.random.geometric(1 - 1 / math.e, 2)) for key, n in counts}


ONE_PASSES = math.exp(-4) / (1 + 1 / math.e)  # the chance that a count of 1 ends above 4


@ideal(dp.add_remove(str), epsilon=1.0, delta=ONE_PASSES)
def wrong_threshold_for_delta(data):
    return {key for key, count in noisy_counts(data).items() if count >= 4}


@ideal(dp.add_remove(str), epsilon=1.0, delta=ONE_PASSES)
def threshold_for_delta(data):
    return {key for key, count in noisy_counts(data).items() if count > 4}


@ideal(dp.replace(float))
def wrong_nan_through_a_clamp(data: np.ndarray, epsilon=1.0):
    return np.clip(data, 0, 1).sum() + noise(1 / epsilon)


@ideal(dp.replace(float))
def nan_through_a_clamp(data: np.ndarray, epsilon=1.0):
    return np.clip(np.nan_to_num(data), 0, 1).sum() + noise(1 / epsilon)


def median_scores(data):
    points = np.arange(10) + 0.5
    return -np.abs((data[:, None] < points).sum(axis=0) - len(data) / 2)


@ideal(dp.add_remove(range(10)), epsilon=1.0)
def wrong_weights_underflow(data: np.ndarray):
    weights = np.exp(median_scores(data) / 2)
    return np.random.choice(10, p=weights / weights.sum())


@ideal(dp.add_remove(range(10)), epsilon=1.0)
def weights_underflow(data: np.ndarray):
    scores = median_scores(data)
    weights = np.exp((scores - scores.max()) / 2)
    return np.random.choice(10, p=weights / weights.sum())


@on_the_machine(dp.within(1))
def wrong_low_bits(data: float, epsilon=1.0):
    return data + noise(1 / epsilon)


@on_the_machine(dp.within(1))
def low_bits(data: float, epsilon=1.0):
    return dp.laplace(np.float64(data), 1 / epsilon)


LARGE = 2.0**52


@on_the_machine(dp.replace(dp.reals(LARGE, LARGE + 1)))
def wrong_float_sum(data: np.ndarray, epsilon=1.0):
    return dp.laplace(data.sum(), 1 / epsilon)


@on_the_machine(dp.replace(dp.reals(LARGE, LARGE + 1)))
def float_sum(data: np.ndarray, epsilon=1.0):
    return dp.laplace((data - LARGE).sum(), 1 / epsilon) + LARGE * len(data)


@on_the_machine(dp.replace(range(51)))
def wrong_integer_sum(data: np.ndarray, epsilon=1.0):
    return dp.discrete_laplace(int(data.sum(dtype=np.int8)), 50 / epsilon)


@on_the_machine(dp.replace(range(51)))
def integer_sum(data: np.ndarray, epsilon=1.0):
    return dp.discrete_laplace(int(data.sum()), 50 / epsilon)
