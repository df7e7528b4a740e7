"""Right mechanisms that need only sensitivity and composition."""

import math
from dataclasses import dataclass

import dpverify as dp

UNIT = dp.mechanism(private={"xs": dp.add_remove(dp.reals(0, 1))})
STREAM = dp.mechanism(private={"xs": dp.one_entry(1)})
SMART = dp.mechanism(
    private={"xs": dp.one_entry(1)}, epsilon=lambda epsilon: 2 * epsilon, assume=lambda m: m >= 1
)
PEOPLE = {"age": range(120), "city": ["a", "b", "c"], "pay": dp.reals(0, 100)}
NUMBER = dp.mechanism(private={"x": dp.within(1)})


@STREAM
def partial_sum_builtin(xs: list[float], epsilon: float = 1.0):
    return dp.laplace(sum(xs), 1 / epsilon)


@STREAM
def partial_sum_while(xs: list[float], epsilon: float = 1.0):
    total, i = 0.0, len(xs)
    while i > 0:
        i -= 1
        total += xs[i]
    return dp.laplace(total, 1 / epsilon)


@SMART
def smart_sum_counting_down(xs: list[float], m: int = 3, epsilon: float = 1.0):
    out, block, left = [0.0], 0.0, m
    for x in xs:
        block, left = block + x, left - 1
        if left:
            out.append(dp.laplace(out[-1] + x, 1 / epsilon))
            continue
        out.append(dp.laplace(block, 1 / epsilon))
        block, left = 0.0, m
    return out[1:]


@SMART
def smart_sum_one_draw(xs: list[float], m: int = 3, epsilon: float = 1.0):
    out, block, latest, i = [], 0.0, 0.0, 0
    while i < len(xs):
        ends = (i + 1) % m == 0
        latest = dp.laplace((block if ends else latest) + xs[i], 1 / epsilon)
        block = 0.0 if ends else block + xs[i]
        out.append(latest)
        i += 1
    return out


@dp.mechanism(private={"xs": dp.l1(lambda d: d)}, assume=lambda d: d > 0)
def vector_l1(xs: list[float], d: float = 2.0, epsilon: float = 1.0):
    return dp.laplace(xs, d / epsilon)


@dp.mechanism(private={"xs": dp.l1(1)})
def sum_l1(xs: list[float], epsilon: float = 1.0):
    return dp.laplace(sum(dp.clamp(x, -5, 5) for x in xs), 1 / epsilon)


@dp.mechanism(private={"xs": dp.linf(1)})
def each_with_its_share(xs: list[float], epsilon: float = 1.0):
    return [dp.laplace(x, len(xs) / epsilon) for x in xs]


@dp.mechanism(private={"xs": dp.linf(1)})
def largest_entry(xs: list[float], epsilon: float = 1.0):
    return dp.laplace(max(xs), 1 / epsilon)


@dp.mechanism(private={"xs": dp.linf(1)})
def mean_of_entries(xs: list[float], epsilon: float = 1.0):
    return dp.laplace(sum(xs) / len(xs), 1 / epsilon)


@dp.mechanism(private={"xs": dp.replace(dp.reals())}, assume=lambda lo, hi: lo < hi)
def mean_of_known_size(xs: list[float], lo: float = 0.0, hi: float = 5.0, epsilon: float = 1.0):
    clamped = [min(max(x, lo), hi) for x in xs]
    return dp.laplace(sum(clamped) / len(xs), (hi - lo) / (len(xs) * epsilon))


@UNIT
def variance(xs: list[float], epsilon: float = 1.0):
    n = max(dp.laplace(len(xs), 3 / epsilon), 1)
    mean = dp.laplace(sum(xs), 3 / epsilon) / n
    return dp.laplace(sum(x * x for x in xs), 3 / epsilon) / n - mean**2


@UNIT
def running_maximum(xs: list[float], epsilon: float = 1.0):
    top = 0.0
    for x in xs:
        top = max(top, x)
    return dp.laplace(top, 1 / epsilon)


@UNIT
def branch_on_a_release(xs: list[float], epsilon: float = 1.0):
    if dp.laplace(len(xs), 2 / epsilon) > 10:
        return dp.laplace(sum(xs), 2 / epsilon)
    return dp.laplace(sum(x > 0.5 for x in xs), 4 / epsilon), dp.laplace(len(xs), 4 / epsilon)


@dp.mechanism(private={"xs": dp.add_remove(dp.reals())})
def bound_from_a_release(xs: list[float], epsilon: float = 1.0):
    top = max(dp.laplace(len(xs), 2 / epsilon), 1.0)
    return dp.laplace(sum(dp.clamp(x, 0, top) for x in xs), 2 * top / epsilon)


