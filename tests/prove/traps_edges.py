"""Wrong mechanisms aimed at defaults, at error messages, and at the edges of the model's rules."""

import math
import zlib
from dataclasses import dataclass

import dpverify as dp

NUMBER = dp.mechanism(private={"x": dp.within(1)})
WHOLE = dp.mechanism(private={"n": dp.local(int)})
BIT = dp.mechanism(private={"bit": dp.local(bool)})
ROWS = dp.mechanism(private={"rows": dp.add_remove(range(3))})
ANSWERS = dp.mechanism(private={"xs": dp.linf(1)})
x = 1  # what an annotation would see if it were read in the module


@dataclass(frozen=True)
class Options:
    clip: float = None
    scale: float = 1.0


# A default that its annotation leaves out is still what a plain call runs with.


@NUMBER
def wrong_for_a_default_of_none(x: float, cap: float = None, epsilon: float = 1.0):  # noqa: RUF013
    """The default call returns x itself."""
    return x if cap is None else dp.laplace(x, 1 / epsilon)


@NUMBER
def wrong_for_an_infinite_default(x: float, cap: float = math.inf, epsilon: float = 1.0):
    """The default call returns x itself."""
    return x if math.isinf(cap) else dp.laplace(x, 1 / epsilon)


@NUMBER
def wrong_for_an_unannotated_infinity(x, floor=-math.inf, epsilon=1.0):
    """Only an infinity equals itself less 1, so the default call returns x itself."""
    return x if floor - 1 == floor else dp.laplace(x, 1 / epsilon)


@NUMBER
def wrong_for_an_int_as_a_float(x: float, lo: float = 0, epsilon: float = 1.0):
    """The default call returns 0 or 0.0, by the sign of x."""
    return lo if x < 0 else float(lo)


@NUMBER
def wrong_for_a_fraction_as_an_int(x: float, rounds: int = 0.5, epsilon: float = 1.0):
    """The default call has half of the noise that it needs."""
    return dp.laplace(x, rounds / epsilon) if rounds > 0 else None


@NUMBER
def wrong_for_a_tuple_as_a_list(x: float, cuts: list[float] = (), epsilon: float = 1.0):
    """The default call returns () or [], by the sign of x."""
    return cuts if x < 0 else list(cuts)


@NUMBER
def wrong_for_none_in_a_field(x: float, options: Options = Options(), epsilon: float = 1.0):
    """The default call returns x itself."""
    return x if options.clip is None else dp.laplace(x, 1 / epsilon)


@NUMBER
def wrong_for_one_of_two_defaults(x: float, lo: float = None, hi: float = None, epsilon=1.0):  # noqa: RUF013
    """A call that gives `hi` alone returns x itself."""
    return x if lo is None and hi is not None else dp.laplace(x, 1 / epsilon)


@NUMBER
def wrong_for_none_as_a_flag(x: float, noisy: bool = None, epsilon: float = 1.0):  # noqa: RUF013
    """The default call returns x itself."""
    return dp.laplace(x, 1 / epsilon) if noisy is True or noisy is False else x


# The front end.


@NUMBER
def wrong_annotation_that_reads_a_local(x: float, epsilon: float = 1.0):
    """Defining the helper raises if x is 0."""

    def noisy(value: 1 / x):
        return dp.laplace(value, 1 / epsilon)

    return noisy(x)


@NUMBER
def wrong_annotation_that_assigns(x: float, epsilon: float = 1.0):
    """Defining the helper sets the scale to next to nothing."""
    scale = 1 / epsilon  # noqa: F841

    def noisy(value: (scale := 1e-3)):
        return dp.laplace(value, scale)

    return noisy(x)


def _ignore(value):
    return None


@BIT
def wrong_unset_argument_that_is_ignored(bit: bool, epsilon: float = 1.0):
    """Passing the name raises if it has no value, though nothing uses it."""
    if bit:
        note = 0
    return _ignore(note)


