"""Tests whether observations depend on secrets, by betting on the secrets of unseen rows.

Half the rows train. Each of the others is a bet on its secret, at odds that are fair if the
secrets still to come lie in random order. Under independence the wealth is then a martingale that
starts at 1, so by Ville's inequality it reaches 1/alpha with a chance of at most alpha. That holds
at any number of rows, and however good or bad the votes are.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from dpverify.grouping import Integers
from dpverify.leakage.rows import Rows
from dpverify.leakage.shannon import Floats
from dpverify.leakage.votes import Votes, neighbours_for

_STAKES = (0.01, 0.03, 0.1, 0.3, 0.6, 0.9)
_ROUND = 8192  # bets
# A bettor stops once it has read this many votes. That depends on no secret that is bet on.
_MAX_VOTES = 8_000_000
_MAX_SEARCHED = 200_000


def is_dependent(rows: Rows, alpha: float) -> bool:
    training = len(rows) // 2
    bettors = len(_STAKES) * (2 + len(rows.points.spaces))
    return any(
        wealth >= math.log(bettors) - math.log(alpha)
        for rounds in _bettors(rows, training)
        for wealth in _log_wealth(rounds, rows, training)
    )


def _bettors(rows: Rows, training: int) -> Iterator[Iterator[Votes]]:
    """For each kind of vote, the votes on the test rows, a round at a time."""
    for places in (rows.cells, rows.codes):
        voters = rows.voters(places, training)
        yield map(voters.equal, _rounds(places[training:]))
    searched = rows.codes[rows.tested(training, min(len(rows), training + _MAX_SEARCHED))]
    for space in rows.points.spaces:
        yield _nearest_votes(rows, training, space, searched)


def _nearest_votes(rows: Rows, training: int, space: Floats, asked: Integers) -> Iterator[Votes]:
    voters = rows.voters(rows.codes, training, space)
    for codes in _rounds(asked):
        points, where = np.unique(codes, return_inverse=True)
        yield voters.nearest(points, [neighbours_for(training)])[0][where]


def _rounds(places: Integers) -> Iterator[Integers]:
    return (places[start : start + _ROUND] for start in range(0, len(places), _ROUND))


def _log_wealth(rounds: Iterator[Votes], rows: Rows, training: int) -> Iterator[float]:
    """After each round, the most that any stake has reached in it."""
    trained = np.bincount(rows.secrets[:training], minlength=len(rows.totals))
    to_come = rows.totals - trained
    wealth = np.zeros(len(_STAKES))
    stakes = np.array(_STAKES)[:, None]
    start, read = training, 0
    for votes in rounds:
        secrets = rows.secrets[start : start + votes.shape[0]]
        won, fair = _odds(votes, secrets, trained, to_come)
        gains = np.log1p(stakes * (won - 1)) - np.log1p(stakes * (fair - 1))
        path = wealth[:, None] + np.cumsum(gains, axis=1)
        yield float(path.max())
        wealth, start, read = path[:, -1], start + len(secrets), read + votes.nnz
        to_come = to_come - np.bincount(secrets, minlength=len(to_come))
        if read > _MAX_VOTES:
            return


def _odds(
    votes: Votes, secrets: Integers, trained: Integers, to_come: Integers
) -> tuple[Floats, Floats]:
    """What each bet pays on its row's secret, and its mean over the secrets from that row on."""
    count = len(secrets)
    entries = votes.tocsc().tocoo()  # by secret and then by row, which makes the search quick
    row, secret = entries.row, entries.col.astype(np.int64)
    cast = np.bincount(row, entries.data, count)
    pays = entries.data / cast[row] * (trained.sum() / trained[secret])
    order = np.sort(secrets.astype(np.int64) * count + np.arange(count))
    in_round = np.bincount(secrets, minlength=len(to_come))
    gone = np.searchsorted(order, secret * count + row) - (np.cumsum(in_round) - in_round)[secret]
    won = np.bincount(row, pays * (secret == secrets[row]), count)
    fair = np.bincount(row, pays * (to_come[secret] - gone), count)
    return won.astype(float), fair / (to_come.sum() - np.arange(count))
