"""Wrong twins of the mechanisms that need a rule of their own, each just past what it allows."""

import math

import dpverify as dp

CUTOFF = dp.mechanism(private={"qs": dp.linf(1)}, assume=lambda c: c >= 1)


@CUTOFF
def wrong_top_k_with_one_more(qs: list[float], c: int = 2, epsilon: float = 1.0):
    noisy = dp.gumbel(qs, 2 * c / epsilon)
    return sorted(range(len(qs)), key=lambda i: noisy[i], reverse=True)[: c + 1]


@CUTOFF
def wrong_count_of_a_list_that_forgets(qs: list[float], c: int = 2, epsilon: float = 1.0):
    bar, recent, found = dp.laplace(0.0, 2 / epsilon), [], []
    for i, q in enumerate(qs):
        recent.append(dp.laplace(q, 4 * c / epsilon) >= bar)
        if recent[-1]:
            found.append(i)
        if sum(recent) >= c:
            break
        recent[-1] = False
    return found


@CUTOFF
def wrong_last_bar_is_used(qs: list[float], c: int = 1, epsilon: float = 1.0):
    bar, found, i = dp.laplace(0.0, 2 * c / epsilon), [], 0
    while i < len(qs) and len(found) <= c:
        if dp.laplace(qs[i], 4 * c / epsilon) >= bar:
            found.append(i)
            bar = dp.laplace(0.0, 2 * c / epsilon)
        i += 1
    return found


@dp.mechanism(private={"words": dp.add_remove(str)})
def wrong_keys_that_may_repeat(words: list[str], keys: list[str], epsilon: float = 1.0):
    counts = dict.fromkeys(keys, 0)
    for word in words:
        if word in counts:
            counts[word] += 1
    return [dp.laplace(counts[key], 1 / epsilon) for key in keys]


@dp.mechanism(private={"qs": dp.linf(1)}, rho=0.001)
def wrong_selection_in_rho(qs: list[float]):
    return dp.select(qs, 22.0)  # sqrt(500), or 22.4, is just enough


@dp.mechanism(private={"x": dp.within(1)}, epsilon=0.8, delta=1e-6)
def wrong_advanced_composition(x: float):
    return [dp.laplace(x, 150.0) for _ in range(1000)]


@dp.mechanism(private={"n": dp.within(1)}, epsilon=1.0, delta=1e-5)
def wrong_discrete_gaussian(n: int):
    return dp.discrete_gaussian(n, 3.6)


@dp.mechanism(
    private={"x": dp.within(1)}, epsilon=lambda rho, delta: 2 * math.sqrt(rho * math.log(1 / delta))
)
def wrong_conversion_without_its_first_term(x: float, rho: float = 50.0, delta: float = 1e-3):
    return dp.gaussian(x, math.sqrt(1 / (2 * rho)))


@dp.mechanism(private={"truth": dp.local(lambda k: range(k))}, assume=lambda k: k >= 2)
def wrong_response_that_wraps_too_far(truth: int, k: int = 4, epsilon: float = 1.0):
    honest = dp.uniform(0, 1) < math.exp(epsilon) / (math.exp(epsilon) + k - 1)
    return truth if honest else (truth + 1 + dp.randrange(k)) % k