@UNIT
def halves(xs: list[float], epsilon: float = 1.0):
    low, high = [x for x in xs if x < 0.5], [x for x in xs if x >= 0.5]
    return dp.laplace(len(low), 1 / epsilon), dp.laplace(sum(high), 1 / epsilon)


@dp.mechanism(private={"xs": dp.add_remove(float)})
def sum_of_any_floats(xs: list[float], epsilon: float = 1.0):
    return dp.laplace(sum(dp.clamp(x, -1.0, 2.0) for x in xs), 2 / epsilon)


@dp.mechanism(private={"xs": dp.add_remove(dp.reals())}, assume=lambda k: k >= 1)
def binned(xs: list[float], k: int = 5, epsilon: float = 1.0):
    counts = [0] * k
    for x in xs:
        counts[dp.clamp(math.floor(x), 0, k - 1)] += 1
    return [max(0, dp.discrete_laplace(count, 1 / epsilon)) for count in counts]


@dp.mechanism(private={"rows": dp.replace(PEOPLE)})
def pay_by_city(rows: list[dict], epsilon: float = 1.0):
    totals = dict.fromkeys(("a", "b", "c"), 0.0)
    for row in rows:
        totals[row["city"]] += row["pay"]
    return {city: dp.laplace(total, 200 / epsilon) for city, total in totals.items()}


@dp.mechanism(private={"words": dp.add_remove(str)})
def counts_of_public_keys(words: list[str], keys: list[str], epsilon: float = 1.0):
    counts = dict.fromkeys(keys, 0)
    for word in words:
        if word in counts:
            counts[word] += 1
    return {key: dp.laplace(count, 1 / epsilon) for key, count in counts.items()}


@dp.mechanism(private={"words": dp.add_remove(["a", "b", "c"])})
def counts_by_method(words: list[str], epsilon: float = 1.0):
    return [dp.laplace(words.count(key), 1 / epsilon) for key in ["a", "b", "c"]]


@dp.mechanism(private={"xs": dp.add_remove(dp.reals(0, 1))}, assume=lambda k: k >= 1)
def median_by_bisection(xs: list[float], k: int = 8, epsilon: float = 1.0):
    lo, hi = 0.0, 1.0
    for _ in range(k):
        mid = (lo + hi) / 2
        excess = sum(1 for x in xs if x < mid) - len(xs) / 2
        if dp.laplace(excess, k / (2 * epsilon)) > 0:
            hi = mid
        else:
            lo = mid
    return lo


@dp.mechanism(private={"xs": dp.add_remove(dp.reals())})
def median_by_selection(xs: list[float], grid: list[float], epsilon: float = 1.0):
    scores = [-abs(sum(x < g for x in xs) - len(xs) / 2) for g in grid]
    return grid[dp.select(scores, 1 / epsilon)]


@dp.mechanism(private={"xs": dp.linf(1, monotone=True)})
def monotone_selection(xs: list[float], epsilon: float = 1.0):
    return dp.select(xs, 1 / epsilon)


@dp.mechanism(
    private={"x": dp.within(1)},
    epsilon=lambda shares: sum(shares),
    assume=lambda shares: all(s > 0 for s in shares),
)
def listed_shares(x: float, shares: list[float]):
    return [dp.laplace(x, 1 / share) for share in shares]


@dp.mechanism(private={"xs": dp.linf(1)})
def prices_by_query(xs: list[float], prices: list[float], epsilon: float = 1.0):
    left, out = epsilon, []
    for x, price in zip(xs, prices):  # noqa: B905
        if 0 < price <= left:
            left -= price
            out.append(dp.laplace(x, 1 / price))
    return out


@NUMBER
def halving_budget(x: float, epsilon: float = 1.0):
    left = epsilon
    while True:
        left /= 2
        noisy = dp.laplace(x, 1 / left)
        if abs(noisy) * left < 10:
            return noisy


@dp.mechanism(private={"x": dp.within(1), "y": dp.within(2)})
def two_inputs(x: float, y: float, epsilon: float = 1.0):
    return dp.laplace(x - y, 3 / epsilon)


@dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0)
def ten_tenths(x: float):
    return [dp.laplace(x, 1 / 0.1) for _ in range(10)]


@dp.mechanism(private={"xs": dp.add_remove((dp.reals(-1, 1), dp.reals(-1, 1)))})
def vector_records(xs: list[tuple[float, float]], rho: float = 0.5):
    totals = [sum(a for a, _ in xs), sum(b for _, b in xs)]
    return dp.gaussian(totals, 1 / math.sqrt(rho))


@dp.mechanism(private={"xs": dp.add_remove(dp.reals(-1, 1))}, assume=lambda steps: steps >= 1)
def gradient_descent(xs: list[float], steps: int = 5, rho: float = 0.5):
    theta = 0.0
    for _ in range(steps):
        gradient = sum(dp.clamp(theta - x, -1, 1) for x in xs)
        theta -= 0.1 * dp.gaussian(gradient, math.sqrt(steps / (2 * rho)))
    return theta