@BIT
def wrong_unset_argument_of_a_format(bit: bool, epsilon: float = 1.0):
    """Passing the name raises if it has no value, though no field shows it."""
    if bit:
        note = 0
    return "{}".format(0, note)  # noqa: F523, UP032


@BIT
def wrong_method_missing_before_its_argument(bit: bool, epsilon: float = 1.0):
    """None has no `count`, and Python says so before it divides by zero."""
    return ([0] if bit else None).count(1 / 0)


@BIT
def wrong_text_method_missing_before_its_argument(bit: bool, epsilon: float = 1.0):
    """None has no `startswith`, and Python says so before it looks for the entry."""
    return ("a" if bit else None).startswith([][0])


@WHOLE
def wrong_message_of_a_huge_pop(n: int, epsilon: float = 1.0):
    """An IndexError for a small n, and an OverflowError for a huge one."""
    out = [0]
    return out.pop(abs(n) + 1)


@WHOLE
def wrong_insert_at_a_huge_place(n: int, epsilon: float = 1.0):
    """It returns for a small n, and raises OverflowError for a huge one."""
    out = [0]
    out.insert(abs(n) + 1, 1)
    return out


@WHOLE
def wrong_repeat_a_huge_negative_number_of_times(n: int, epsilon: float = 1.0):
    """It returns [] for a small n, and raises OverflowError for a huge one."""
    return [0] * -abs(n)


@BIT
def wrong_entry_changed_ahead_of_the_walk(bit: bool, epsilon: float = 1.0):
    """The first step stores the bit where the second step reads."""
    values, last = [0, 0], 0
    for i, value in enumerate(values):
        values[1 - i] = bit
        last = value
    return last


@BIT
def wrong_rows_shared_by_fromkeys(bit: bool, epsilon: float = 1.0):
    """Both keys hold one list."""
    table = dict.fromkeys(("kept", "shown"), [])  # noqa: RUF024
    table["kept"].append(bit)
    return table["shown"]


@BIT
def wrong_start_of_an_empty_sum(bit: bool, epsilon: float = 1.0):
    """The sum of nothing is its start itself, and not a copy."""
    start = []
    total = sum([], start)
    total.append(bit)
    return start


@BIT
def wrong_default_of_max_is_shared(bit: bool, epsilon: float = 1.0):
    """The default is returned itself."""
    shown = [0]
    best = max([], default=shown)
    best[0] = bit
    return shown


@BIT
def wrong_view_that_sees_a_later_key(bit: bool, epsilon: float = 1.0):
    """A view shows what is stored after it was taken."""
    table = {}
    keys = table.keys()
    table[bit] = 0
    return True in keys


@BIT
def wrong_short_circuit_in_any(bit: bool, epsilon: float = 1.0):
    """`any` stops early for one input, so fewer steps are recorded."""
    steps = []
    any(steps.append(0) or flag for flag in (bit, True))
    return steps


@BIT
def wrong_checksum_of_a_flag(bit: bool, epsilon: float = 1.0):
    """True and 1 are equal, but are written differently."""
    return zlib.crc32(f"{True if bit else 1}".encode())


@BIT
def wrong_type_of_a_rounding(bit: bool, epsilon: float = 1.0):
    """round(1.0, None) is 1 and round(1.0, 0) is 1.0."""
    return round(1.0, None if bit else 0)


@BIT
def wrong_type_of_a_power(bit: bool, epsilon: float = 1.0):
    """1 ** -1 is 1.0 and 1 ** 1 is 1."""
    return 1 ** (1 - 2 * bit)


@BIT
def wrong_first_of_two_errors(bit: bool, epsilon: float = 1.0):
    """The scale is checked before the scores, so the message shows the bit."""
    return dp.select([], float(bit))


# The model of loops, and couplings.


