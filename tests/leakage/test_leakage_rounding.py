"""A computed channel rounds as the function itself does."""

import math

import dpverify as dp


def test_logarithms_of_exact_powers():
    @dp.channel(secret={"n": [999, 1000, 2**29]})
    def digits(n):
        return int(math.log10(n)), math.ceil(math.log2(n))

    assert sorted(dp.channel_matrix(digits).observations) == [(2, 10), (3, 10), (8, 29)]


def test_a_matrix_that_rules_out_a_real_outcome_is_set_aside():
    @dp.channel(secret={"order": [(0.1, 0.2, 0.3), (0.3, 0.2, 0.1)]})
    def total(order):
        return math.fsum(order)

    found = dp.leakage(total)
    assert (found.method, found.leaks) == ("sampled", False)
