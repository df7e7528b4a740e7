"""Five programs whose leakage is known exactly, in 22 sizes. The secret is always uniform."""

import numpy as np

import dpverify as dp


@dp.channel(secret={"s": lambda n: range(n + 1)})
def prob_term(s, n):
    cap = 20 if n == 12 else 10
    draws = 1
    while draws < cap and dp.randrange(n) + 1 < s:
        draws += 1
    return draws


@dp.channel(secret={"s": range(201, 701)})
def random_walk(s, n):
    position = 100 * ((s + 49) // 100)
    for _ in range(n):
        position += 10 if dp.flip(0.5) else -10
    return position


@dp.channel(secret={"bits": lambda n: (range(2),) * n})
def reservoir(bits, n):
    kept = n // 2
    slots = list(bits[:kept])
    for i in range(kept, n):
        j = dp.randrange(i + 1)
        if j < kept:
            slots[j] = bits[i]
    return slots


@dp.channel(secret={"uses": lambda n: (range(3),) * n})
def smart_grid(uses, n):
    total = sum(uses) + sum(dp.randrange(3) for _ in range(9 - n))
    return total - 2 if total < 2 else total - 9 if total > 9 else 0


def fresh_window(n):
    start = dp.randrange(n - 14)
    return start, start + 1 + dp.randrange(14)


@dp.channel(secret={"s": lambda n: range(n)})
def window(s, n):
    low, high = fresh_window(n)
    if low <= s <= high:
        low, high = fresh_window(n)
        return low + dp.randrange(high - low + 1)
    return dp.randrange(n)


BITS = {
    prob_term: {5: 0.430464, 7: 0.451762, 9: 0.464170, 12: 0.482959},
    random_walk: {3: 2.521928, 5: 2.467210, 7: 2.345127, 14: 1.966552},
    reservoir: {4: 0.731712, 6: 0.918458, 8: 1.098203, 10: 1.278424, 12: 1.460484},
    smart_grid: {1: 0.065073, 2: 0.137312, 3: 0.218763, 4: 0.312654, 5: 0.424627},
    window: {20: 0.032862, 24: 0.022610, 28: 0.014158, 32: 0.008530},
}
SUBJECTS = [(program, n) for program, sizes in BITS.items() for n in sizes]


def draw(probabilities, each, rng):
    """`each` samples for every row of a matrix: the secrets, and the observations' columns."""
    counts = rng.multinomial(each, probabilities)
    return np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
