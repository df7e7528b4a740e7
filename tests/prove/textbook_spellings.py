"""Right mechanisms that each need one more of the prover's ways to read or bound a program."""

import math
import zlib

import dpverify as dp

ANSWERS = {"qs": dp.linf(1)}
ITEM = {"v": dp.local(lambda k: range(k))}
NAMES = ["a", "b", "c"]


@dp.mechanism(private=ITEM, assume=lambda k: k >= 2)
def response_by_selection(v: int, k: int = 4, epsilon: float = 1.0):
    return dp.select([1.0 if i == v else 0.0 for i in range(k)], 1 / epsilon)


@dp.mechanism(private={"v": dp.local(lambda k: range(k))}, assume=lambda k: k >= 2)
def response_by_chances(v: int, k: int = 4, epsilon: float = 1.0):
    p, q = math.exp(epsilon) / (math.exp(epsilon) + k - 1), 1 / (math.exp(epsilon) + k - 1)
    return dp.choice(range(k), [p if i == v else q for i in range(k)])


@dp.mechanism(private={"v": dp.local(lambda dom: dom)}, assume=lambda dom: len(dom) >= 2)
def response_over_a_public_list(v: str, dom: list[str] = NAMES, epsilon: float = 1.0):
    k = len(dom)
    return v if dp.flip((math.exp(epsilon) - 1) / (math.exp(epsilon) - 1 + k)) else dp.choice(dom)


@dp.mechanism(private={"v": dp.local(lambda k: range(k))}, assume=lambda k: k >= 2)
def response_by_a_uniform_draw(v: int, k: int = 4, epsilon: float = 1.0):
    if dp.uniform(0, math.exp(epsilon) + k - 1) < math.exp(epsilon):
        return v
    return (v + 1 + dp.randrange(k - 1)) % k


@dp.mechanism(private={"vs": dp.replace(lambda k: range(k))}, assume=lambda k: k >= 2)
def responses_tallied(vs: list[int], k: int = 4, epsilon: float = 1.0):
    c = [0] * k
    for v in vs:
        r = v if dp.flip((math.exp(epsilon) - 1) / (math.exp(epsilon) - 1 + k)) else dp.randrange(k)
        c[r] += 1
    return c


@dp.mechanism(private=ITEM, assume=lambda k: k >= 2)
def unary_flipped_in_place(v: int, k: int = 4, epsilon: float = 1.0):
    bits = [i == v for i in range(k)]
    p = 1 / (1 + math.exp(epsilon / 2))
    for i in range(k):
        if dp.flip(p):
            bits[i] = not bits[i]
    return bits


@dp.mechanism(private=ITEM, assume=lambda k: k >= 2)
def unary_as_positions(v: int, k: int = 4, epsilon: float = 1.0):
    return [i for i in range(k) if dp.flip(0.5 if i == v else 1 / (math.exp(epsilon) + 1))]


@dp.mechanism(private=ITEM, assume=lambda k: k >= 2)
def unary_in_one_call(v: int, k: int = 4, epsilon: float = 1.0):
    return dp.flip([0.5 if i == v else 1 / (math.exp(epsilon) + 1) for i in range(k)])


@dp.mechanism(private=ITEM, assume=lambda k: k >= 2)
def unary_as_an_integer(v: int, k: int = 4, epsilon: float = 1.0):
    out = 0
    for i in range(k):
        bit = (i == v) != dp.flip(1 / (1 + math.exp(epsilon / 2)))
        out |= bit << i
    return out


@dp.mechanism(private={"v": dp.local(int)}, assume=lambda m, d: m >= 2 and d >= 1)
def count_mean_sketch_client(v: int, m: int = 16, d: int = 4, epsilon: float = 1.0):
    j = dp.randrange(d)
    vec = [-1] * m
    vec[zlib.crc32(f"{j}:{v}".encode()) % m] = 1
    p = 1 / (1 + math.exp(epsilon / 2))
    return j, [-x if dp.flip(p) else x for x in vec]


# In floats the weights overflow, and that leaks.
@dp.mechanism(private=ANSWERS, floating_point=False)
def selection_by_normalised_weights(qs: list[float], epsilon: float = 1.0):
    w = [math.exp(epsilon * q / 2) for q in qs]
    z = sum(w)
    return dp.choice(range(len(qs)), [x / z for x in w])


@dp.mechanism(private=ANSWERS, assume=lambda k: k >= 1)
def selection_with_a_mask(qs: list[float], k: int = 2, epsilon: float = 1.0):
    s, out = list(qs), []
    for _ in range(k):
        i = dp.select(s, 2 * k / epsilon)
        out.append(i)
        s[i] = -math.inf
    return out


