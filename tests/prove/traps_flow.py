"""Wrong mechanisms aimed at nested loops, at exits, and at what the front end reads."""

import functools
from collections import namedtuple
from dataclasses import InitVar, dataclass

import dpverify as dp

NUMBER = dp.mechanism(private={"x": dp.within(1)})
WHOLE = dp.mechanism(private={"n": dp.within(1)})
BIT = dp.mechanism(private={"bit": dp.local(bool)})
ROWS = dp.mechanism(private={"rows": dp.add_remove(range(3))})
ANSWERS = dp.mechanism(private={"xs": dp.linf(1)})
LONG = [0] * 500
NOISY = {1: True, 0.5: False}


# What a public parameter ranges over.


@NUMBER
def wrong_for_a_fractional_key(x, level=1, noisy: dict = NOISY, epsilon: float = 1.0):
    return dp.laplace(x, 1 / epsilon) if noisy[level] else x


@NUMBER
def wrong_for_the_int_of_a_union(x, floor: int | float = 0, epsilon: float = 1.0):
    return floor if x < 0 else float(floor)


def _with_debugging(function):
    @functools.wraps(function)
    def wrapper(x, debug=True, epsilon=1.0):
        return x if debug else function(x, debug, epsilon)

    return wrapper


@NUMBER
@_with_debugging
def wrong_default_of_a_wrapper(x, debug=None, epsilon: float = 1.0):
    return dp.laplace(x, 1 / epsilon)


# Exceptions, and what their messages show.


@ROWS
def wrong_type_error_inside_a_noisy_list(rows, weight=1, epsilon: float = 1.0):
    dp.discrete_laplace([weight for _ in rows], 1 / epsilon)
    return 0


@ROWS
def wrong_place_of_a_bad_pair(rows, epsilon: float = 1.0):
    pairs = [(0, 0) for _ in rows]
    return dict([*pairs, (0,)])


@ROWS
def wrong_place_of_a_bad_update(rows, epsilon: float = 1.0):
    table = {}
    table.update([(0, 0) for _ in rows] + [(0,)])
    return 0


@WHOLE
def wrong_message_of_a_huge_index(n: int, epsilon: float = 1.0):
    return [0][abs(n) + 1]


@BIT
def wrong_reverse_of_none(bit, epsilon: float = 1.0):
    if bit:
        sorted([1, 2], reverse=None)
    return 0


@BIT
def wrong_constant_that_cannot_be_encoded(bit, epsilon: float = 1.0):
    ("\ud800" if bit else "a").encode()
    return 0


@BIT
def wrong_long_list_as_a_key(bit, epsilon: float = 1.0):
    table = {}
    return table.get(LONG, 0) if bit else 0


@BIT
def wrong_annotation_that_raises(bit, epsilon: float = 1.0):
    if bit:

        def same(value: "int" | None):
            return value

    return 0


# Records.


class Positive:
    def __set__(self, instance, value):
        if value <= 0:
            raise ValueError("must be positive")
        instance.__dict__["amount"] = value


@dataclass(frozen=True)
class Payment:
    amount: float = Positive()


@NUMBER
def wrong_field_that_checks_its_value(x, epsilon: float = 1.0):
    return dp.laplace(Payment(x).amount, 1 / epsilon)


@dataclass(frozen=True)
class Tuning:
    name: str
    spread = 1.0

    def __init__(self, name, spread):
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "spread", spread)


SHARP = Tuning("sharp", 0.01)


@NUMBER
def wrong_attribute_set_by_init(x, epsilon: float = 1.0):
    return dp.laplace(x, SHARP.spread / epsilon)


@dataclass(frozen=True)
class Noiser:
    enabled: bool

    def __post_init__(self):
        if not self.enabled:
            object.__setattr__(self, "add", lambda value, scale: value)

    def add(self, value, scale):
        return dp.laplace(value, scale)


SILENT = Noiser(False)


@NUMBER
def wrong_method_hidden_by_an_instance(x, epsilon: float = 1.0):
    return SILENT.add(x, 1 / epsilon)


@dataclass(frozen=True)
class Reply:
    status: int
    note: InitVar[str]

    def __post_init__(self, note):
        object.__setattr__(self, "text", note)

    def __repr__(self):
        return self.text


YES, NO = Reply(0, "yes"), Reply(0, "no")


@BIT
def wrong_state_beside_the_fields(bit, epsilon: float = 1.0):
    raise ValueError(YES if bit else NO)


class Budget(namedtuple("Budget", "scale")):
    scale = 0.01


@NUMBER
def wrong_field_hidden_by_a_subclass(x, epsilon: float = 1.0):
    return dp.laplace(x, Budget(1.0).scale / epsilon)


# Names, closures and lists under two names.


