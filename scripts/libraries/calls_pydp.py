"""python-dp 1.1.5. A user count of 1 against 0 spends all of delta."""

from pydp.algorithms.partition_selection import create_partition_strategy

import dpverify as dp

STRATEGY = create_partition_strategy("truncated_geometric", 1.0, 0.01, 1)


@dp.mechanism(
    private={"users": dp.within(1, bounds=(0, 1_000_000))}, epsilon=1.0, delta=0.01, proof=False
)
def partition_selection(users: int):
    return STRATEGY.should_keep(users)