@dp.mechanism(private=ANSWERS)
def first_of_a_sort(qs: list[float], epsilon: float = 1.0):
    noisy = dp.laplace(qs, 2 / epsilon)
    return sorted(range(len(qs)), key=lambda i: noisy[i], reverse=True)[0]


@dp.mechanism(private={"qs": dp.linf(lambda s: s)}, assume=lambda s: s > 0)
def noisy_max_of_scaled_answers(qs: list[float], s: float = 1.0, epsilon: float = 1.0):
    best, arg = -math.inf, None
    for i, q in enumerate(qs):
        y = q / s + dp.gumbel(0, 2 / epsilon)
        if y > best:
            best, arg = y, i
    return arg


@dp.mechanism(private=ANSWERS)
def noisy_max_of_weighted_answers(qs: list[float], epsilon: float = 1.0):
    best, arg = -math.inf, -1
    for i in range(len(qs)):
        s = epsilon / 2 * qs[i] + dp.exponential(0, 1)
        if s > best:
            best, arg = s, i
    return arg


@dp.mechanism(private={"xs": dp.add_remove(lambda k: range(1, k + 1))}, assume=lambda k: k >= 1)
def dict_of_ratings(xs: list[int], k: int = 5, epsilon: float = 1.0):
    c = {s: 0 for s in range(1, k + 1)}  # noqa: C420
    for x in xs:
        c[x] += 1
    return {s: dp.laplace(n, 1 / epsilon) for s, n in c.items()}


@dp.mechanism(private={"xs": dp.add_remove(lambda names: names)})
def dict_of_public_names(xs: list[str], names: list[str] = NAMES, epsilon: float = 1.0):
    counts = dict.fromkeys(names, 0)
    for x in xs:
        counts[x] += 1
    return {n: dp.laplace(c, 1 / epsilon) for n, c in counts.items()}


@dp.mechanism(
    private={"xs": dp.add_remove(dp.reals())}, assume=lambda lo, hi, k: lo < hi and k >= 1
)
def bins_of_one_width(
    xs: list[float], lo: float = 0.0, hi: float = 1.0, k: int = 5, epsilon: float = 1.0
):
    w = (hi - lo) / k
    out = []
    for b in range(k):
        n = sum(1 for x in xs if lo + b * w <= x < lo + (b + 1) * w)
        out.append(dp.laplace(n, 1 / epsilon))
    return out


@dp.mechanism(
    private={"rows": dp.add_remove(lambda d: (dp.reals(0, 1),) * d)}, assume=lambda d: d >= 1
)
def column_sums_in_place(rows, d: int = 3, epsilon: float = 1.0):
    total = [0.0] * d
    for r in rows:
        for j in range(d):
            total[j] += r[j]
    return dp.laplace(total, d / epsilon)


@dp.mechanism(
    private={"rows": dp.add_remove(lambda u: {"user": range(u), "v": dp.reals(0, 1)}, by="user")},
    assume=lambda cap: cap > 0,
)
def totals_by_user(rows, u: int = 5, cap: float = 2.0, epsilon: float = 1.0):
    t = [0.0] * u
    for r in rows:
        t[r["user"]] += r["v"]
    return dp.laplace(sum(min(x, cap) for x in t), cap / epsilon)


@dp.mechanism(
    private={"rows": dp.add_remove({"user": range(50), "v": dp.reals(0, 1)}, by="user")},
    assume=lambda m: m >= 1,
)
def quota_by_user(rows, m: int = 3, epsilon: float = 1.0):
    used = [0] * 50
    total = 0.0
    for r in rows:
        if used[r["user"]] < m:
            used[r["user"]] += 1
            total += r["v"]
    return dp.laplace(total, m / epsilon)


@dp.mechanism(private={"counts": dp.one_entry(1, bounds=(0, None))})
def counts_above_a_bar(counts: list[int], epsilon: float = 1.0, delta: float = 1e-6):
    t = 1 + math.log(2 / delta) / epsilon
    out = {}
    for i, c in enumerate(counts):
        if c == 0:
            continue
        y = c + dp.discrete_laplace(0, 1 / epsilon)
        if y >= t:
            out[i] = y
    return out


@dp.mechanism(private={"xs": dp.replace(range(30))})
def stability_under_replacement(xs: list[int], epsilon: float = 1.0, delta: float = 1e-6):
    out = [0.0] * 30
    for b in range(30):
        c = xs.count(b)
        if c:
            y = dp.laplace(c, 2 / epsilon)
            out[b] = y if y >= 1 + 2 * math.log(2 / delta) / epsilon else 0.0
    return out


