"""Three ways to get TreeHist's client wrong."""

import math

import dpverify as dp
from dpverify.mechanisms.treehist import (
    EXAMPLE,
    ITEM,
    chance_of_lie,
    is_enrolled,
    noisy_bits,
    true_bit,
)
from dpverify.mechanisms.treehist_plan import Plan, assignment, levels

__all__: list[str] = []


@dp.mechanism(private=ITEM, epsilon=lambda plan: plan.epsilon, assume=is_enrolled)
def wrong_report_full_budget(item: int, user: int = 0, plan: Plan = EXAMPLE) -> tuple[bool, bool]:
    """NOT PRIVATE: each of the two bits spends the whole of epsilon.

    Source: `treehist.report`, altered.
    Expected: violated
    """
    return noisy_bits(item, user, plan, 1 / (1 + math.exp(plan.epsilon)))


@dp.mechanism(private=ITEM, epsilon=lambda plan: plan.epsilon, assume=is_enrolled)
def wrong_report_level_from_item(
    item: int, user: int = 0, plan: Plan = EXAMPLE
) -> tuple[int, bool, bool]:
    """NOT PRIVATE: the level, which the server must be told, is chosen with the help of the item.

    Source: `treehist.report`, altered.
    Expected: violated
    """
    _, row, hadamard_row = assignment(user, plan)
    level = 1 + (user + item) % levels(plan)
    of_prefix = true_bit(item, level, row, hadamard_row, plan)
    of_item = true_bit(item, 0, row, hadamard_row, plan)
    lie = chance_of_lie(plan)
    return level, of_prefix != dp.flip(lie), of_item != dp.flip(lie)


@dp.mechanism(private=ITEM, epsilon=lambda plan: plan.epsilon, assume=is_enrolled)
def wrong_report_bare_sign(item: int, user: int = 0, plan: Plan = EXAMPLE) -> tuple[bool, bool]:
    """NOT PRIVATE: the whole item's sign is sent without its flip. A public hash hides nothing.

    Source: `treehist.report`, altered.
    Expected: violated
    """
    level, row, hadamard_row = assignment(user, plan)
    of_prefix = true_bit(item, level, row, hadamard_row, plan)
    return of_prefix != dp.flip(chance_of_lie(plan)), true_bit(item, 0, row, hadamard_row, plan)