@dp.mechanism(private={"xs": dp.l2(lambda d: d)}, assume=lambda d: d > 0)
def vector_l2(xs: list[int], d: float = 2.0, rho: float = 0.5):
    return dp.discrete_gaussian(xs, d / math.sqrt(2 * rho))


@dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0, delta=1e-5)
def gaussian_on_the_exact_curve(x: float):
    return dp.gaussian(x, 3.731)


@dp.mechanism(
    private={"x": dp.within(1)},
    epsilon=lambda rho, delta: rho + 2 * math.sqrt(rho * math.log(1 / delta)),
)
def both_claims(x: float, rho: float = 0.1, delta: float = 1e-6):
    return dp.gaussian(x, math.sqrt(1 / (2 * rho)))


@dp.mechanism(private={"x": dp.within(1)})
def laplace_in_rho(x: float, rho: float = 0.1):
    return dp.laplace(x, 1 / math.sqrt(rho)), dp.gaussian(x, 1 / math.sqrt(rho))


@dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0, delta=1e-6)
def advanced_composition(x: float):
    return [dp.laplace(x, 150.0) for _ in range(1000)]


@dp.mechanism(
    private={"xs": dp.add_remove(dp.reals(0, 1), records=lambda k: k)}, assume=lambda k: k >= 1
)
def gaussian_for_a_group(xs: list[float], k: int = 2, rho: float = 0.5):
    return dp.gaussian(sum(xs), k / math.sqrt(2 * rho))


@dataclass(frozen=True)
class Options:
    top: float
    epsilon: float


@dp.mechanism(
    private={"xs": dp.add_remove(dp.reals(0))},
    epsilon=lambda o: o.epsilon,
    assume=lambda o: o.top > 0 and o.epsilon > 0,
)
def with_options(xs: list[float], o: Options = Options(2.0, 1.0)):
    return dp.laplace(sum(min(x, o.top) for x in xs), o.top / o.epsilon)


@dp.mechanism(private={"truth": dp.local(lambda k: range(k))}, assume=lambda k: k >= 2)
def response_that_skips_the_truth(truth: int, k: int = 4, epsilon: float = 1.0):
    if dp.flip(math.exp(epsilon) / (math.exp(epsilon) + k - 1)):
        return truth
    other = dp.randrange(k - 1)
    return other + 1 if other >= truth else other


@dp.mechanism(private={"truth": dp.local(lambda k: range(k))}, assume=lambda k: k >= 2)
def response_that_wraps(truth: int, k: int = 4, epsilon: float = 1.0):
    honest = dp.uniform(0, 1) < math.exp(epsilon) / (math.exp(epsilon) + k - 1)
    return truth if honest else (truth + 1 + dp.randrange(k - 1)) % k


@dp.mechanism(private={"truth": dp.local(["a", "b", "c"])})
def response_by_weights(truth: str, epsilon: float = 1.0):
    return dp.choice(
        ["a", "b", "c"], [math.exp(epsilon) if x == truth else 1 for x in ["a", "b", "c"]]
    )


@dp.mechanism(private={"bits": dp.replace(bool)})
def responses_summed(bits: list[bool], epsilon: float = 1.0):
    return sum(bit ^ dp.flip(1 / (1 + math.exp(epsilon))) for bit in bits)


@dp.mechanism(private={"rows": dp.add_remove({"city": str})})
def counts_read_by_key(rows: list[dict], cities: list[str], epsilon: float = 1.0):
    counts = dict.fromkeys(cities, 0)
    for row in rows:
        if row["city"] in counts:
            counts[row["city"]] += 1
    return {city: dp.laplace(counts[city], 1 / epsilon) for city in counts}


@dp.mechanism(private={"xs": dp.replace(dp.reals(0, 1))})
def mean_term_by_term(xs: list[float], epsilon: float = 1.0):
    return dp.laplace(sum(x / len(xs) for x in xs), 1 / (len(xs) * epsilon))


@dp.mechanism(private={"xs": dp.linf(1)}, assume=lambda k: k >= 1)
def unannotated_count(xs, k=3, epsilon=1.0):
    if not xs:
        return []
    return [dp.laplace(xs[i], k / epsilon) for i in range(min(k, len(xs)))]


@dp.mechanism(private={"xs": dp.add_remove(dp.reals())}, assume=lambda steps: steps >= 1)
def clip_that_may_be_negative(xs, steps: int = 5, clip=1.0, rho=0.5):
    w, sigma = 0.0, clip * math.sqrt(steps / (2 * rho))
    for _ in range(steps):
        w -= dp.gaussian(sum(max(-clip, min(clip, (w - x) * x)) for x in xs), sigma)
    return w