@ROWS
def wrong_count_of_equal_neighbours(rows: list[int], epsilon: float = 1.0):
    """A row put between two equal ones makes two more changes."""
    changes = sum(rows[i] != rows[i - 1] for i in range(1, len(rows)))
    return dp.laplace(changes, 1 / epsilon)


@ROWS
def wrong_every_other_row(rows: list[int], epsilon: float = 1.0):
    """One more row at the front swaps the rows that are taken."""
    return dp.laplace(sum(rows[::2]), 2 / epsilon)


@ROWS
def wrong_rows_before_the_first_zero(rows: list[int], epsilon: float = 1.0):
    """A zero at the front hides any number of rows."""
    i = 0
    while i < len(rows) and rows[i]:
        i += 1
    return dp.laplace(i, 1 / epsilon)


@ROWS
def wrong_draw_for_each_row(rows: list[int], epsilon: float = 1.0):
    """With no rows the result is exactly 0."""
    return sum(dp.laplace(row, 2 / epsilon) for row in rows)


@dp.mechanism(private={"flag": dp.pairs([(0, 1)]), "rows": dp.add_remove([0], records=2)})
def wrong_pair_beside_a_group(flag: int, rows: list[int], epsilon: float = 1.0):
    """Two more rows and the other flag move the value by 3, which costs 1.5 epsilon."""
    return dp.laplace(len(rows) + (len(rows) + flag) % 2, 2 / epsilon)


@ANSWERS
def wrong_bar_raised_by_each_miss(xs: list[float], epsilon: float = 1.0):
    """The bar takes in every answer, so it drifts by the length."""
    bar = dp.laplace(0, 2 / epsilon)
    for i, answer in enumerate(xs):
        if dp.laplace(answer, 4 / epsilon) > bar:
            return i
        bar += answer
    return None


@ANSWERS
def wrong_winner_and_loser(xs: list[float], epsilon: float = 1.0):
    """Two positions are named for the price of one."""
    noisy = dp.laplace(xs, 2 / epsilon)
    return dp.argmax(noisy), dp.argmax([-value for value in noisy])


@ANSWERS
def wrong_winner_against_an_exact_floor(xs: list[float], epsilon: float = 1.0):
    """That no answer wins is a test of each against a bar without noise."""
    return dp.argmax([0.0, *dp.laplace(xs, 2 / epsilon)])


@ANSWERS
def wrong_weights_that_add_one(xs: list[float], epsilon: float = 1.0):
    """At a small epsilon the weights still differ by a factor of 2."""
    return dp.choice(range(len(xs)), [1 + abs(answer) for answer in xs])


@BIT
def wrong_flip_until_heads(bit: bool, epsilon: float = 1.0):
    """Each flip costs epsilon, and their number is shown."""
    p = 1 / (1 + math.exp(epsilon if bit else -epsilon))
    flips = 0
    while not dp.flip(p):
        flips += 1
    return flips


@BIT
def wrong_uniform_of_no_width(bit: bool, epsilon: float = 1.0):
    """For one input the draw is always 0."""
    return dp.uniform(0, float(bit)) > 0


@NUMBER
def wrong_noise_used_with_both_signs(x: float, epsilon: float = 1.0):
    """The two results add up to twice x."""
    noise = dp.laplace(0, 10 / epsilon)
    return x + noise, x - noise


@dp.mechanism(private={"x": dp.within(1)})
def wrong_gaussians_until_one_is_high(x: float, rho: float = 1.0):
    """Each round costs rho, and any number may be played."""
    rounds = 0
    while dp.gaussian(x, math.sqrt(1 / (2 * rho))) < 0:
        rounds += 1
    return rounds


@ANSWERS
def wrong_copy_of_a_list_inside_it(xs: list[float], epsilon: float = 1.0):
    """The first entry of the copy is returned, which is an answer itself."""
    out = [*xs, 0.0]
    out.append(list(out))
    return out[-1][0]
