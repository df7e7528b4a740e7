"""Right sparse vectors, in unlike spellings and in company with other mechanisms."""

import math

import dpverify as dp
from dpverify.mechanisms.sparse_vector import sparse_vector


def over(relation, **more):
    return dp.mechanism(private={"qs": relation}, assume=lambda c: c >= 1, **more)


LINF, MONOTONE = over(dp.linf(1)), over(dp.linf(1, monotone=True))
IDEAL = over(dp.linf(1), floating_point=False)
ONCE = dp.mechanism(private={"qs": dp.linf(1)})


@LINF
def while_with_count(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar = dp.laplace(t, 2 / epsilon)
    out, count, i = [], 0, 0
    while count < c and i < len(qs):
        if dp.laplace(qs[i], 4 * c / epsilon) >= bar:
            out.append("yes")
            count += 1
        else:
            out.append("no")
        i += 1
    return out


@LINF
def indices_counted_from_output(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar = dp.laplace(t, 2 / epsilon)
    found = []
    for i, q in enumerate(qs):
        if dp.laplace(q, 4 * c / epsilon) < bar:
            continue
        found.append(i)
        if len(found) == c:
            return found
    return found


@LINF
def counting_down(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar = dp.laplace(t, 2 / epsilon)
    left, out = c, []
    for i in range(len(qs)):
        if left == 0:
            break
        hit = bar < dp.laplace(qs[i], 4 * c / epsilon)
        left -= 1 if hit else 0
        out += [int(hit)]
    return tuple(out)


@LINF
def sum_of_output(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar = dp.laplace(t, 2 / epsilon)
    out = []
    for q in qs:
        out.append(dp.laplace(q, 4 * c / epsilon) >= bar)
        if sum(out) >= c:
            break
    return out


@LINF
def count_in_loop_condition(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar = dp.laplace(t, 2 / epsilon)
    out = []
    while len(out) < len(qs) and out.count("above") < c:
        out.append("above" if dp.laplace(qs[len(out)], 4 * c / epsilon) >= bar else "below")
    return out


@ONCE
def comparison_in_loop_condition(qs: list[float], t: float = 0.0, epsilon: float = 1.0):
    bar = dp.laplace(t, 2 / epsilon)
    i = 0
    while i < len(qs) and dp.laplace(qs[i], 4 / epsilon) < bar:
        i += 1
    return i


@ONCE
def early_return(qs: list[float], t: float = 0.0, epsilon: float = 1.0):
    bar = dp.laplace(t, 2 / epsilon)
    for i, q in enumerate(qs):
        if dp.laplace(q, 4 / epsilon) >= bar:
            return i
    return None


@ONCE
def any_above(qs: list[float], t: float = 0.0, epsilon: float = 1.0):
    bar = dp.laplace(t, 2 / epsilon)
    return any(dp.laplace(q, 4 / epsilon) >= bar for q in qs)


@ONCE
def noise_drawn_ahead(qs: list[float], t: float = 0.0, epsilon: float = 1.0):
    bar = dp.laplace(t, 2 / epsilon)
    noisy = dp.laplace(qs, 4 / epsilon)
    for i, value in enumerate(noisy):
        if value >= bar:
            return i
    raise ValueError("nothing is above the threshold")


@ONCE
def flag_in_place_of_break(qs: list[float], t: float = 0.0, epsilon: float = 1.0):
    bar = dp.laplace(t, 2 / epsilon)
    done, out = False, []
    for q in qs:
        if not done:
            done = dp.laplace(q, 4 / epsilon) >= bar
            out.append(done)
    return out


@LINF
def silent_after_cutoff(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar = dp.laplace(t, 2 / epsilon)
    out = [None] * len(qs)
    hits = 0
    for i, q in enumerate(qs):
        if hits < c:
            out[i] = dp.laplace(q, 4 * c / epsilon) >= bar
            hits += out[i]
    return out


@IDEAL
def noise_added_by_hand(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar = t + dp.laplace(0, 2 / epsilon)
    out, hits = [], 0
    for q in qs:
        if q + 4 * c / epsilon * dp.laplace(0, 1) - bar >= 0:
            out.append(1)
            hits += 1
            if hits >= c:
                break
        else:
            out.append(0)
    return out


@LINF
def integer_noise(qs: list[int], t: int = 0, c: int = 1, epsilon: float = 1.0):
    bar = dp.discrete_laplace(t, 2 / epsilon)
    out = []
    for i, q in enumerate(qs):
        if dp.discrete_laplace(q, 4 * c / epsilon) > bar:
            out.append(i)
        if len(out) >= c:
            break
    return out


@LINF
def exponential_noise(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar = dp.exponential(t, 2 / epsilon)
    out = []
    for i, q in enumerate(qs):
        if len(out) < c and dp.exponential(q, 4 * c / epsilon) >= bar:
            out.append(i)
    return out


@LINF
def redrawn_while(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar = dp.laplace(t, 2 * c / epsilon)
    found, i = [], 0
    while i < len(qs) and len(found) < c:
        if dp.laplace(qs[i], 4 * c / epsilon) >= bar:
            found.append(i)
            bar = dp.laplace(t, 2 * c / epsilon)
        i += 1
    return found


def _first_above(qs, start, t, epsilon):
    bar = dp.laplace(t, 2 / epsilon)
    for i in range(start, len(qs)):
        if dp.laplace(qs[i], 4 / epsilon) >= bar:
            return i
    return None


@LINF
def redrawn_by_restarting(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    found, start = [], 0
    for _ in range(c):
        i = _first_above(qs, start, t, epsilon / c)
        if i is None:
            break
        found.append(i)
        start = i + 1
    return found


@MONOTONE
def monotone_while(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar, found, i = dp.laplace(t, 2 / epsilon), [], 0
    while len(found) != c and i < len(qs):
        if dp.laplace(qs[i], 2 * c / epsilon) > bar:
            found.append(i)
        i += 1
    return found


@MONOTONE
def monotone_down(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar, left, out = dp.laplace(t, 2 / epsilon), c, []
    for q in qs:
        if dp.laplace(q, 2 * c / epsilon) < bar:
            out.append("-")
            continue
        out.append("+")
        left -= 1
        if not left:
            return out
    return out


@MONOTONE
def monotone_below_while(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar, found, i = dp.laplace(t, 2 / epsilon), [], 0
    while len(found) < c and i < len(qs):
        if bar > dp.laplace(qs[i], 2 * c / epsilon):
            found.append(i)
        i += 1
    return found


@MONOTONE
def monotone_below_down(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar, left, out = dp.laplace(t, 2 / epsilon), c, []
    for q in qs:
        if dp.laplace(q, 2 * c / epsilon) >= bar:
            out.append("+")
            continue
        out.append("-")
        left -= 1
        if left <= 0:
            return out
    return out


@IDEAL
def gap_pairs(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar, out, i = dp.laplace(t, 2 / epsilon), [], 0
    while i < len(qs) and len(out) < c:
        gap = dp.laplace(qs[i], 4 * c / epsilon) - bar
        if gap >= 0:
            out.append((i, gap))
        i += 1
    return out


@IDEAL
def gap_counting_down(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar, out, left = dp.laplace(t, 2 / epsilon), [], c
    for q in qs:
        gap = dp.laplace(q, 4 * c / epsilon) - bar
        out.append(gap if gap > 0 else None)
        left -= out[-1] is not None
        if left == 0:
            break
    return out


@LINF
def numeric_pairs(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    bar, out, i = dp.laplace(t, 3 / epsilon), [], 0
    while i < len(qs) and len(out) < c:
        if dp.laplace(qs[i], 6 * c / epsilon) >= bar:
            out.append((i, dp.laplace(qs[i], 3 * c / epsilon)))
        i += 1
    return out


@LINF
def numeric_afterwards(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    found = indices_counted_from_output(qs, t, c, 2 * epsilon / 3)
    return [(i, dp.laplace(qs[i], 3 * c / epsilon)) for i in found]


@IDEAL
def adaptive_while(
    qs: list[float], t: float = 0.0, m: float = 2.0, c: int = 1, epsilon: float = 1.0
):
    bar, out, left, i = dp.laplace(t, 2 / epsilon), [], epsilon / 2, 0
    while i < len(qs) and left >= epsilon / (2 * c):
        gap = dp.laplace(qs[i], 8 * c / epsilon) - bar
        if gap >= m:
            out.append((i, gap))
            left -= epsilon / (4 * c)
        elif (gap := dp.laplace(qs[i], 4 * c / epsilon) - bar) >= 0:
            out.append((i, gap))
            left -= epsilon / (2 * c)
        i += 1
    return out


@IDEAL
def adaptive_in_units(
    qs: list[float], t: float = 0.0, m: float = 2.0, c: int = 1, epsilon: float = 1.0
):
    bar, out, units = dp.laplace(t, 2 / epsilon), [], 0
    for q in qs:
        rough, fine = dp.laplace(q, 8 * c / epsilon), dp.laplace(q, 4 * c / epsilon)
        if rough >= bar + m:
            out.append(rough - bar)
            units += 1
        elif fine >= bar:
            out.append(fine - bar)
            units += 2
        else:
            out.append(None)
        if units > 2 * c - 2:
            return out
    return out


@LINF
def two_in_a_row(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    return sparse_vector(qs, t, c, epsilon / 2), sparse_vector(qs, t + 1, c, epsilon / 2)


@dp.mechanism(private={"ages": dp.add_remove(range(120))}, assume=lambda c: c >= 1)
def over_counts(
    ages: list[int], limits: list[int], t: float = 5.0, c: int = 1, epsilon: float = 1.0
):
    bar, out = dp.laplace(t, 2 / epsilon), []
    for limit in limits:
        count = sum(1 for age in ages if age >= limit)
        if dp.laplace(count, 2 * c / epsilon) >= bar:
            out.append(limit)
            if len(out) == c:
                break
    return out


@dp.mechanism(private={"xs": dp.add_remove(lambda k: range(k))}, assume=lambda k: k >= 1)
def over_a_histogram(xs: list[int], k: int = 4, t: float = 1.0, epsilon: float = 1.0):
    counts = [0] * k
    for x in xs:
        counts[x] += 1
    return early_return(counts, t, epsilon)


@dp.mechanism(
    private={"qs": dp.linf(lambda d: d)},
    assume=lambda c, d, share: c >= 1 and d > 0 and 0 < share < 1,
)
def any_split(
    qs: list[float], d: float = 2.0, share: float = 0.3, c: int = 1, epsilon: float = 1.0
):
    first = share * epsilon
    bar, out = dp.laplace(0.0, d / first), []
    for i, q in enumerate(qs):
        if dp.laplace(q, 2 * c * d / (epsilon - first)) >= bar:
            out.append(i)
            if len(out) >= c:
                break
    return out


@LINF
def best_split(qs: list[float], t: float = 0.0, c: int = 1, epsilon: float = 1.0):
    first = epsilon / (1 + (2 * c) ** (2 / 3))
    bar, out = dp.laplace(t, 1 / first), []
    for i, q in enumerate(qs):
        if dp.laplace(q, 2 * c / (epsilon - first)) >= bar:
            out.append(i)
            if len(out) >= c:
                break
    return out


@dp.mechanism(
    private={"qs": dp.linf(1)},
    epsilon=lambda e1, e2: e1 + e2,
    assume=lambda e1, e2: min(e1, e2) > 0,
)
def thresholds_by_query(qs: list[float], ts: list[float], e1: float = 0.5, e2: float = 0.5):
    offset = dp.laplace(0.0, 1 / e1)
    for i, q in enumerate(qs):
        if dp.laplace(q, 2 / e2) <= ts[i] + offset:
            return i
    return -1


@dp.mechanism(private={"qs": dp.linf(1)})
def then_gaussian(qs: list[float], t: float = 0.0, epsilon: float = 1.0, delta: float = 1e-6):

    i = early_return(qs, t, epsilon / 2)
    if i is None:
        return None
    return dp.gaussian(qs[i], math.sqrt(2 * math.log(1.25 / delta)) / min(epsilon / 2, 1))
