"""Wrong mechanisms aimed at loop summaries, and at facts that could contradict each other."""

import math

import dpverify as dp

NUMBER = dp.mechanism(private={"x": dp.within(1)})
WHOLE = dp.mechanism(private={"n": dp.within(1)})
LINF = dp.mechanism(private={"qs": dp.linf(1)})
UNIT = dp.mechanism(private={"xs": dp.add_remove(dp.reals(0, 1))})
BIT = dp.mechanism(private={"bit": dp.local(bool)})
FLOAT = dp.mechanism(private={"x": dp.local(float)})


# What is known of a variable while the body of its loop is still being read.


@WHOLE
def wrong_division_in_the_first_round(n: int, rounds: int = 3, epsilon: float = 1.0):
    level, share = n, 0.0
    for i in range(rounds):
        if i == 0:
            share = 1 / (level - 5)  # noqa: F841
        level = level * 2
    return dp.laplace(n, 1 / epsilon)


@NUMBER
def wrong_root_in_a_single_round(x: float, epsilon: float = 1.0):
    level = x
    for _ in range(1):
        level = math.sqrt(level)
    return dp.laplace(x, 1 / epsilon)


@BIT
def wrong_index_from_the_end_in_the_first_round(bit: bool, rounds: int = 2, epsilon: float = 1.0):
    table, place = [0, 0, 1, 0], -2 if bit else -1
    for i in range(rounds):
        if i == 0:
            return table[place]
        place = place * 2
    return 0


@WHOLE
def wrong_lookup_while_the_list_is_empty(n: int, rounds: int = 2, epsilon: float = 1.0):
    out, key = [], n
    for _ in range(rounds):
        out.append(1.0 if out else {0: 1.0}[key])
        key = key // 2
    return out


@NUMBER
def wrong_first_round_with_no_rule(x: float, rounds: int = 2, epsilon: float = 1.0):
    left, shown = 3, 0.0
    for i in range(rounds):
        if i == 0 and left > 0:
            shown = x if "ab"[: i + 2] > "a" else 0.0
        left = left // 2
    return shown


# Facts about a place that the run does not get to.


@NUMBER
def wrong_beside_a_while_loop(x: float, tries: int = 3, epsilon: float = 1.0):
    if tries < 0:
        return x
    i = 0
    while i < tries:
        if dp.flip(0.5):
            break
        i += 1
    return float(i)


@WHOLE
def wrong_sign_beside_a_while_loop(n: int, epsilon: float = 1.0):
    if n < 0:
        return -1
    i = 0
    while i < n:
        if i >= 0:
            break
        i += 1
    return i


@LINF
def wrong_without_enough_queries(qs: list[float], skip: int = 2, epsilon: float = 1.0):
    if len(qs) < skip:
        return math.floor(qs[0]) if qs else 0
    bar, i = dp.laplace(0, 2 / epsilon), 0
    while i < len(qs) - skip:
        if dp.laplace(qs[i], 4 / epsilon) >= bar:
            break
        i += 1
    return i


@NUMBER
def wrong_beside_a_winner(x: float, offer: float = 0.0, epsilon: float = 1.0):
    score = offer if offer > 0 else None
    if score is None:
        return math.floor(x)
    return dp.argmax([score, 0.0])


@NUMBER
def wrong_beside_a_sort(x: float, size: int = 0, epsilon: float = 1.0):
    score = 1.0 if size > 0 else None
    if size < 0.5:
        return x
    return sorted([score, 0.0, 2.0])[0]


@NUMBER
def wrong_beside_a_largest(x: float, size: int = 0, epsilon: float = 1.0):
    score = 1.0 if size > 0 else None
    if size < 0.5:
        return math.floor(x)
    return dp.argmax([score, 0.0])


@dp.mechanism(private={"word": dp.local(["a", "z"])})
def wrong_order_of_words_in_a_loop(word: str, rounds: int = 2, epsilon: float = 1.0):
    for _ in range(rounds):  # noqa: SIM110
        if dp.argmax([word, "m"]) == 0:
            return True
    return False


@FLOAT
def wrong_nan_wins_in_a_loop(x: float, rounds: int = 2, epsilon: float = 1.0):
    score = x if math.isnan(x) else 0.0
    for _ in range(rounds):  # noqa: SIM110
        if dp.argmax([score, 1.0]) == 0:
            return True
    return False


@dp.mechanism(private={"xs": dp.add_remove(lambda lo, hi: dp.reals(lo, hi, nan=True))})
def wrong_when_only_nan_is_left(xs, lo: float = 1.0, hi: float = 0.0, epsilon: float = 1.0):
    if lo > hi and xs:
        return not xs[0] >= lo
    return False


# Closed forms and layouts.


@UNIT
def wrong_rank_in_a_filtered_list(xs: list[float], epsilon: float = 1.0):
    kept = [x for x in xs if x > 0.5]
    return dp.laplace(sum(x for i, x in enumerate(kept) if i % 2 == 0), 1 / epsilon)


@UNIT
def wrong_two_filters_in_step(xs: list[float], epsilon: float = 1.0):
    high, low = [x for x in xs if x > 0.5], [x for x in xs if x <= 0.5]
    return dp.laplace(sum(p * q for p, q in zip(high, low, strict=False)), 0.4 / epsilon)


