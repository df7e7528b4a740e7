"""Wrong mechanisms, each aimed at a step that a prover could get wrong. None may be proved."""

import functools
import math

import dpverify as dp

NUMBER = dp.mechanism(private={"x": dp.within(1)})
WHOLE = dp.mechanism(private={"n": dp.within(1)})
LINF = dp.mechanism(private={"qs": dp.linf(1)})
UNIT = dp.mechanism(private={"xs": dp.add_remove(dp.reals(0, 1))})
BIT = dp.mechanism(private={"bit": dp.local(bool)})


# What the outcome shows besides its numbers.


@NUMBER
def wrong_scale_from_the_data(x: float, epsilon: float = 1.0):
    return dp.laplace(x, (1 + abs(x)) / epsilon)


@UNIT
def wrong_length(xs: list[float], epsilon: float = 1.0):
    return [dp.laplace(0.0, 1 / epsilon) for _ in xs]


@NUMBER
def wrong_type(x: float, epsilon: float = 1.0):
    noisy = round(dp.laplace(x, 1 / epsilon))
    return noisy if x > 0 else float(noisy)


@NUMBER
def wrong_true_or_one(x: float, epsilon: float = 1.0):
    return True if x > 0 else 1


@NUMBER
def wrong_list_or_tuple(x: float, epsilon: float = 1.0):
    return [0] if x > 0 else (0,)


@NUMBER
def wrong_signed_zero(x: float, epsilon: float = 1.0):
    return 0.0 if x > 0 else -0.0


@UNIT
def wrong_exception(xs: list[float], epsilon: float = 1.0):
    assert xs
    return dp.laplace(sum(xs), 1 / epsilon)


@NUMBER
def wrong_message(x: float, epsilon: float = 1.0):
    if dp.laplace(x, 1 / epsilon) > 0:
        raise ValueError(f"{x} is too large")
    return 0


@UNIT
def wrong_unused_value_that_raises(xs: list[float], epsilon: float = 1.0):
    _mean = sum(xs) / len(xs)
    return dp.laplace(sum(xs), 1 / epsilon)


@dp.mechanism(private={"words": dp.add_remove(["a", "b"])})
def wrong_dict_order(words: list[str], epsilon: float = 1.0):
    counts = {}
    for word in [*words, "a", "b"]:
        counts[word] = counts.get(word, 0) + 1
    return {word: dp.laplace(count, 1 / epsilon) for word, count in counts.items()}


@NUMBER
def wrong_never_returns(x: float, epsilon: float = 1.0):
    while x > 5:
        pass
    return dp.laplace(x, 1 / epsilon)


@LINF
def wrong_winner_that_may_never_return(qs: list[float], epsilon: float = 1.0):
    noisy = dp.laplace(qs, 2 / epsilon)
    while max(noisy) > 0:
        pass
    return dp.argmax(noisy)


# Shifts that the noise does not allow.


@NUMBER
def wrong_one_sided_release(x: float, epsilon: float = 1.0):
    return dp.exponential(x, 1 / epsilon)


@NUMBER
def wrong_gumbel_release(x: float, epsilon: float = 1.0):
    return dp.gumbel(x, 1 / epsilon)


@LINF
def wrong_one_sided_minimum(qs: list[float], epsilon: float = 1.0):
    noisy = dp.exponential(qs, 2 / epsilon)
    return min(range(len(qs)), key=lambda i: noisy[i])


@LINF
def wrong_one_sided_below(qs: list[float], epsilon: float = 1.0):
    bar = dp.exponential(0.0, 2 / epsilon)
    for i, q in enumerate(qs):
        if dp.exponential(q, 4 / epsilon) <= bar:
            return i
    return None


@NUMBER
def wrong_integer_noise_on_a_real(x: float, epsilon: float = 1.0):
    return x + dp.discrete_laplace(0, 1 / epsilon)


@NUMBER
def wrong_uniform_noise(x: float, epsilon: float = 1.0):
    return x + dp.uniform(-1 / epsilon, 1 / epsilon)


@NUMBER
def wrong_stretched(x: float, epsilon: float = 1.0):
    return dp.laplace(0.0, 1 / epsilon) * (100 if x > 0 else 1)


@dp.mechanism(private={"qs": dp.linf(1)})
def wrong_gaussian_noisy_max(qs: list[float], rho: float = 0.5):
    return dp.argmax(dp.gaussian(qs, math.sqrt(2 / rho)))


@dp.mechanism(private={"qs": dp.linf(1)}, epsilon=1.0, delta=1e-5)
def wrong_gaussian_noisy_max_with_delta(qs: list[float]):
    return dp.argmax(dp.gaussian(qs, 8.0))


@dp.mechanism(private={"qs": dp.linf(1)})
def wrong_gaussian_sparse_vector(qs: list[float], rho: float = 0.5):
    bar = dp.gaussian(0.0, 1 / math.sqrt(rho))
    for i, q in enumerate(qs):
        if dp.gaussian(q, 2 / math.sqrt(rho)) >= bar:
            return i
    return None


@NUMBER
def wrong_gaussian_without_delta(x: float, epsilon: float = 1.0):
    return dp.gaussian(x, 1000 / epsilon)


@NUMBER
def wrong_classic_gaussian_at_any_epsilon(x: float, epsilon: float = 0.5, delta: float = 1e-5):
    return dp.gaussian(x, math.sqrt(2 * math.log(1.25 / delta)) / epsilon)


@dp.mechanism(private={"x": dp.within(1)}, epsilon=1.0, delta=1e-5)
def wrong_gaussian_just_off_the_curve(x: float):
    return dp.gaussian(x, 3.73)


