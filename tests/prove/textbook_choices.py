"""Right mechanisms from the literature, as a newcomer writes them: selection and local reports."""

import hashlib
import math

import dpverify as dp

ANSWERS = {"answers": dp.linf(1)}
ITEM = {"item": dp.local(lambda k: range(k))}


@dp.mechanism(private={"xs": dp.add_remove(dp.reals())}, assume=lambda q: 0 < q < 1)
def quantile_on_a_grid(xs: list[float], q: float = 0.5, epsilon: float = 1.0):
    grid = [i / 10 for i in range(101)]
    scores = [-abs(sum(x <= point for x in xs) - q * len(xs)) for point in grid]
    return grid[dp.select(scores, 2 * max(q, 1 - q) / epsilon)]


@dp.mechanism(private={"xs": dp.replace(dp.reals())}, assume=lambda options: len(options) > 0)
def median_by_weights(xs: list[float], options: tuple[float, ...] = (0.0, 1.0), epsilon=1.0):
    weights = []
    for option in options:
        below = len([x for x in xs if x < option])
        weights.append(math.exp(-epsilon * abs(below - len(xs) / 2) / 2))
    return dp.choice(options, weights)


@dp.mechanism(private={"bids": dp.add_remove(dp.reals(0, 1))})
def digital_goods_auction(bids: list[float], epsilon: float = 1.0):
    prices = [0.1 * step for step in range(1, 11)]
    revenue = [price * sum(1 for bid in bids if bid >= price) for price in prices]
    return prices[dp.select(revenue, 1 / epsilon)]


@dp.mechanism(private=ANSWERS, assume=lambda k: k >= 1)
def top_k_by_peeling(answers: list[float], k: int = 2, epsilon: float = 1.0):
    remaining = list(range(len(answers)))
    chosen = []
    while remaining and len(chosen) < k:
        pick = dp.select([answers[i] for i in remaining], 2 * k / epsilon)
        chosen.append(remaining.pop(pick))
    return chosen


@dp.mechanism(private=ANSWERS, assume=lambda k: k >= 1)
def top_k_in_one_shot(answers: list[float], k: int = 2, epsilon: float = 1.0):
    noisy = [(dp.gumbel(a, 2 * k / epsilon), i) for i, a in enumerate(answers)]
    noisy.sort(reverse=True)
    return [i for _, i in noisy[:k]]


@dp.mechanism(private=ANSWERS)
def noisy_max_then_its_value(answers: list[float], epsilon: float = 1.0):
    noisy = dp.exponential(answers, 4 / epsilon)
    best = noisy.index(max(noisy))
    return best, dp.laplace(answers[best], 2 / epsilon)


@dp.mechanism(private={"votes": dp.replace(range(10))})
def teachers_vote(votes: list[int], epsilon: float = 1.0):
    tally = {label: 0 for label in range(10)}  # noqa: C420
    for vote in votes:
        tally[vote] += 1
    noisy = {label: dp.laplace(count, 2 / epsilon) for label, count in tally.items()}
    return max(noisy, key=noisy.get)


@dp.mechanism(private={"xs": dp.add_remove(dp.reals(0))})
def clipping_bound_by_above_threshold(xs: list[float], epsilon: float = 1.0):
    bar = dp.laplace(0.0, 4 / epsilon)
    bound = 1.0
    for _ in range(30):
        if dp.laplace(-sum(x > bound for x in xs), 8 / epsilon) >= bar:
            break
        bound *= 2
    return dp.laplace(sum(min(x, bound) for x in xs), 2 * bound / epsilon)


@dp.mechanism(private={"xs": dp.replace(dp.reals(0))}, assume=lambda q, beta: beta > 1)
def unbounded_quantile(xs: list[float], q: float = 0.9, beta: float = 1.1, epsilon: float = 1.0):
    bar = dp.exponential(q * len(xs), 2 / epsilon)
    i = 0
    while dp.exponential(sum(x < beta**i for x in xs), 4 / epsilon) < bar:
        i += 1
    return beta**i


@dp.mechanism(private=ANSWERS, assume=lambda c: c >= 1)
def first_to_leave_a_band(answers: list[float], width: float = 5.0, c: int = 2, epsilon=1.0):
    bar = dp.laplace(width, 2 / epsilon)
    flagged = []
    for i, answer in enumerate(answers):
        if dp.laplace(abs(answer), 4 * c / epsilon) > bar:
            flagged.append(i)
        if len(flagged) == c:
            return flagged
    return flagged


@dp.mechanism(private={"holdout": dp.linf(1)}, assume=lambda budget: budget >= 1)
def thresholdout(holdout: list[float], train: list[float], budget: int = 2, epsilon: float = 1.0):
    sigma = 2 * budget / epsilon
    bar = dp.laplace(4.0, 2 * sigma)
    out = []
    for h, t in zip(holdout, train, strict=False):
        if budget < 1:
            out.append(None)
        elif dp.laplace(abs(h - t), 4 * sigma) > bar:
            budget -= 1
            bar = dp.laplace(4.0, 2 * sigma)
            out.append(dp.laplace(h, sigma))
        else:
            out.append(t)
    return out