@dp.mechanism(private={"qs": dp.l1(1)})
def differences(qs: list[float], epsilon: float = 1.0):
    return [dp.laplace(b - a, 2 / epsilon) for a, b in zip(qs, qs[1:], strict=False)]  # noqa: RUF007


@dp.mechanism(private={"qs": dp.l1(1)})
def entries_in_reverse(qs: list[float], epsilon: float = 1.0):
    return [dp.laplace(q, 1 / epsilon) for q in reversed(qs)]


@dp.mechanism(private={"qs": dp.l1(1)})
def sums_of_pairs(qs: list[float], epsilon: float = 1.0):
    return [dp.laplace(qs[i] + qs[i + 1], 1 / epsilon) for i in range(0, len(qs) - 1, 2)]


@dp.mechanism(private={"s": dp.one_entry(1)}, assume=lambda depth: depth >= 1)
def tree_of_slices(s: list[float], depth: int = 4, epsilon: float = 1.0):
    return [
        [dp.laplace(sum(s[i : i + 2**level]), depth / epsilon) for i in range(0, len(s), 2**level)]
        for level in range(depth)
    ]


@dp.mechanism(private={"qs": dp.one_entry(1)})
def running_total_against_a_bar(qs: list[float], t: float = 10.0, epsilon: float = 1.0):
    bar = dp.laplace(t, 2 / epsilon)
    total = 0.0
    for i, q in enumerate(qs):
        total += q
        if dp.laplace(total, 2 / epsilon) > bar:
            return i
    return -1


@dp.mechanism(private={"xs": dp.add_remove(dp.reals(0, 100))})
def sum_of_logarithms(xs: list[float], epsilon: float = 1.0):
    return dp.laplace(sum(math.log(1 + x) for x in xs), math.log(101) / epsilon)


@dp.mechanism(private={"xs": dp.add_remove((dp.reals(-1, 1), [-1, 1]))}, assume=lambda t: t >= 1)
def logistic_descent(xs, t: int = 5, rho: float = 1.0):
    w = 0.0
    for _ in range(t):
        g = sum(-y * x / (1 + math.exp(y * w * x)) for x, y in xs)
        w -= 0.1 * dp.gaussian(g, math.sqrt(t / (2 * rho)))
    return w


@dp.mechanism(
    private={"pts": dp.add_remove((dp.reals(), dp.reals(), dp.reals()))},
    assume=lambda c, t: c > 0 and t >= 1,
)
def descent_with_clipped_gradients(pts, c: float = 1.0, t: int = 5, rho: float = 1.0):
    w = [0.0, 0.0]
    for _ in range(t):
        g = [0.0, 0.0]
        for a, b, y in pts:
            e = w[0] * a + w[1] * b - y
            ga, gb = e * a, e * b
            f = max(1.0, math.sqrt(ga * ga + gb * gb) / c)
            g = [g[0] + ga / f, g[1] + gb / f]
        g = dp.gaussian(g, c * math.sqrt(t / (2 * rho)))
        w = [w[0] - 0.1 * g[0], w[1] - 0.1 * g[1]]
    return w


@dp.mechanism(private={"rows": dp.add_remove((dp.reals(),) * 3)})
def clipped_in_l1(rows, epsilon: float = 1.0):
    total = [0.0] * 3
    for r in rows:
        norm = max(1.0, sum(abs(x) for x in r))
        total = [t + x / norm for t, x in zip(total, r, strict=False)]
    return dp.laplace(total, 1 / epsilon)


@dp.mechanism(private={"pts": dp.add_remove((dp.reals(), dp.reals()))}, epsilon=1.0, delta=1e-5)
def clipped_to_a_constant(pts):
    sx = sy = 0.0
    for x, y in pts:
        n = math.sqrt(x**2 + y**2)
        if n > 5:
            x, y = 5 * x / n, 5 * y / n
        sx += x
        sy += y
    return dp.gaussian([sx, sy], 20.0)


@dp.mechanism(
    private={"xs": dp.add_remove(dp.reals(0, 1))}, assume=lambda cap: cap is None or cap > 0
)
def cap_that_may_be_none(xs: list[float], cap: float = None, epsilon=1.0):  # noqa: RUF013
    if cap is None:
        cap = 1.0
    return dp.laplace(sum(min(x, cap) for x in xs), cap / epsilon)
