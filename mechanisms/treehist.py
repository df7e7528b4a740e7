"""TreeHist: the common items among many users, from two noisy bits a user.

This is the client. `treehist_plan` has the public randomness and `treehist_server` the server.
"""

import math
from typing import Any

import numpy as np

import dpverify as dp
from dpverify.mechanisms.hadamard_response import parity
from dpverify.mechanisms.treehist_plan import STEP, Plan, assignment, is_valid, sketch_hash
from dpverify.mechanisms.treehist_server import (
    Server,
    blocks,
    checked_integers,
    checked_plan,
    checked_users,
    heavy_hitters,
)

__all__ = ["Plan", "Server", "heavy_hitters", "report", "report_all"]

ITEM = {"item": dp.local(lambda plan: range(2**plan.bits))}
EXAMPLE = Plan(users=1_000_000, bits=32, epsilon=2.0)


def is_enrolled(user: int, plan: Plan) -> bool:
    return is_valid(plan) and 0 <= user < plan.users


def true_bit(item: Any, level: Any, row: Any, hadamard_row: Any, plan: Plan) -> Any:
    """Whether the sign of the item's prefix, times its column's Hadamard entry, is negative."""
    column, sign = sketch_hash(item >> (STEP * level), level, row, plan)
    return parity(hadamard_row & column) != sign


def noisy_bits(item: Any, user: Any, plan: Plan, lie: Any) -> tuple[Any, Any]:
    """The bit of the user's prefix and that of the whole item, each flipped with chance `lie`."""
    level, row, hadamard_row = assignment(user, plan)
    of_prefix = true_bit(item, level, row, hadamard_row, plan)
    of_item = true_bit(item, 0, row, hadamard_row, plan)
    return of_prefix != dp.flip(lie), of_item != dp.flip(lie)


def chance_of_lie(plan: Plan) -> float:
    """Each of the two bits gets half the budget."""
    return 1 / (1 + math.exp(plan.epsilon / 2))


@dp.mechanism(private=ITEM, epsilon=lambda plan: plan.epsilon, assume=is_enrolled)
def report(item: int, user: int = 0, plan: Plan = EXAMPLE) -> tuple[bool, bool]:
    """All that one user sends. `int` makes NumPy's integers as wide as Python's.

    Source: Bassily, Nissim, Stemmer and Thakurta, 2017.
    Expected: proved
    """
    return noisy_bits(int(item), int(user), plan, chance_of_lie(plan))


def report_all(items: Any, plan: Plan, users: Any = None) -> np.ndarray:
    """`report` for many users at once, a row each. `items[i]` is held by `users[i]`, or by `i`."""
    plan = checked_plan(plan)
    items = checked_integers(items, 2**plan.bits, "items")
    users = checked_users(users, len(items), plan)
    reports = np.empty((len(items), 2), bool)
    for block in blocks(len(items)):
        lie = np.full(len(reports[block]), chance_of_lie(plan))
        reports[block, 0], reports[block, 1] = noisy_bits(items[block], users[block], plan, lie)
    return reports
