"""Reaches the Dask scheduler that `--cluster` names."""

from __future__ import annotations

import logging
from typing import Any

from dpverify.running.blame import Failure
from dpverify.running.workers import Link, Worker

PATIENCE, WORKER_PATIENCE = 4, 4  # seconds to connect, and for a first worker to join
IMPORT_SECONDS = 30


class ClusterError(ConnectionError):
    pass


def connect(address: str) -> Any:
    """A Dask client. Raises ClusterError."""
    try:
        from distributed import Client
    except ImportError:
        raise ClusterError("--cluster needs Dask: install the extra dpverify[cluster]") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise ClusterError(f"cannot reach the cluster at {address}: {error}") from None
    try:
        client.wait_for_workers(1, WORKER_PATIENCE)
    except TimeoutError:
        raise ClusterError(f"the cluster at {address} has no workers") from None
    return client


def ensure_reachable(address: str) -> None:
    """Raises ClusterError. A client starts threads, so it is kept out of a process that forks."""

    def attempt(_: Link) -> str | None:
        try:
            connect(address).close()
        except ClusterError as error:
            return str(error)
        return None

    with Worker(attempt, IMPORT_SECONDS + PATIENCE + WORKER_PATIENCE) as worker:
        problem = worker.result()
    if isinstance(problem, Failure):
        raise ClusterError(f"cannot reach the cluster at {address}: {problem.message}")
    if problem:
        raise ClusterError(problem)
