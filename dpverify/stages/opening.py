"""How a check and an audit both start: they read the code, start the prover, and try a call."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TypeVar

from dpverify.api.mechanism import Mechanism
from dpverify.lang.ir import OutsideSubset, Program
from dpverify.running.blame import Failure, failure_from
from dpverify.running.tasks import FIRST_CALL, Reporter
from dpverify.running.workers import Link, Worker
from dpverify.settings import Settings

T = TypeVar("T")

PROVER_GRACE = 0.25  # seconds


def lowered(mechanism: Mechanism) -> Program | OutsideSubset | Failure:
    from dpverify.lang.lower import lower

    try:
        return lower(mechanism.function)
    except OutsideSubset as outside:
        return outside
    except Exception as error:
        return failure_from(error)


@contextmanager
def prover_at_work(
    work: Callable[[Link], T] | None,
    seconds: float,
    mechanism: Mechanism,
    settings: Settings,
    reporter: Reporter,
) -> Iterator[Worker[T] | None]:
    """Z3 gets a worker of its own, so that the search still runs if it hangs or crashes.

    Raises MechanismError if the function always raises: it is then private, and of no use.
    """
    prover = work and Worker(work, seconds + PROVER_GRACE)
    with prover or nullcontext():
        from dpverify.search.run import ensure_returns  # loads while the prover works

        reporter.stage(FIRST_CALL)
        ensure_returns(mechanism, settings)
        reporter.stage("proving")
        yield prover
