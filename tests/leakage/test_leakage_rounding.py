"""A computed channel rounds as the function itself does."""

import math

import dpverify as dp


def test_logarithms_of_exact_powers():
    @dp.channel(secret={"n": [999, 1000, 2**29]})
    def digits(n):
        return int(math.log10(n)), math.ceil(math.log2(n))

    assert sorted(dp.channel_matrix(digits).observations) == [(2, 10), (3, 10), (8, 29)]