@UNIT
def wrong_neighbouring_records(xs: list[float], epsilon: float = 1.0):
    jumps = sum(abs(xs[i] - xs[i - 1]) for i in range(len(xs)))
    return dp.laplace(jumps, 1 / epsilon)


@UNIT
def wrong_filter_that_stops(xs: list[float], epsilon: float = 1.0):
    kept = []
    for x in xs:
        if x == 0:
            break
        kept.append(x)
    return dp.laplace(sum(kept), 1 / epsilon)


@UNIT
def wrong_filter_that_overwrites(xs: list[float], epsilon: float = 1.0):
    kept = []
    for x in xs:
        kept = [x for _ in kept]
        kept.append(x)
    return dp.laplace(sum(kept), 1 / epsilon)


@UNIT
def wrong_appended_twice(xs: list[float], epsilon: float = 1.0):
    kept = []
    for x in xs:
        kept.append(x)
        if x > 0.5:
            kept.append(x)
    return dp.laplace(sum(kept), 1 / epsilon)


@UNIT
def wrong_while_with_a_stride(xs: list[float], epsilon: float = 1.0):
    i, total = 0, 0.0
    while i < len(xs):
        total += xs[i]
        i += 2
    return dp.laplace(total, 1 / epsilon)


@UNIT
def wrong_while_one_past_the_end(xs: list[float], epsilon: float = 1.0):
    i, total = 0, 0.0
    while i <= len(xs):
        total += xs[i] if i < len(xs) else i
        i += 1
    return dp.laplace(total, 1 / epsilon)


@UNIT
def wrong_inner_loop_over_the_same_list(xs: list[float], epsilon: float = 1.0):
    return dp.laplace(sum(1 for p in xs for q in xs if p < q), 2 / epsilon)


@LINF
def wrong_running_list(qs: list[float], epsilon: float = 1.0):
    out = [0.0]
    for q in qs:
        out.append(out[-1] + q)
    return dp.laplace(out[-1], 1 / epsilon)


@LINF
def wrong_two_marks_a_round(qs: list[float], epsilon: float = 1.0):
    marked = [False] * len(qs)
    for i in range(min(1, len(qs))):
        marked[i] = marked[-1] = True
    return [dp.laplace(q, 1 / epsilon) if m else 0.0 for q, m in zip(qs, marked, strict=True)]


@NUMBER
def wrong_while_to_a_fraction(x: float, limit: float = 1.5, epsilon: float = 1.0):
    out, i = [], 0
    while i < limit:
        out.append(dp.laplace(x, limit / epsilon))
        i += 1
    return out


@NUMBER
def wrong_retry_until_positive(x: float, epsilon: float = 1.0):
    while True:
        noisy = dp.laplace(x, 1 / epsilon)
        if noisy > 0 and noisy < 1 + x:
            return noisy


@NUMBER
def wrong_after_three_swaps(x: float, rounds: int = 3, epsilon: float = 1.0):
    first, second, third, fourth = 0.0, 0.0, 0.0, x
    for _ in range(rounds):
        first, second, third = second, third, fourth
    return first


@BIT
def wrong_type_after_two_rounds(bit: bool, rounds: int = 2, epsilon: float = 1.0):
    shown, waiting = 1, 1
    for _ in range(rounds):
        shown, waiting = waiting, 1.0 if bit else 1
    return shown


@BIT
def wrong_text_after_two_rounds(bit: bool, rounds: int = 2, epsilon: float = 1.0):
    shown, waiting = "a", "b"
    for _ in range(rounds):
        shown, waiting = waiting, "c" if bit else "d"
    return shown


# Finite draws.


@BIT
def wrong_one_coin_for_two_answers(bit: bool, epsilon: float = 1.0):
    honest = dp.flip(math.exp(epsilon) / (1 + math.exp(epsilon)))
    return (bit if honest else not bit), (bit if honest else False)


@dp.mechanism(private={"v": dp.local(lambda k: range(k + 1))}, assume=lambda k: k >= 2)
def wrong_value_that_no_lie_gives(v: int, k: int = 3, epsilon: float = 1.0):
    keep = (math.exp(epsilon) - 1) / (math.exp(epsilon) + k - 1)
    return v if dp.flip(keep) else dp.randrange(k)


@dp.mechanism(private={"bit": dp.local(bool)}, epsilon=1.0)
def wrong_weight_of_zero(bit: bool):
    return dp.choice(["a", "b", "c"], [1, 1, 0.01 if bit else 0])


@dp.mechanism(private={"bit": dp.local(bool)}, epsilon=math.log(3))
def wrong_coin_kept_across_rounds(bit: bool, rounds: int = 2):
    lie = dp.flip(0.25)
    return [bit != lie if i % 2 else lie for i in range(rounds)]


@dp.mechanism(private={"bit": dp.local(bool)}, epsilon=1.0)
def wrong_size_of_a_draw(bit: bool):
    return dp.randrange(100 + bit)


@LINF
def wrong_selection_among_the_positive(qs: list[float], epsilon: float = 1.0):
    return dp.select([q for q in qs if q > 0] + [0.0], 2 / epsilon)
