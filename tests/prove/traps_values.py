"""Wrong mechanisms aimed at the meaning of Python's values, errors and calls."""

import hashlib
import math
import zlib

import dpverify as dp

NUMBER = dp.mechanism(private={"x": dp.within(1)})
WHOLE = dp.mechanism(private={"n": dp.within(1)})
BIT = dp.mechanism(private={"bit": dp.local(bool)})
WORD = dp.mechanism(private={"word": dp.local(str)})


# What a value shows besides its items.


@WHOLE
def wrong_ends_of_an_empty_range(n: int, epsilon: float = 1.0):
    return range(n, n)


@WHOLE
def wrong_range_in_a_message(n: int, epsilon: float = 1.0):
    if dp.flip(0.5):
        raise ValueError(range(0, 1, abs(n) + 1))
    return 0


@NUMBER
def wrong_zero_from_infinity(x: float, epsilon: float = 1.0):
    return x / math.inf


@NUMBER
def wrong_type_of_a_clamp(x: float, epsilon: float = 1.0):
    return dp.clamp(x, 0, 1) * 0 + 1


@BIT
def wrong_first_of_equal_maxima(bit: bool, epsilon: float = 1.0):
    return max([1, 1.0] if bit else [1.0, 1])


@BIT
def wrong_order_of_equals_in_reverse(bit: bool, epsilon: float = 1.0):
    return sorted([1, True], reverse=True)[0] if bit else sorted([1, True])[-1]


@BIT
def wrong_sum_of_nothing(bit: bool, epsilon: float = 1.0):
    return sum([0.0] if bit else [])


@BIT
def wrong_plus_of_a_flag(bit: bool, epsilon: float = 1.0):
    return +True if bit else True


@BIT
def wrong_or_gives_its_operand(bit: bool, epsilon: float = 1.0):
    return (1 if bit else 0) or True


@BIT
def wrong_keys_or_list(bit: bool, epsilon: float = 1.0):
    return {"a": 1}.keys() if bit else ["a"]


@BIT
def wrong_values_equal_a_list(bit: bool, epsilon: float = 1.0):
    return 0 if {"a": 1}.values() == [1] else bit


@BIT
def wrong_identity_from_the_left(bit: bool, epsilon: float = 1.0):
    return True is (1 if bit else True)


# Texts and hashes.


@NUMBER
def wrong_two_formats(x: float, epsilon: float = 1.0):
    return 0.0 if f"{x:.0f}" == f"{x:.1f}" else x


@WORD
def wrong_text_or_its_repr(word: str, epsilon: float = 1.0):
    return "" if f"{word}" == f"{word!r}" else word


@WORD
def wrong_two_hashes(word: str, epsilon: float = 1.0):
    data = word.encode()
    return "" if hashlib.sha256(data).digest() == hashlib.sha1(data).digest() else word


@WORD
def wrong_two_byte_orders(word: str, epsilon: float = 1.0):
    digest = hashlib.sha256(word.encode()).digest()
    return int.from_bytes(digest, "big") - int.from_bytes(digest, "little")


@WORD
def wrong_signed_bytes(word: str, epsilon: float = 1.0):
    return int.from_bytes(hashlib.sha256(word.encode()).digest(), "big", signed=True) < 0


@WORD
def wrong_two_seeds(word: str, epsilon: float = 1.0):
    return zlib.crc32(word.encode(), 1) - zlib.crc32(word.encode(), 2) > 0


@WORD
def wrong_text_that_cannot_be_encoded(word: str, epsilon: float = 1.0):
    bucket = zlib.crc32(word.encode()) % 2
    return bucket if dp.flip(math.exp(epsilon) / (1 + math.exp(epsilon))) else 1 - bucket


@WORD
def wrong_first_letter_of_nothing(word: str, epsilon: float = 1.0):
    return len(word[0]) * 0


# Errors.


@BIT
def wrong_message_of_a_division(bit: bool, divisor: int = 0, epsilon: float = 1.0):
    return (1 if bit else 1.0) / divisor


@BIT
def wrong_message_of_an_empty_extreme(bit: bool, scores: list[float], epsilon: float = 1.0):
    return 0 * (len(scores) + (dp.argmax(scores) if bit else dp.select(scores, 1.0)))


@BIT
def wrong_message_of_a_zip(bit: bool, epsilon: float = 1.0):
    return [p for p, _ in zip([0], [0, 0] if bit else [], strict=True)]


@NUMBER
def wrong_base_of_one(x: float, epsilon: float = 1.0):
    return math.log(2, abs(x) + 1) > -1


@dp.mechanism(private={"y": dp.within(1)}, assume=lambda top: top > 0)
def wrong_guarded(y: float, top: float = 1.0, epsilon: float = 1.0):
    return y


@NUMBER
def wrong_guard_of_a_callee(x: float, epsilon: float = 1.0):
    return wrong_guarded(0.0, x, epsilon)


# Sharing and laziness.


@NUMBER
def wrong_rows_that_are_one(x: float, epsilon: float = 1.0):
    table = [[0.0]] * 2
    table[0][0] = x
    return table[1]


@NUMBER
def wrong_list_that_grows_under_its_loop(x: float, epsilon: float = 1.0):
    queue, out = [0], []
    for step in queue:
        out.append(dp.laplace(x, 1 / epsilon))
        if step < 3:
            queue.append(step + 1)
    return out


@NUMBER
def wrong_generator_read_late(x: float, epsilon: float = 1.0):
    shown = 0.0
    later = (shown for _ in range(1))
    shown = x
    return sum(later)


@NUMBER
def wrong_generator_read_twice(x: float, epsilon: float = 1.0):
    once = (x for _ in range(1))
    return sum(once) - sum(once)


@NUMBER
def wrong_else_of_a_loop(x: float, rounds: int = 0, epsilon: float = 1.0):
    for _ in range(rounds):
        break
    else:
        return x
    return 0.0
