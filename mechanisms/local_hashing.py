"""Local hashing: hash the item to a few buckets, and send the bucket by randomized response."""

import hashlib
import math
from collections.abc import Mapping

import dpverify as dp
from dpverify.mechanisms.randomized_response import k_randomized_response, unbiased_count

__all__ = ["bucket_of", "estimate_local_hashing", "local_hashing"]

# Items are numbers, since a string can fail to encode, and that exception would be an outcome.
ITEM = {"item": dp.local(range(2**32))}


def bucket_of(item: int, key: int, buckets: int) -> int:
    """Where the hash function numbered `key` puts the item."""
    digest = hashlib.sha256(f"{key}:{item}".encode()).hexdigest()
    return int(digest, 16) % buckets


@dp.mechanism(private=ITEM, assume=lambda buckets: buckets >= 2)
def local_hashing(item: int, user: int = 0, buckets: int = 4, epsilon: float = 1.0) -> int:
    """The item's bucket under the user's own public hash. About e^epsilon + 1 buckets is best.

    Source: Wang, Blocki, Li and Jha, 2017.
    Expected: proved
    """
    return k_randomized_response(bucket_of(item, user, buckets), buckets, epsilon)


@dp.mechanism(private=ITEM, assume=lambda buckets: buckets >= 2)
def wrong_local_hashing(item: int, user: int = 0, buckets: int = 4, epsilon: float = 1.0) -> int:
    """NOT PRIVATE: these odds suit two buckets. With more, the lies are spread too thin.

    Source: `local_hashing`, altered.
    Expected: violated
    """
    bucket = bucket_of(item, user, buckets)
    if dp.flip(math.exp(epsilon) / (math.exp(epsilon) + 1)):
        return bucket
    return (bucket + 1 + dp.randrange(buckets - 1)) % buckets


def estimate_local_hashing(
    reports: Mapping[int, int], item: int, buckets: int = 4, epsilon: float = 1.0
) -> float:
    """How many hold `item`, from each user's report. Unbiased over the choice of the hashes."""
    hits = sum(sent == bucket_of(item, user, buckets) for user, sent in reports.items())
    honest = math.exp(epsilon) / (math.exp(epsilon) + buckets - 1)
    return unbiased_count(hits, len(reports), honest, 1 / buckets)
