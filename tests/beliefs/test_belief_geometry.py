"""Counting and overlapping, against lists of points."""

import itertools
import random
from collections import Counter

from dpverify.beliefs import boxes, ties


def random_box(rng, fields):
    starts = [rng.randint(-5, 5) for _ in range(fields)]
    return tuple(range(a, a + rng.randint(1, 12), rng.randint(1, 4)) for a in starts)


def test_overlapping_boxes_are_summed():
    rng = random.Random(0)
    for _ in range(300):
        fields = rng.randint(1, 3)
        weighted = [(random_box(rng, fields), rng.randint(1, 9)) for _ in range(rng.randint(1, 6))]
        truth = Counter()
        for box, weight in weighted:
            truth.update(dict.fromkeys(itertools.product(*box), weight))
        assert boxes.peak(weighted) == max(truth.values())
        found = [
            (point, sum(weighted[n][1] for n in holding))
            for box, holding in boxes.overlay([box for box, _ in weighted])
            for point in itertools.product(*box)
        ]
        assert sorted(found) == sorted(truth.items())


def states(box, tie):
    def value(state):
        return sum(step * box[field].index(state[field]) for field, step in tie.form)

    return [s for s in itertools.product(*box) if not tie or tie.low <= value(s) <= tie.high]


def test_the_states_of_a_tie_are_counted():
    rng, tied = random.Random(0), 0
    for _ in range(400):
        box = random_box(rng, 4)
        wide = [field for field in range(4) if len(box[field]) > 1 and rng.random() < 0.8]
        if len(wide) < 2:
            continue
        form, _ = ties.reduced({field: rng.choice([-3, -2, -1, 1, 1, 2]) for field in wide})
        low = rng.randint(-10, 10)
        tie = ties.Tie(form, low, low + rng.choice([0, 3, 40]))
        inside = states(box, tie)
        assert ties.size(box, tie) == len(inside)
        fixed = rng.sample(range(4), rng.randint(1, 3))
        counts = Counter(tuple(state[n] for n in fixed) for state in inside)
        fewest, most = ties.slices(box, tie, fixed)
        assert all(fewest <= counts[k] <= most for k in itertools.product(*(box[n] for n in fixed)))
        field = rng.randrange(4)
        part = box[field][rng.randrange(len(box[field])) :: rng.randint(1, 2)]
        region = ties.narrowed(box, tie, field, part)
        assert (states(*region) if region else []) == [s for s in inside if s[field] in part]
        tied += bool(region and region[1])
    assert tied > 50
