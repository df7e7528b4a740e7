"""Noisy max and its kin: add noise to every answer, and say only which one won.

The CheckDP suite is that of Wang, Ding, Kifer and Zhang (2020), and the DP-Sniper suite that of
Bichsel, Steffen, Bogunovic and Vechev (2021).
"""

import math

import dpverify as dp

__all__ = [
    "noisy_max",
    "noisy_max_exponential",
    "noisy_max_gumbel",
    "noisy_min",
    "top_k",
    "winner_and_value",
]


@dp.mechanism(private={"answers": dp.linf(1)})
def noisy_max(answers: list[float], epsilon: float = 1.0) -> int:
    """The index of the largest answer, after Laplace noise.

    Source: the CheckDP suite.
    Expected: proved
    """
    return dp.argmax([dp.laplace(answer, 2 / epsilon) for answer in answers])


@dp.mechanism(private={"answers": dp.linf(1)})
def wrong_noisy_max(answers: list[float], epsilon: float = 1.0) -> float:
    """NOT PRIVATE: it returns the largest noisy answer, which bounds all the others.

    Source: the CheckDP suite.
    Expected: violated
    """
    return max(dp.laplace(answer, 2 / epsilon) for answer in answers)


@dp.mechanism(private={"answers": dp.linf(1)})
def noisy_max_exponential(answers: list[float], epsilon: float = 1.0) -> int:
    """The index of the largest answer, after exponential noise.

    Source: the CheckDP suite.
    Expected: proved
    """
    return dp.argmax(dp.exponential(answers, 2 / epsilon))


@dp.mechanism(private={"answers": dp.linf(1)})
def wrong_noisy_max_exponential(answers: list[float], epsilon: float = 1.0) -> float:
    """NOT PRIVATE: it returns the value, which is never below the largest true answer.

    Source: the DP-Sniper suite.
    Expected: violated
    """
    return max(dp.exponential(answers, 2 / epsilon))


@dp.mechanism(private={"answers": dp.linf(1)})
def noisy_max_gumbel(answers: list[float], epsilon: float = 1.0) -> int:
    """The index of the largest answer, after Gumbel noise: the exponential mechanism again.

    Source: the CheckDP suite.
    Expected: proved
    """
    return dp.argmax(dp.gumbel(answers, 2 / epsilon))


@dp.mechanism(private={"answers": dp.linf(1)})
def wrong_noisy_max_gumbel(answers: list[float], epsilon: float = 1.0) -> int:
    """NOT PRIVATE: this scale is enough only if all answers move the same way.

    Source: `noisy_max_gumbel`, altered.
    Expected: violated
    """
    return dp.argmax(dp.gumbel(answers, 1 / epsilon))


@dp.mechanism(private={"answers": dp.linf(1)})
def noisy_min(answers: list[float], epsilon: float = 1.0) -> int:
    """The index of the smallest answer, after Laplace noise; 0 if there is none.

    Source: `noisy_max`, mirrored.
    Expected: proved
    """
    winner, lowest = 0, 0.0
    for index, answer in enumerate(answers):
        noisy = dp.laplace(answer, 2 / epsilon)
        if index == 0 or noisy < lowest:
            winner, lowest = index, noisy
    return winner


@dp.mechanism(private={"answers": dp.linf(1)})
def wrong_noisy_min(answers: list[float], epsilon: float = 1.0) -> int:
    """NOT PRIVATE: it remembers the true answer of the leader, not the noisy one.

    Source: `noisy_min`, altered.
    Expected: violated
    """
    winner, lowest = 0, 0.0
    for index, answer in enumerate(answers):
        noisy = dp.laplace(answer, 2 / epsilon)
        if index == 0 or noisy < lowest:
            winner, lowest = index, answer
    return winner


def _next_winner(answers: list[float], taken: list[int], scale: float) -> int:
    winner, highest = 0, -math.inf
    for index, answer in enumerate(answers):
        if index not in taken:
            noisy = dp.laplace(answer, scale)
            if noisy > highest:
                winner, highest = index, noisy
    return winner


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda k: k >= 1)
def top_k(answers: list[float], k: int = 3, epsilon: float = 1.0) -> list[int]:
    """The indices of the `k` largest answers, by rounds of noisy max that share the budget.

    Source: `noisy_max`, repeated.
    Expected: proved
    """
    taken: list[int] = []
    for _ in range(min(k, len(answers))):
        taken.append(_next_winner(answers, taken, 2 * k / epsilon))
    return taken


@dp.mechanism(private={"answers": dp.linf(1)}, assume=lambda k: k >= 1)
def wrong_top_k(answers: list[float], k: int = 3, epsilon: float = 1.0) -> list[int]:
    """NOT PRIVATE: every round spends the whole budget.

    Source: `top_k`, altered.
    Expected: violated
    """
    taken: list[int] = []
    for _ in range(min(k, len(answers))):
        taken.append(_next_winner(answers, taken, 2 / epsilon))
    return taken


@dp.mechanism(private={"answers": dp.linf(1)})
def winner_and_value(answers: list[float], epsilon: float = 1.0) -> tuple[int, float]:
    """Noisy max at half the budget, then the winner's answer with fresh noise.

    Source: `noisy_max`, followed by a Laplace release.
    Expected: proved
    """
    winner = noisy_max(answers, epsilon / 2)
    return winner, dp.laplace(answers[winner], 2 / epsilon)


@dp.mechanism(private={"answers": dp.linf(1)})
def wrong_winner_and_value(answers: list[float], epsilon: float = 1.0) -> tuple[int, float]:
    """NOT PRIVATE: it releases the very draw that won.

    Source: `winner_and_value`, altered.
    Expected: violated
    """
    noisy = dp.laplace(answers, 2 / epsilon)
    winner = dp.argmax(noisy)
    return winner, noisy[winner]
