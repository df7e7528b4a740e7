"""Bounds on the vulnerability after each output, from the pieces as they stand.

Telling the observer more never lowers the worst case, and telling less never raises it. So upper
bounds may part outputs that are really one, and lower bounds may join those that are not.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from dpverify.beliefs.guesses import Share, Target
from dpverify.beliefs.probability import ONE, ZERO, Mass
from dpverify.beliefs.reading.outputs import Many, Output
from dpverify.beliefs.reading.run import SURE, Vague
from dpverify.beliefs.survey import Piece

_NO_QUERY = {Output(None, (), ()): SURE}


class Case(NamedTuple):
    """One output, or the vague outputs of one piece."""

    output: Output | None
    low: Mass
    high: Mass
    shares: list[Share]
    is_possible: bool  # for certain
    is_alike: bool  # whether the bounds hold for each real output that it stands for


def cases(pieces: Sequence[Piece], has_query: bool, target: Target) -> list[Case]:
    seen: dict[Hashable, dict[Any, list[Share]]] = defaultdict(lambda: defaultdict(list))
    found, stray = [], ZERO
    for piece in pieces:
        outcomes: Any = piece.readings[0].outcomes if has_query else _NO_QUERY
        for output, chance in outcomes.items():
            if chance is SURE:
                share = Share(piece, piece.low, piece.high)
            else:
                share = Share(piece, piece.low * chance[0], piece.high * chance[1])
            if not isinstance(output, Vague):
                seen[output[:2]][output].append(share)
                continue
            stray, high = stray + share.high * piece.size, ONE
            is_even = not (piece.cell.answers or piece.cell.tie) and piece.low > 0
            if isinstance(output, Many) and is_even:
                high = min(ONE, target.within(piece, output.hidden) * piece.high / piece.low)
            found.append(Case(None, ZERO, high, [share._replace(low=ZERO)], False, False))
    for outputs in seen.values():
        joined = [share for shares in outputs.values() for share in shares]
        best = target.best(joined) if len(outputs) == 1 else None
        most = sum(share.high * share.piece.size for share in joined) + stray
        low = (best or target.best(_by_piece(joined)))[0] / most
        for output, shares in outputs.items():
            least = sum(share.low * share.piece.size for share in shares)
            high = min(ONE, (best or target.best(shares))[1] / least) if least > 0 else ONE
            is_alike = not stray and (not output.beyond or len(outputs) == 1)
            found.append(Case(output, low, high, shares, least > 0, is_alike))
    return found


def _by_piece(shares: list[Share]) -> list[Share]:
    summed: dict[int, Share] = {}
    for piece, low, high in shares:
        before = summed.get(id(piece), Share(piece, ZERO, ZERO))
        summed[id(piece)] = Share(piece, before.low + low, before.high + high)
    return list(summed.values())