@dp.mechanism(private={"xs": dp.add_remove(range(8))}, assume=lambda rounds: rounds >= 1)
def mwem(xs: list[int], rounds: int = 3, size: float = 100.0, epsilon: float = 1.0):
    queries = [(0, 4), (2, 6), (4, 8), (1, 3)]
    truth = [sum(lo <= x < hi for x in xs) for lo, hi in queries]
    guess = [size / 8] * 8
    for _ in range(rounds):
        estimates = [sum(guess[lo:hi]) for lo, hi in queries]
        errors = [abs(t - e) for t, e in zip(truth, estimates, strict=True)]
        worst = dp.select(errors, 4 * rounds / epsilon)
        measured = dp.laplace(truth[worst], 2 * rounds / epsilon)
        lo, hi = queries[worst]
        factor = math.exp(dp.clamp((measured - estimates[worst]) / (2 * size), -1, 1))
        guess = [g * factor if lo <= j < hi else g for j, g in enumerate(guess)]
        mass = sum(guess)
        guess = [g * size / mass for g in guess]
    return guess


@dp.mechanism(private={"truth": dp.local(bool)}, epsilon=math.log(3))
def two_coins(truth: bool):
    if dp.flip(0.5):
        return "yes" if truth else "no"
    return "yes" if dp.flip(0.5) else "no"


@dp.mechanism(private={"bits": dp.replace(bool)})
def debiased_survey(bits: list[bool], epsilon: float = 1.0):
    p = 1 / (1 + math.exp(-epsilon))
    reports = [bit if dp.flip(p) else not bit for bit in bits]
    return (sum(reports) - len(bits) * (1 - p)) / (2 * p - 1)


@dp.mechanism(private=ITEM, assume=lambda k: k >= 2)
def direct_encoding(item: int, k: int = 4, epsilon: float = 1.0):
    if dp.flip(math.exp(epsilon) / (math.exp(epsilon) + k - 1)):
        return item
    return dp.choice([other for other in range(k) if other != item])


@dp.mechanism(private=ITEM, assume=lambda k: k >= 2)
def optimised_unary_encoding(item: int, k: int = 4, epsilon: float = 1.0):
    bits = [0] * k
    bits[item] = 1
    q = 1 / (math.exp(epsilon) + 1)
    return [int(dp.flip(0.5 if bit else q)) for bit in bits]


@dp.mechanism(private=ITEM, assume=lambda k: k >= 2)
def thresholded_histogram_encoding(item: int, k: int = 4, epsilon: float = 1.0):
    return [dp.laplace(float(i == item), 2 / epsilon) > 0.67 for i in range(k)]


@dp.mechanism(private={"item": dp.local(int)}, assume=lambda g: g >= 2)
def local_hashing(item: int, g: int = 4, epsilon: float = 1.0):
    seed = dp.randrange(2**32)
    bucket = int(hashlib.sha256(f"{seed}:{item}".encode()).hexdigest(), 16) % g
    keep = (math.exp(epsilon) - 1) / (math.exp(epsilon) + g - 1)
    return seed, bucket if dp.flip(keep) else dp.randrange(g)


@dp.mechanism(
    private=ITEM,
    epsilon=lambda f: 2 * math.log((1 - f / 2) / (f / 2)),
    assume=lambda k, f, p, q: k >= 2 and 0 < f < 1 and 0 <= p <= 1 and 0 <= q <= 1,
)
def rappor_in_two_loops(item: int, k: int = 4, f: float = 0.5, p: float = 0.5, q: float = 0.75):
    permanent = []
    for i in range(k):
        u = dp.uniform(0, 1)
        permanent.append(1 if u < f / 2 else 0 if u < f else int(i == item))
    return [int(dp.flip(q if bit else p)) for bit in permanent]


@dp.mechanism(private={"bits": dp.replace(bool)})
def responses_then_resampled(bits: list[bool], epsilon: float = 1.0):
    p = math.exp(epsilon) / (1 + math.exp(epsilon))
    first = [bit if dp.flip(p) else not bit for bit in bits]
    return [bit if dp.flip(0.9) else not bit for bit in first]


@dp.mechanism(private={"x": dp.local(dp.reals(-1, 1))})
def one_bit_mean(x: float, epsilon: float = 1.0):
    c = (math.exp(epsilon) + 1) / (math.exp(epsilon) - 1)
    return c if dp.flip(0.5 + x / (2 * c)) else -c


@dp.mechanism(private={"item": dp.local(range(8))})
def hadamard_response(item: int, epsilon: float = 1.0):
    row = dp.randrange(8)
    both = row & item
    parity = (both ^ both >> 1 ^ both >> 2) & 1
    sign = 1 - 2 * parity
    return row, sign if dp.flip(math.exp(epsilon) / (1 + math.exp(epsilon))) else -sign


@dp.mechanism(private={"row": dp.local((bool, bool, bool))})
def one_attribute_at_random(row, epsilon=1.0):
    j = dp.randrange(3)
    return j, row[j] ^ dp.flip(1 / (1 + math.exp(epsilon)))


@dp.mechanism(private={"count": dp.within(1, bounds=(0, 100))})
def truncated_geometric(count: int, epsilon: float = 1.0):
    return min(100, max(0, count + dp.discrete_laplace(0, 1 / epsilon)))
