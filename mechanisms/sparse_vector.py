"""Sparse vector and its variants: find the answers that pass a threshold, and pay only for those.

The CheckDP suite is that of Wang, Ding, Kifer and Zhang (2020).
"""

import dpverify as dp

__all__ = [
    "adaptive_sparse_vector",
    "gap_sparse_vector",
    "monotone_above",
    "monotone_below",
    "numeric_sparse_vector",
    "sparse_vector",
]


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1)
def sparse_vector(
    answers: list[float], threshold: float = 0.0, cutoff: int = 1, epsilon: float = 1.0
) -> list[bool]:
    """Whether each answer is above the threshold, until `cutoff` of them are.

    Source: the CheckDP suite.
    Expected: proved
    """
    bar = dp.laplace(threshold, 2 / epsilon)
    out = []
    hits = 0
    for answer in answers:
        above = dp.laplace(answer, 4 * cutoff / epsilon) >= bar
        out.append(above)
        hits += above
        if hits >= cutoff:
            break
    return out


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1)
def wrong_sparse_vector(
    answers: list[float], threshold: float = 0.0, cutoff: int = 1, epsilon: float = 1.0
) -> list[bool]:
    """NOT PRIVATE: the answers' noise is a tenth too small, for a loss of about 1.05 * epsilon.

    Source: the CheckDP suite.
    Expected: violated
    """
    bar = dp.laplace(threshold, 2 / epsilon)
    out = []
    hits = 0
    for answer in answers:
        above = dp.laplace(answer, 3.6 * cutoff / epsilon) >= bar
        out.append(above)
        hits += above
        if hits >= cutoff:
            break
    return out


@dp.mechanism(private={"answers": dp.linf(1, monotone=True)}, assume=lambda cutoff: cutoff >= 1)
def monotone_above(
    answers: list[float], threshold: float = 0.0, cutoff: int = 1, epsilon: float = 1.0
) -> list[bool]:
    """When all answers move the same way, as counts do, half the noise is enough.

    Source: the CheckDP suite.
    Expected: proved
    """
    bar = dp.laplace(threshold, 2 / epsilon)
    out = []
    hits = 0
    for answer in answers:
        above = dp.laplace(answer, 2 * cutoff / epsilon) >= bar
        out.append(above)
        hits += above
        if hits >= cutoff:
            break
    return out


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1)
def wrong_monotone_above(
    answers: list[float], threshold: float = 0.0, cutoff: int = 1, epsilon: float = 1.0
) -> list[bool]:
    """NOT PRIVATE: half the noise, though the answers may move in opposite ways.

    Source: `monotone_above`, altered.
    Expected: violated
    """
    bar = dp.laplace(threshold, 2 / epsilon)
    out = []
    hits = 0
    for answer in answers:
        above = dp.laplace(answer, 2 * cutoff / epsilon) >= bar
        out.append(above)
        hits += above
        if hits >= cutoff:
            break
    return out


@dp.mechanism(private={"answers": dp.linf(1, monotone=True)}, assume=lambda cutoff: cutoff >= 1)
def monotone_below(
    answers: list[float], threshold: float = 0.0, cutoff: int = 1, epsilon: float = 1.0
) -> list[bool]:
    """As `monotone_above`, but a hit is an answer below the threshold.

    Source: the CheckDP suite.
    Expected: proved
    """
    bar = dp.laplace(threshold, 2 / epsilon)
    out = []
    hits = 0
    for answer in answers:
        below = dp.laplace(answer, 2 * cutoff / epsilon) <= bar
        out.append(below)
        hits += below
        if hits >= cutoff:
            break
    return out


@dp.mechanism(private={"answers": dp.linf(1, monotone=True)}, assume=lambda cutoff: cutoff >= 1)
def wrong_monotone_below(
    answers: list[float], threshold: float = 0.0, cutoff: int = 1, epsilon: float = 1.0
) -> list[bool]:
    """NOT PRIVATE: it halves the noise twice.

    Source: `monotone_below`, altered.
    Expected: violated
    """
    bar = dp.laplace(threshold, 2 / epsilon)
    out = []
    hits = 0
    for answer in answers:
        below = dp.laplace(answer, cutoff / epsilon) <= bar
        out.append(below)
        hits += below
        if hits >= cutoff:
            break
    return out


