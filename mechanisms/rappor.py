"""RAPPOR: a Bloom filter of the item, with noise on every bit.

Each claim covers one report. The defaults are those of the DP-Sniper suite.
"""

import math
from collections.abc import Sequence

import dpverify as dp
from dpverify.mechanisms.local_hashing import bucket_of
from dpverify.mechanisms.unary_encoding import estimate_unary

__all__ = ["bloom_filter", "estimate_rappor", "one_time_rappor", "rappor"]

ITEM = {"item": dp.local(range(2**32))}


def bloom_filter(item: int, size: int, hashes: int) -> list[bool]:
    bits = [False] * size
    for key in range(hashes):
        bits[bucket_of(item, key, size)] = True
    return bits


def _permanent(bit: bool, f: float) -> bool:
    return dp.flip(0.5) if dp.flip(f) else bit


def _chances(f: float, p: float, q: float) -> tuple[float, float]:
    """The chance that a bit is sent as True if the filter has it set, and if not."""
    return (1 - f / 2) * q + f / 2 * p, f / 2 * q + (1 - f / 2) * p


def _loss(hashes: int, f: float, p: float, q: float) -> float:
    if_set, if_clear = _chances(f, p, q)
    return hashes * math.log(if_set * (1 - if_clear) / (if_clear * (1 - if_set)))


@dp.mechanism(
    private=ITEM,
    epsilon=lambda hashes, f: 2 * hashes * math.log((2 - f) / f),
    assume=lambda size, hashes, f: size >= 1 and hashes >= 1 and 0 < f < 1,
)
def one_time_rappor(item: int, size: int = 20, hashes: int = 4, f: float = 0.95) -> list[bool]:
    """The filter, with each bit replaced by a fair coin with chance `f`.

    Source: Erlingsson, Pihur and Korolova, 2014.
    Expected: proved
    """
    return [_permanent(bit, f) for bit in bloom_filter(item, size, hashes)]


@dp.mechanism(
    private=ITEM,
    epsilon=lambda hashes, f: hashes * math.log((2 - f) / f),
    assume=lambda size, hashes, f: size >= 1 and hashes >= 1 and 0 < f < 1,
)
def wrong_one_time_rappor(item: int, size: int = 8, hashes: int = 2, f: float = 0.5) -> list[bool]:
    """NOT PRIVATE: the claim counts the bits that one item sets, and not those of the other.

    Source: `one_time_rappor`, altered.
    Expected: violated
    """
    return [_permanent(bit, f) for bit in bloom_filter(item, size, hashes)]


@dp.mechanism(
    private=ITEM,
    epsilon=lambda hashes, f, p, q: _loss(hashes, f, p, q),
    assume=lambda size, hashes, f, p, q: size >= 1 and hashes >= 1 and 0 < f < 1 and 0 < p < q < 1,
)
def rappor(
    item: int, size: int = 20, hashes: int = 4, f: float = 0.75, p: float = 0.45, q: float = 0.55
) -> list[bool]:
    """As `one_time_rappor`; then each bit is sent as True with chance `q` if set, else `p`.

    Source: Erlingsson, Pihur and Korolova, 2014.
    Expected: proved
    """
    return [dp.flip(q if _permanent(bit, f) else p) for bit in bloom_filter(item, size, hashes)]


@dp.mechanism(
    private=ITEM,
    epsilon=lambda hashes, f, p, q: _loss(hashes, f, p, q),
    assume=lambda size, hashes, f, p, q: size >= 1 and hashes >= 1 and 0 < f < 1 and 0 < p < q < 1,
)
def wrong_rappor(
    item: int, size: int = 8, hashes: int = 2, f: float = 0.5, p: float = 0.25, q: float = 0.75
) -> list[bool]:
    """NOT PRIVATE: the second round reads the filter itself, so the first round is lost.

    Source: `rappor`, altered.
    Expected: violated
    """
    return [dp.flip(q if bit else p) for bit in bloom_filter(item, size, hashes)]


def estimate_rappor(
    reports: Sequence[Sequence[bool]],
    candidates: Sequence[int],
    hashes: int = 4,
    f: float = 0.75,
    p: float = 0.45,
    q: float = 0.55,
) -> list[float]:
    """How many hold each candidate, by least squares. Unbiased if everyone holds one of them.

    For `one_time_rappor`, pass its `f` with `p=0` and `q=1`.
    """
    import numpy as np  # a client has no need of it

    set_bits = estimate_unary(reports, *_chances(f, p, q))
    filters = np.array([bloom_filter(item, len(set_bits), hashes) for item in candidates], float)
    counts, _, rank, _ = np.linalg.lstsq(filters.T, np.array(set_bits))
    if rank < len(candidates):
        raise ValueError("the filters of these candidates cannot be told apart: use more bits")
    return [float(count) for count in counts]