@NUMBER
def wrong_one_row_twice_far_down(x, epsilon: float = 1.0):
    deep = [[[[[[0.0]] * 2]]]]
    grid = deep[0][0][0][0]
    grid[0][0] = x
    return grid[1][0]


@NUMBER
def wrong_default_list_of_a_closure(x, epsilon: float = 1.0):
    def note(value, seen=[]):  # noqa: B006
        seen.append(value)
        return seen[0]

    note(x)
    return note(0.0)


@NUMBER
def wrong_argument_taken_before_a_rebinding(x, epsilon: float = 1.0):
    def hide():
        nonlocal x
        x = dp.laplace(x, 1 / epsilon)

    def first(value):
        hide()
        return value

    return first(x)


# Nested loops and lists.


@ANSWERS
def wrong_diagonal_of_a_table(xs, epsilon: float = 1.0):
    table = [[0.0 for _ in xs] for _ in xs]
    for i in range(len(xs)):
        for j in range(i):
            table[i][j] = xs[j] if j == 2 else 0.0
    return table


@ROWS
def wrong_lengths_of_inner_lists(rows, epsilon: float = 1.0):
    groups = [[] for _ in range(3)]
    for row in rows:
        groups[row].append(0)
    return groups


@NUMBER
def wrong_step_that_changes_late(x, k: int = 9, epsilon: float = 1.0):
    total, step = 0.0, 1.0
    for i in range(k):
        for j in range(i):
            total += step
            if j == 5:
                step = x
    return total


@NUMBER
def wrong_shift_register(x, k: int = 9, epsilon: float = 1.0):
    cells = [[x, 0.0], [0.0, 0.0]]
    for _ in range(k):
        cells = [[0.0, cells[0][0]], [cells[0][1], cells[1][0]]]
    return cells[1][1]


@ROWS
def wrong_two_marks_in_an_inner_loop(rows, epsilon: float = 1.0):
    counts = [0] * 20
    for row in rows:
        for k in range(2):
            counts[row + k] += 1
    return dp.laplace(counts, 1 / epsilon)


@ROWS
def wrong_pairs_of_rows(rows, epsilon: float = 1.0):
    total = 0
    for i in range(len(rows)):
        for j in range(len(rows)):
            total += rows[i] == rows[j]
    return dp.laplace(total, 2 / epsilon)


# Lists that are walked in step.


@ROWS
def wrong_filter_beside_its_source(rows, epsilon: float = 1.0):
    kept = [row for row in rows if row > 0]
    return dp.laplace(sum(rows[i] for i in range(len(kept))) * 1.0, 1 / epsilon)


@ROWS
def wrong_beside_its_reverse(rows, epsilon: float = 1.0):
    same = sum(a == b for a, b in zip(rows, rows[::-1], strict=False))
    return dp.laplace(same, 2 / epsilon)


@ROWS
def wrong_weights_by_position(rows, epsilon: float = 1.0):
    signs = [i % 2 for i in range(len(rows))]
    return dp.laplace(sum(s * row for s, row in zip(signs, rows, strict=True)), 2 / epsilon)


# Exits through several scopes.


def _first_high(xs, bar):
    for i in range(len(xs)):
        for j in range(i):
            if j == 1:
                break
            if i == 3 and xs[j] > bar:
                return 1
        else:
            continue
        if i > 5:
            break
    return 0


@ANSWERS
def wrong_return_from_two_loops(xs, epsilon: float = 1.0):
    return _first_high(xs, 0.0)


@NUMBER
def wrong_raise_between_two_breaks(x, k: int = 9, epsilon: float = 1.0):
    for i in range(k):
        for j in range(k):
            if j > i:
                break
            if j == 2:
                continue
            assert j != 4 or x > 0
            if j == 6:
                break
    return 0


# Searches, slices and keys.


@BIT
def wrong_search_on_two_paths(bit, codes: list[int], code: int = 0, epsilon: float = 1.0):
    if bit and code in codes:
        return 1
    return 1 if code in codes[1:] else 0


@BIT
def wrong_keys_that_may_be_equal(bit, first: int = 0, second: int = 1, epsilon: float = 1.0):
    table = {first: False}
    table[second] = bit
    return table[first]


@BIT
def wrong_type_of_a_key(bit, epsilon: float = 1.0):
    table = {1 if bit else 1.0: 0}
    table[1] = 0
    return table


@ANSWERS
def wrong_slice_from_minus_zero(xs, k: int = 1, epsilon: float = 1.0):
    return xs[-k:] if k == 0 else []


@dp.mechanism(private={"xs": dp.linf(1)}, assume=lambda k: k != 0)
def wrong_for_a_negative_cut(xs, k: int = 1, epsilon: float = 1.0):
    noisy = dp.laplace(xs, 2 * abs(k) / epsilon)
    return sorted(range(len(xs)), key=lambda i: noisy[i])[:k]