@dp.mechanism(
    private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1, floating_point=False
)
def gap_sparse_vector(
    answers: list[float], threshold: float = 0.0, cutoff: int = 1, epsilon: float = 1.0
) -> list[float]:
    """A hit also says by how much it passed the noisy threshold, at no further cost.

    That holds over the reals only. In doubles it leaks at a threshold such as 8192, where the
    spacing of doubles changes: the gap's last bit tells that the noisy threshold fell below it.
    At the default threshold of 0, the noise calls' grid makes the subtraction exact.

    Source: the CheckDP suite.
    Expected: proved
    """
    bar = dp.laplace(threshold, 2 / epsilon)
    out = []
    hits = 0
    for answer in answers:
        noisy = dp.laplace(answer, 4 * cutoff / epsilon)
        if noisy >= bar:
            out.append(noisy - bar)
            hits += 1
            if hits >= cutoff:
                break
        else:
            out.append(0.0)
    return out


@dp.mechanism(
    private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1, floating_point=False
)
def wrong_gap_sparse_vector(
    answers: list[float], threshold: float = 0.0, cutoff: int = 1, epsilon: float = 1.0
) -> list[float]:
    """NOT PRIVATE: a hit releases its noisy answer in place of the gap.

    Source: the CheckDP suite.
    Expected: violated
    """
    bar = dp.laplace(threshold, 2 / epsilon)
    out = []
    hits = 0
    for answer in answers:
        noisy = dp.laplace(answer, 4 * cutoff / epsilon)
        if noisy >= bar:
            out.append(noisy)
            hits += 1
            if hits >= cutoff:
                break
        else:
            out.append(0.0)
    return out


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1)
def numeric_sparse_vector(
    answers: list[float], threshold: float = 0.0, cutoff: int = 1, epsilon: float = 1.0
) -> list[float | None]:
    """A hit releases its answer with fresh noise, for a third of the budget.

    Source: the CheckDP suite.
    Expected: proved
    """
    bar = dp.laplace(threshold, 3 / epsilon)
    out: list[float | None] = []
    hits = 0
    for answer in answers:
        if dp.laplace(answer, 6 * cutoff / epsilon) >= bar:
            out.append(dp.laplace(answer, 3 * cutoff / epsilon))
            hits += 1
            if hits >= cutoff:
                break
        else:
            out.append(None)
    return out


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1)
def wrong_numeric_sparse_vector(
    answers: list[float], threshold: float = 0.0, cutoff: int = 1, epsilon: float = 1.0
) -> list[float | None]:
    """NOT PRIVATE: the releases alone spend the whole budget.

    Source: `numeric_sparse_vector`, altered.
    Expected: violated
    """
    bar = dp.laplace(threshold, 3 / epsilon)
    out: list[float | None] = []
    hits = 0
    for answer in answers:
        if dp.laplace(answer, 6 * cutoff / epsilon) >= bar:
            out.append(dp.laplace(answer, cutoff / epsilon))
            hits += 1
            if hits >= cutoff:
                break
        else:
            out.append(None)
    return out


@dp.mechanism(
    private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1, floating_point=False
)
def adaptive_sparse_vector(
    answers: list[float],
    threshold: float = 0.0,
    margin: float = 2.0,
    cutoff: int = 1,
    epsilon: float = 1.0,
) -> list[float]:
    """Gap sparse vector that pays half price for an answer that passes by `margin`.

    Source: the CheckDP suite.
    Expected: proved
    """
    bar = dp.laplace(threshold, 2 / epsilon)
    out = []
    spent = epsilon / 2
    for answer in answers:
        if spent > epsilon - epsilon / (2 * cutoff):
            break
        rough = dp.laplace(answer, 8 * cutoff / epsilon)
        if rough - bar >= margin:
            out.append(rough - bar)
            spent += epsilon / (4 * cutoff)
        else:
            fine = dp.laplace(answer, 4 * cutoff / epsilon)
            if fine - bar >= 0:
                out.append(fine - bar)
                spent += epsilon / (2 * cutoff)
            else:
                out.append(0.0)
    return out


@dp.mechanism(
    private={"answers": dp.linf(1)}, assume=lambda cutoff: cutoff >= 1, floating_point=False
)
def wrong_adaptive_sparse_vector(
    answers: list[float],
    threshold: float = 0.0,
    margin: float = 2.0,
    cutoff: int = 1,
    epsilon: float = 1.0,
) -> list[float]:
    """NOT PRIVATE: a hit releases its noisy answer in place of the gap.

    Source: the CheckDP suite.
    Expected: violated
    """
    bar = dp.laplace(threshold, 2 / epsilon)
    out = []
    spent = epsilon / 2
    for answer in answers:
        if spent > epsilon - epsilon / (2 * cutoff):
            break
        rough = dp.laplace(answer, 8 * cutoff / epsilon)
        if rough - bar >= margin:
            out.append(rough)
            spent += epsilon / (4 * cutoff)
        else:
            fine = dp.laplace(answer, 4 * cutoff / epsilon)
            if fine - bar >= 0:
                out.append(fine)
                spent += epsilon / (2 * cutoff)
            else:
                out.append(0.0)
    return out
