"""Right mechanisms from the literature, as a newcomer writes them: sums, counts and tables."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import dpverify as dp

PERSON = {"age": range(120), "sex": ["f", "m"], "income": dp.reals(0), "smoker": bool}
VISIT = {"user": int, "page": range(10), "seconds": dp.reals(0)}
PEOPLE = {"rows": dp.add_remove(PERSON)}
DECADES = [(0, 18), (18, 40), (40, 65), (65, 120)]


class Summary(NamedTuple):
    total: float
    size: float


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


@dp.mechanism(private={"values": dp.add_remove(dp.reals())}, assume=lambda lo, hi: lo < hi)
def centred_mean(values: list[float], lo: float = 0, hi: float = 100, epsilon: float = 1):
    middle = (lo + hi) / 2
    total = sum(min(max(v, lo), hi) - middle for v in values)
    noisy_total = dp.laplace(total, (hi - lo) / epsilon)
    noisy_count = dp.laplace(len(values), 2 / epsilon)
    if noisy_count <= 1:
        return middle
    return dp.clamp(noisy_total / noisy_count + middle, lo, hi)


@dp.mechanism(private=PEOPLE)
def summary_as_a_named_tuple(rows, epsilon=1.0):
    total = sum(min(row["income"], 1000) for row in rows)
    return Summary(dp.laplace(total, 2000 / epsilon), size=dp.laplace(len(rows), 2 / epsilon))


@dp.mechanism(private={"count": dp.within(1)})
def interval_as_a_dataclass(count: int, epsilon: float = 1.0) -> Interval:
    noisy = dp.laplace(count, 1 / epsilon)
    radius = math.log(20) / epsilon
    if noisy < radius:
        return Interval(0.0, noisy + radius)
    return Interval(low=noisy - radius, high=noisy + radius)


@dp.mechanism(private={"values": dp.add_remove([None, 0.0, 0.5, 1.0, "n/a"])})
def sum_of_the_numbers(values, epsilon=1.0):
    total = 0.0
    for value in values:
        if isinstance(value, int | float):
            total += value
    return dp.laplace(total, 1 / epsilon)


@dp.mechanism(private=PEOPLE)
def counts_in_disjoint_bands(rows, epsilon=1.0):
    out = []
    for low, high in DECADES:
        band = [row for row in rows if low <= row["age"] < high]
        out.append(dp.laplace(len(band), 1 / epsilon))
    return out


@dp.mechanism(private={"xs": dp.add_remove(lambda k: range(k))}, assume=lambda k: k >= 1)
def histogram_bin_by_bin(xs: list[int], k: int = 5, epsilon: float = 1.0):
    return [dp.laplace(sum(1 for x in xs if x == b), 1 / epsilon) for b in range(k)]


@dp.mechanism(private={"xs": dp.replace(lambda k: range(k))}, assume=lambda k: k >= 1)
def histogram_under_replacement(xs: list[int], k: int = 5, epsilon: float = 1.0):
    counts = [0] * k
    for x in xs:
        counts[x] += 1
    return [max(0, dp.discrete_laplace(c, 2 / epsilon)) for c in counts]


@dp.mechanism(private=PEOPLE)
def contingency_table(rows, epsilon=1.0):
    table = [[0, 0] for _ in range(12)]
    for row in rows:
        table[row["age"] // 10][int(row["smoker"])] += 1
    return [[dp.laplace(cell, 1 / epsilon) for cell in line] for line in table]


@dp.mechanism(private=PEOPLE)
def table_keyed_by_pairs(rows, epsilon=1.0):
    table = {(sex, smoker): 0 for sex in ("f", "m") for smoker in (False, True)}
    for row in rows:
        table[row["sex"], row["smoker"]] += 1
    return {key: dp.laplace(count, 1 / epsilon) for key, count in table.items()}


@dp.mechanism(private=PEOPLE)
def mean_income_by_sex(rows, cap: float = 1000.0, epsilon: float = 1.0):
    if cap <= 0:
        raise ValueError("cap must be positive")
    result = {}
    for sex in ["f", "m"]:
        incomes = [min(row["income"], cap) for row in rows if row["sex"] == sex]
        total = dp.laplace(sum(incomes), 2 * cap / epsilon)
        size = dp.laplace(len(incomes), 2 / epsilon)
        result[sex] = total / max(size, 1.0)
    return result


@dp.mechanism(private={"xs": dp.add_remove(dp.reals(0, 1))}, assume=lambda bins: bins >= 1)
def distribution_function(xs: list[float], bins: int = 10, epsilon: float = 1.0):
    counts = [0] * bins
    for x in xs:
        counts[min(int(x * bins), bins - 1)] += 1
    running, out = 0.0, []
    for count in counts:
        running += dp.laplace(count, 1 / epsilon)
        out.append(running)
    return out


@dp.mechanism(private={"points": dp.replace((dp.reals(0, 1), dp.reals(0, 1)))})
def regression_by_noisy_statistics(points, epsilon=1.0):
    n, scale = len(points), 4 / epsilon
    sx = dp.laplace(sum(x for x, _ in points), scale)
    sy = dp.laplace(sum(y for _, y in points), scale)
    sxx = dp.laplace(sum(x * x for x, _ in points), scale)
    sxy = dp.laplace(sum(x * y for x, y in points), scale)
    spread = n * sxx - sx * sx
    return None if spread <= 0 else (n * sxy - sx * sy) / spread


@dp.mechanism(private={"xs": dp.add_remove(range(20))})
def distinct_count_by_testing(xs: list[int], epsilon: float = 1.0):
    return dp.laplace(sum(1 for value in range(20) if value in xs), 1 / epsilon)


@dp.mechanism(private={"xs": dp.add_remove(lambda k: range(k))})
def distinct_count_by_marking(xs: list[int], k: int = 20, epsilon: float = 1.0):
    seen = [False] * k
    for x in xs:
        seen[x] = True
    return dp.laplace(sum(seen), 1 / epsilon)


@dp.mechanism(private={"xs": dp.add_remove(lambda k: range(k))}, assume=lambda k: k >= 1)
def histogram_above_a_threshold(xs: list[int], k: int = 8, epsilon: float = 1.0):
    counts = {b: 0 for b in range(k)}  # noqa: C420
    for x in xs:
        counts[x] += 1
    released = {}
    for b, count in counts.items():
        noisy = dp.laplace(count, 1 / epsilon)
        if noisy > 2 * math.log(k) / epsilon:
            released[b] = noisy
    return released


@dp.mechanism(private={"xs": dp.add_remove(lambda k: range(k))}, assume=lambda k: k >= 1)
def stability_histogram(xs: list[int], k: int = 8, epsilon: float = 1.0, delta: float = 1e-6):
    counts = [0] * k
    for x in xs:
        counts[x] += 1
    out = []
    for b, count in enumerate(counts):
        if count > 0:
            noisy = dp.laplace(count, 1 / epsilon)
            if noisy > 1 + math.log(1 / delta) / epsilon:
                out.append((b, noisy))
    return out


@dp.mechanism(private={"xs": dp.add_remove(bool)})
def majority_by_propose_test_release(xs: list[bool], epsilon: float = 1.0, delta: float = 1e-6):
    yes = sum(xs)
    no = len(xs) - yes
    if dp.laplace(abs(yes - no), 1 / epsilon) > 1 + math.log(1 / delta) / epsilon:
        return yes > no
    return None


@dp.mechanism(private={"rows": dp.add_remove(VISIT, by="user")}, assume=lambda users: users >= 1)
def user_level_sum_over_known_users(rows, users: int = 10, epsilon: float = 1.0):
    total = 0.0
    for user in range(users):
        total += min(sum(row["seconds"] for row in rows if row["user"] == user), 60.0)
    return dp.laplace(total, 60 / epsilon)


@dp.mechanism(
    private={"xs": dp.add_remove(dp.reals(0, 1), records=lambda m: m)}, assume=lambda m: m >= 1
)
def sum_for_a_household(xs: list[float], m: int = 4, epsilon: float = 1.0):
    return dp.laplace(math.fsum(xs), m / epsilon)


@dp.mechanism(private={"stream": dp.one_entry(1, length=8)})
def tree_counter_by_levels(stream: list[float], epsilon: float = 1.0):
    level, tree = list(stream), []
    for _ in range(4):
        tree.append([dp.laplace(node, 4 / epsilon) for node in level])
        level = [level[2 * i] + level[2 * i + 1] for i in range(len(level) // 2)]
    return tree


@dp.mechanism(private={"stream": dp.one_entry(1)}, assume=lambda depth: depth >= 1)
def tree_counter_by_running_blocks(stream: list[float], depth: int = 3, epsilon: float = 1.0):
    nodes = []
    for level in range(depth):
        block = 0.0
        for t, x in enumerate(stream):
            block += x
            if (t + 1) % 2**level == 0:
                nodes.append(dp.laplace(block, depth / epsilon))
                block = 0.0
    return nodes


@dp.mechanism(private={"stream": dp.one_entry(1)}, assume=lambda width: width >= 1)
def sums_of_slices(stream: list[float], width: int = 4, epsilon: float = 1.0):
    starts = range(0, len(stream), width)
    return [dp.laplace(sum(stream[start : start + width]), 1 / epsilon) for start in starts]


@dp.mechanism(private={"xs": dp.add_remove(range(16))})
def hierarchical_histogram(xs: list[int], epsilon: float = 1.0):
    levels = []
    for depth in range(1, 5):
        counts = [0] * 2**depth
        for x in xs:
            counts[x >> (4 - depth)] += 1
        levels.append(dp.laplace(counts, 4 / epsilon))
    return levels


@dp.mechanism(private={"xs": dp.add_remove(int)}, assume=lambda d, w: d >= 1 and w >= 1)
def count_min_sketch(xs: list[int], d: int = 3, w: int = 8, epsilon: float = 1.0):
    sketch = [[0] * w for _ in range(d)]
    for x in xs:
        for j in range(d):
            sketch[j][(x * (2 * j + 1) + j) % w] += 1
    return [dp.laplace(line, d / epsilon) for line in sketch]


@dp.mechanism(private={"points": dp.add_remove(dp.reals(0, 1))}, assume=lambda steps: steps >= 1)
def two_means(points: list[float], steps: int = 3, epsilon: float = 1.0):
    centres = [0.25, 0.75]
    for _ in range(steps):
        sums, sizes = [0.0, 0.0], [0, 0]
        for p in points:
            nearest = 0 if abs(p - centres[0]) <= abs(p - centres[1]) else 1
            sums[nearest] += p
            sizes[nearest] += 1
        scale = 2 * steps / epsilon
        centres = [
            dp.laplace(sums[j], scale) / max(dp.laplace(sizes[j], scale), 1.0) for j in range(2)
        ]
    return centres


@dp.mechanism(private={"xs": dp.replace(dp.reals())}, assume=lambda blocks: blocks >= 1)
def sample_and_aggregate(xs: list[float], blocks: int = 5, epsilon: float = 1.0):
    sums = [0.0] * blocks
    for i, x in enumerate(xs):
        sums[i % blocks] += x
    votes = [dp.clamp(total, 0.0, 1.0) for total in sums]
    return dp.laplace(sum(votes) / blocks, 1 / (blocks * epsilon))


@dp.mechanism(private={"xs": dp.add_remove(dp.reals(0, 10))})
def noisy_largest_value(xs: list[float], epsilon: float = 1.0):
    return dp.laplace(max(xs, default=0.0), 10 / epsilon)


@dp.mechanism(private={"xs": dp.add_remove(dp.reals(0, 1))})
def mean_in_zcdp(xs: list[float], rho: float = 0.5):
    sigma = 1 / math.sqrt(rho)
    return dp.gaussian(sum(xs), sigma) / max(1.0, dp.gaussian(len(xs), sigma))


@dp.mechanism(private={"xs": dp.replace(lambda k: range(k))})
def census_histogram(xs: list[int], k: int = 6, rho: float = 0.1):
    counts = [0] * k
    for x in xs:
        counts[x] += 1
    return dp.discrete_gaussian(counts, math.sqrt(1 / rho))


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda epsilon: epsilon < 1)
def gaussian_on_every_answer(answers: list[float], epsilon: float = 0.5, delta: float = 1e-5):
    sigma = math.sqrt(len(answers)) * math.sqrt(2 * math.log(1.25 / delta)) / epsilon
    return [dp.gaussian(answer, sigma) for answer in answers]


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda k: k >= 1)
def gaussians_from_a_converted_budget(answers: list[float], k: int = 5, epsilon=1.0, delta=1e-6):
    log = math.log(1 / delta)
    rho = (math.sqrt(log + epsilon) - math.sqrt(log)) ** 2
    return [dp.gaussian(answer, math.sqrt(k / (2 * rho))) for answer in answers[:k]]


@dp.mechanism(private={"grads": dp.add_remove((dp.reals(), dp.reals()))}, assume=lambda c: c > 0)
def gradients_clipped_by_norm(grads, c: float = 1.0, rho: float = 0.5):
    total = [0.0, 0.0]
    for gx, gy in grads:
        norm = math.sqrt(gx * gx + gy * gy)
        factor = min(1.0, c / norm) if norm > 0 else 1.0
        total[0] += gx * factor
        total[1] += gy * factor
    return dp.gaussian(total, c / math.sqrt(2 * rho))


@dp.mechanism(private={"answers": dp.linf(1)})
def zcdp_filter(answers: list[float], rho: float = 1.0):
    left, out = rho, []
    for answer in answers:
        step = rho / 10 if not out or out[-1] > 0 else rho / 4
        if step > left:
            break
        left -= step
        out.append(dp.gaussian(answer, math.sqrt(1 / (2 * step))))
    return out