@dp.mechanism(private={"xs": dp.add_remove(dp.reals(0, 1), records=3)})
def wrong_group_in_rho(xs: list[float], rho: float = 0.5):
    return dp.gaussian(sum(xs), math.sqrt(3 / (2 * rho)))


@NUMBER
def wrong_reused_noise(x: float, epsilon: float = 1.0):
    noise = dp.laplace(0.0, 10 / epsilon)
    return x + noise, 2 * x + noise


@LINF
def wrong_released_bar(qs: list[float], epsilon: float = 1.0):
    bar = dp.laplace(0.0, 2 / epsilon)
    for i, q in enumerate(qs):
        if dp.laplace(q, 4 / epsilon) >= bar:
            return i, bar
    return None, bar


@LINF
def wrong_whole_order(qs: list[float], epsilon: float = 1.0):
    noisy = dp.laplace(qs, 4 / epsilon)
    order = sorted(range(len(qs)), key=lambda i: -noisy[i])
    return order[:2], order[-1]


@LINF
def wrong_every_leader(qs: list[float], epsilon: float = 1.0):
    best, leaders = -math.inf, []
    for i, q in enumerate(qs):
        if (value := dp.laplace(q, 2 / epsilon)) > best:
            best = value
            leaders.append(i)
    return leaders


@BIT
def wrong_coin_is_shown(bit: bool, epsilon: float = 1.0):
    lie = dp.flip(1 / (1 + math.exp(epsilon)))
    return bit != lie, lie


@BIT
def wrong_coin_is_shown_later(bit: bool, epsilon: float = 1.0):
    lie = dp.flip(1 / (1 + math.exp(epsilon)))
    return bit != lie, dp.laplace(int(lie), 1.0)


@BIT
def wrong_uniform_is_shown(bit: bool, epsilon: float = 1.0):
    return dp.uniform(0, 1) * (2 if bit else 1)


# Claims that fail only far from the defaults.


@dp.mechanism(private={"xs": dp.add_remove(dp.reals())}, assume=lambda lo, hi: lo < hi)
def wrong_for_negative_bounds(
    xs: list[float], lo: float = 0.0, hi: float = 1.0, epsilon: float = 1.0
):
    return dp.laplace(sum(dp.clamp(x, lo, hi) for x in xs), hi / epsilon)


@NUMBER
def wrong_for_large_epsilon(x: float, epsilon: float = 1.0):
    return dp.laplace(x, 1 / epsilon if epsilon < 12 else 1 / epsilon**2)


@dp.mechanism(private={"qs": dp.linf(1)}, assume=lambda c: c >= 1)
def wrong_for_a_fractional_cutoff(qs: list[float], c=1, epsilon: float = 1.0):
    out = []
    for q in qs:
        if len(out) < c:
            out.append(dp.laplace(q, c / epsilon))
    return out


@LINF
def wrong_past_32_entries(qs: list[float], epsilon: float = 1.0):
    return qs[32] if len(qs) > 32 else 0.0


@NUMBER
def wrong_by_a_millionth(x: float, epsilon: float = 1.0):
    return dp.laplace(x, 0.999999 / epsilon)


# Python's own meaning.


@WHOLE
def wrong_remainder_of_a_negative(n: int, epsilon: float = 1.0):
    return dp.discrete_laplace(n % 10 if n <= 0 else 0, 1 / epsilon)


@WHOLE
def wrong_floor_division_of_a_negative(n: int, epsilon: float = 1.0):
    return dp.clamp(n, -1, 0) // 2


@dp.mechanism(private={"xs": dp.add_remove(dp.reals(nan=True))})
def wrong_nan_through_min_and_max(xs: list[float], epsilon: float = 1.0):
    return dp.laplace(sum(min(max(x, 0.0), 1.0) for x in xs), 1 / epsilon)


@UNIT
def wrong_position_of_a_record(xs: list[float], epsilon: float = 1.0):
    return dp.laplace(sum(x for i, x in enumerate(xs) if i % 2), 1 / epsilon)


@UNIT
def wrong_first_records(xs: list[float], epsilon: float = 1.0):
    return dp.laplace(xs[:2], 1 / epsilon) if len(xs) > 2 else dp.laplace([0.0, 0.0], 1 / epsilon)


@dp.mechanism(private={"rows": dp.add_remove({"user": int, "x": dp.reals(0, 1)}, by="user")})
def wrong_for_a_user_with_many_rows(rows: list[dict], epsilon: float = 1.0):
    return dp.laplace(sum(row["x"] for row in rows), 1 / epsilon)


@NUMBER
def wrong_alias(x: float, epsilon: float = 1.0):
    out = []
    same = out
    same.append(x)
    return out


@NUMBER
def wrong_late_binding(x: float, epsilon: float = 1.0):
    value = dp.laplace(x, 1 / epsilon)

    def read():
        return value

    value = x
    return read()


def _shadowing():
    def round(value):
        return value

    @NUMBER
    def wrong_shadowed_builtin(x: float, epsilon: float = 1.0):
        return round(dp.clamp(x, 0.0, 0.25))

    return wrong_shadowed_builtin


wrong_shadowed_builtin = _shadowing()


def _leaking(function):
    @functools.wraps(function)
    def wrapper(x, epsilon=1.0):
        return function(x, epsilon), x

    return wrapper


@NUMBER
@_leaking
def wrong_wrapper(x: float, epsilon: float = 1.0):
    return dp.laplace(x, 1 / epsilon)


@NUMBER
def wrong_callee(x: float, epsilon: float = 1.0):
    return dp.laplace(x, 0.5 / epsilon)


@NUMBER
def wrong_caller(x: float, epsilon: float = 1.0):
    return wrong_callee(x, epsilon)


SEEN = []


@NUMBER
def wrong_global_state(x: float, epsilon: float = 1.0):
    SEEN.append(x)
    return SEEN[-1]
