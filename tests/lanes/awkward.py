"""Functions whose lists, dicts, types and paths differ from run to run."""

import math

import dpverify as dp


def filtered(xs):
    bar = dp.laplace(0.0, 1.0)
    return [i for i, x in enumerate(xs) if dp.laplace(x, 1.0) > bar]


def filtered_pairs_sorted(xs):
    kept = [(y, i) for i, y in enumerate(dp.gaussian(xs, 1.0)) if y > 0]
    return sorted(kept, reverse=True)[:2], len(kept)


def ends_of_filtered(xs):
    kept = [y for y in dp.laplace(xs, 2.0) if y > 1]
    return kept[-1] - kept[0], max(kept), kept[1:], sum(kept), kept[::-1]


def grows_by_its_last(xs):
    out = []
    for x in xs:
        y = dp.discrete_laplace(int(x), 2.0)
        if not out or y > out[-1]:
            out.append(y)
        elif y < -1:
            out[0] = None if y < -2 else y
    return out + out[:1]


def stable_histogram(xs):
    out = {}
    for i, x in enumerate(xs):
        y = dp.laplace(x, 1.0)
        if y > 0.5:
            out[i] = y
    return out, out.get(2), 3 in out, len(out)


def random_keys(xs):
    counts = {"a": 0, "b": 0, "c": 0}
    for x in xs:
        counts[dp.choice(["a", "b", "c", "d"], [9, 9, 9, 1])] += x
    return counts


def shuffled(xs):
    out = list(xs)
    for i in range(len(out)):
        j = dp.randrange(i + 1)
        out[i], out[j] = out[j], out[i]
    return out


def mixed_types(xs):
    total = 0
    out = []
    for x in xs:
        y = max(0, dp.laplace(x, 1.0))
        total += y
        out.append(y if y > 1 else False if dp.flip(0.5) else "low")
    return total, out, dp.clamp(total, 0, 5)


def nested_exits(xs):
    steps = 0
    while dp.flip(0.8):
        for k in range(dp.randrange(4)):
            if dp.flip(0.2):
                continue
            if dp.flip(0.2):
                break
            if dp.flip(0.05):
                return steps, k
            steps += k + 1
    return steps


def raises_here_and_there(xs):
    k = dp.discrete_laplace(1, 2.0)
    if k == 3:
        raise KeyError(k)
    assert k != 4, "four"
    return xs[k * 2] / k + math.log(dp.laplace(1.0, 1.0)) + dp.laplace(0.0, k + 2)


def past_64_bits(xs):
    n = 1
    for _ in range(9):
        n = n * (dp.randrange(1000) + 2) - 1
    return n % 1009, n > 2**63, float(n), (n << 20) >> 70


def rows_of_lists(xs):
    rows = [[y for y in dp.laplace(xs[:2], 1.0) if y > 0] for _ in range(3)]
    return rows[dp.randrange(3)], [len(row) for row in rows], dp.laplace(rows[0], 1.0)


FUNCTIONS = [
    filtered,
    filtered_pairs_sorted,
    ends_of_filtered,
    grows_by_its_last,
    stable_histogram,
    random_keys,
    shuffled,
    mixed_types,
    nested_exits,
    raises_here_and_there,
    past_64_bits,
    rows_of_lists,
]
