"""The six sparse vectors that Lyu, Su and Li (2017) compare. Only the first two are private.

Each says, answer by answer, whether it is above a threshold. Those that take one threshold an
answer stop at the end of the shorter list.
"""

import dpverify as dp

__all__ = ["lyu_1", "lyu_2"]

TEN_ZEROS = (0.0,) * 10


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1)
def lyu_1(
    answers: list[float],
    thresholds: tuple[float, ...] = TEN_ZEROS,
    cutoff: int = 1,
    epsilon: float = 1.0,
) -> list[bool]:
    """One draw of noise for all the thresholds; stops after `cutoff` hits.

    Source: Lyu, Su and Li (2017), Algorithm 1.
    Expected: proved
    """
    offset = dp.laplace(0.0, 2 / epsilon)
    out = []
    hits = 0
    for answer, threshold in zip(answers, thresholds, strict=False):
        above = dp.laplace(answer, 4 * cutoff / epsilon) >= threshold + offset
        out.append(above)
        hits += above
        if hits >= cutoff:
            break
    return out


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1)
def lyu_2(
    answers: list[float], threshold: float = 0.0, cutoff: int = 1, epsilon: float = 1.0
) -> list[bool]:
    """Draws the threshold again after each hit.

    Source: Lyu, Su and Li (2017), Algorithm 2.
    Expected: proved
    """
    bar = dp.laplace(threshold, 2 * cutoff / epsilon)
    out = []
    hits = 0
    for answer in answers:
        if dp.laplace(answer, 4 * cutoff / epsilon) >= bar:
            out.append(True)
            hits += 1
            if hits >= cutoff:
                break
            bar = dp.laplace(threshold, 2 * cutoff / epsilon)
        else:
            out.append(False)
    return out


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1)
def wrong_lyu_3(
    answers: list[float], threshold: float = 0.0, cutoff: int = 1, epsilon: float = 1.0
) -> list[float | bool]:
    """NOT PRIVATE: a hit releases its noisy answer, which gives away a bound on the threshold.

    Source: Lyu, Su and Li (2017), Algorithm 3.
    Expected: violated
    """
    bar = dp.laplace(threshold, 2 / epsilon)
    out: list[float | bool] = []
    hits = 0
    for answer in answers:
        noisy = dp.laplace(answer, 2 * cutoff / epsilon)
        if noisy >= bar:
            out.append(noisy)
            hits += 1
            if hits >= cutoff:
                break
        else:
            out.append(False)
    return out


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1)
def wrong_lyu_4(
    answers: list[float], threshold: float = 0.0, cutoff: int = 1, epsilon: float = 1.0
) -> list[bool]:
    """NOT PRIVATE at epsilon: it costs (1 + 6 * cutoff) * epsilon / 4.

    Source: Lyu, Su and Li (2017), Algorithm 4.
    Expected: violated
    """
    bar = dp.laplace(threshold, 4 / epsilon)
    out = []
    hits = 0
    for answer in answers:
        above = dp.laplace(answer, 4 / (3 * epsilon)) >= bar
        out.append(above)
        hits += above
        if hits >= cutoff:
            break
    return out


@dp.mechanism(private={"answers": dp.linf(1)})
def wrong_lyu_5(answers: list[float], threshold: float = 0.0, epsilon: float = 1.0) -> list[bool]:
    """NOT PRIVATE: the answers get no noise, and it never stops.

    Source: Lyu, Su and Li (2017), Algorithm 5.
    Expected: violated
    """
    bar = dp.laplace(threshold, 2 / epsilon)
    return [answer >= bar for answer in answers]


@dp.mechanism(private={"answers": dp.linf(1)})
def wrong_lyu_6(
    answers: list[float], thresholds: tuple[float, ...] = TEN_ZEROS, epsilon: float = 1.0
) -> list[bool]:
    """NOT PRIVATE: there is no cutoff, so the loss grows with the length.

    Source: Lyu, Su and Li (2017), Algorithm 6.
    Expected: violated
    """
    offset = dp.laplace(0.0, 2 / epsilon)
    out = []
    for answer, threshold in zip(answers, thresholds, strict=False):
        out.append(dp.laplace(answer, 2 / epsilon) >= threshold + offset)
    return out
