"""Right mechanisms from the literature that are of the kinds which docs/proofs.md lists as open."""

import dpverify as dp
from tests.prove.textbook_choices import ANSWERS
from tests.prove.textbook_statistics import VISIT


@dp.mechanism(private={"words": dp.add_remove(str)})
def distinct_count_by_a_set(words: list[str], epsilon: float = 1.0):
    return dp.laplace(len(set(words)), 1 / epsilon)


@dp.mechanism(private={"rows": dp.add_remove(VISIT, by="user")}, assume=lambda cap: cap > 0)
def user_level_sum(rows, cap: float = 60.0, epsilon: float = 1.0):
    totals = {}
    for row in rows:
        totals[row["user"]] = totals.get(row["user"], 0.0) + row["seconds"]
    return dp.laplace(sum(min(total, cap) for total in totals.values()), cap / epsilon)


@dp.mechanism(private={"rows": dp.add_remove(VISIT, by="user")}, assume=lambda limit: limit >= 1)
def user_level_count(rows, limit: int = 3, epsilon: float = 1.0):
    seen = {}
    kept = 0
    for row in rows:
        used = seen.get(row["user"], 0)
        if used < limit:
            seen[row["user"]] = used + 1
            kept += 1
    return dp.laplace(kept, limit / epsilon)


@dp.mechanism(private={"xs": dp.linf(1)})
def noisy_median_of_answers(xs: list[float], epsilon: float = 1.0):
    if not xs:
        return None
    return dp.laplace(sorted(xs)[len(xs) // 2], 1 / epsilon)


@dp.mechanism(private=ANSWERS)
def noisy_max_with_its_gap(answers: list[float], epsilon: float = 1.0):
    if len(answers) < 2:
        return None
    noisy = dp.laplace(answers, 2 / epsilon)
    best = dp.argmax(noisy)
    second = max(value for i, value in enumerate(noisy) if i != best)
    return best, noisy[best] - second
