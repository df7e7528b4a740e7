"""Right noisy maxima, in unlike spellings."""

import math

import dpverify as dp

LINF = dp.mechanism(private={"qs": dp.linf(1)})
TOP = dp.mechanism(private={"qs": dp.linf(1)}, assume=lambda k: k >= 1)


def _by_loop(noise):
    @LINF
    def by_loop(qs: list[float], epsilon: float = 1.0):
        best, winner = -math.inf, None
        for i, q in enumerate(qs):
            value = noise(q, 2 / epsilon)
            if value > best:
                best, winner = value, i
        return winner

    return by_loop


def _by_index(noise):
    @LINF
    def by_index(qs: list[float], epsilon: float = 1.0):
        noisy = [noise(q, 2 / epsilon) for q in qs]
        return noisy.index(max(noisy))

    return by_index


laplace_loop, exponential_loop, gumbel_loop = map(_by_loop, (dp.laplace, dp.exponential, dp.gumbel))
laplace_index, exponential_index, gumbel_index = map(
    _by_index, (dp.laplace, dp.exponential, dp.gumbel)
)


@LINF
def by_key(qs: list[float], epsilon: float = 1.0):
    return max(range(len(qs)), key=lambda i: dp.laplace(qs[i], 2 / epsilon))


@LINF
def by_pairs(qs: list[float], epsilon: float = 1.0):
    return max((dp.laplace(q, 2 / epsilon), i) for i, q in enumerate(qs))[1]


@LINF
def first_drawn_ahead(qs: list[float], epsilon: float = 1.0):
    best, winner, i = dp.laplace(qs[0], 2 / epsilon), 0, 1
    while i < len(qs):
        value = dp.laplace(qs[i], 2 / epsilon)
        if value <= best:
            i += 1
            continue
        best, winner = value, i
        i += 1
    return winner


@LINF
def best_starts_as_none(qs: list[float], epsilon: float = 1.0):
    best = winner = None
    for i in range(len(qs)):
        value = dp.laplace(qs[i], 2 / epsilon)
        if best is None or value >= best:
            best, winner = value, i
    return winner


@LINF
def only_the_index_is_kept(qs: list[float], epsilon: float = 1.0):
    noisy, winner = dp.laplace(qs, 2 / epsilon), 0
    for i in range(1, len(noisy)):
        if noisy[i] > noisy[winner]:
            winner = i
    return winner


@LINF
def filled_in_place(qs: list[float], epsilon: float = 1.0):
    noisy = [0.0] * len(qs)
    for i in range(len(qs)):
        noisy[i] = dp.laplace(qs[i], 2 / epsilon)
    return dp.argmax(noisy)


@dp.mechanism(private={"qs": dp.linf(1)}, floating_point=False)
def noise_added_by_hand(qs: list[float], epsilon: float = 1.0):
    return dp.argmax([q + dp.laplace(0.0, 2 / epsilon) for q in qs])


@LINF
def smallest_by_negation(qs: list[float], epsilon: float = 1.0):
    return dp.argmax([dp.gumbel(-q, 2 / epsilon) for q in qs])


@LINF
def smallest_by_key(qs: list[int], epsilon: float = 1.0):
    noisy = dp.discrete_laplace(qs, 2 / epsilon)
    return min(range(len(qs)), key=lambda i: noisy[i])


@LINF
def name_of_winner(qs: list[float], names: list[str], epsilon: float = 1.0):
    best, winner = -math.inf, ""
    for name, q in zip(names, qs):  # noqa: B905
        value = dp.laplace(q, 2 / epsilon)
        if value > best:
            best, winner = value, name
    return winner


@dp.mechanism(private={"qs": dp.linf(1, monotone=True)})
def monotone(qs: list[float], epsilon: float = 1.0):
    return dp.argmax(dp.laplace(qs, 1 / epsilon))


@dp.mechanism(private={"votes": dp.add_remove(["red", "green", "blue"])})
def commonest_colour(votes: list[str], epsilon: float = 1.0):
    counts = {"red": 0, "green": 0, "blue": 0}
    for vote in votes:
        counts[vote] += 1
    noisy = {colour: dp.laplace(count, 1 / epsilon) for colour, count in counts.items()}
    return max(noisy, key=noisy.get)


@dp.mechanism(private={"xs": dp.add_remove(dp.reals())})
def best_price(xs: list[float], prices: list[float], epsilon: float = 1.0):
    buyers = [len([x for x in xs if x >= price]) for price in prices]
    return prices[dp.argmax(dp.laplace(buyers, 1 / epsilon))]


@TOP
def top_k_by_sorting(qs: list[float], k: int = 2, epsilon: float = 1.0):
    noisy = dp.gumbel(qs, 2 * k / epsilon)
    return sorted(range(len(qs)), key=lambda i: noisy[i], reverse=True)[:k]


@TOP
def top_k_by_sorting_negated(qs: list[float], k: int = 2, epsilon: float = 1.0):
    noisy = [dp.laplace(q, 2 * k / epsilon) for q in qs]
    order = sorted(range(len(qs)), key=lambda i: -noisy[i])
    return order[:k]


@TOP
def top_k_by_masking(qs: list[float], k: int = 2, epsilon: float = 1.0):
    taken = []
    for _ in range(k):
        noisy = [
            -math.inf if i in taken else dp.laplace(q, 2 * k / epsilon) for i, q in enumerate(qs)
        ]
        taken.append(dp.argmax(noisy))
    return taken


@TOP
def top_k_by_removing(qs: list[float], k: int = 2, epsilon: float = 1.0):
    left, taken = list(range(len(qs))), []
    while left and len(taken) < k:
        winner = left[dp.argmax([dp.laplace(qs[i], 2 * k / epsilon) for i in left])]
        taken.append(winner)
        left = [i for i in left if i != winner]
    return taken


@LINF
def loop_then_release(qs: list[float], epsilon: float = 1.0):
    winner = first_drawn_ahead(qs, epsilon / 2)
    return winner, dp.laplace(qs[winner], 2 / epsilon)
