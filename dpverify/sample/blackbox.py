"""Samples the real function, knowing nothing of its code."""

from __future__ import annotations

import math
import random
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.random import Generator

from dpverify.api import entropy
from dpverify.api.mechanism import Mechanism
from dpverify.errors import MechanismError
from dpverify.outcomes import Block
from dpverify.position import Position
from dpverify.sample.arguments import caller
from dpverify.sample.collect import Collector, array_block
from dpverify.sample.limits import NoOutcome, OutOfTime, innermost

BATCH = 1 << 14  # runs a call: the arrays of a few dozen columns stay in the cache
_NOT_OUTCOMES = (MemoryError, RecursionError, TimeoutError, MechanismError)


@contextmanager
def seeded_generators(rng: Generator) -> Iterator[None]:
    """Seeds the noise calls, `random` and `numpy.random`, each differently, then restores them."""
    states = random.getstate(), np.random.get_state()
    random.seed(rng.bytes(16))
    np.random.seed(rng.integers(1 << 32, size=4))
    try:
        with entropy.seeded(int.from_bytes(rng.bytes(16))), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


class BlackBox:
    """An `outcomes.Sampler`. Raises NoOutcome when the machine, not the function, ends a run."""

    def __init__(self, mechanism: Mechanism) -> None:
        self.first_error: Exception | None = None
        self._mechanism = mechanism
        self._unbatched: set[str] = set()  # arguments on which a batch has raised

    def sample(self, arguments: dict[str, Any], count: int, rng: Generator) -> list[Block]:
        return self.sample_each([arguments], count, rng)[0]

    def sample_each(
        self,
        sides: Sequence[dict[str, Any]],
        count: int,
        rng: Generator,
        deadline: float = math.inf,
    ) -> list[list[Block]]:
        """`count` runs on each side's arguments.

        Chance picks the side of each call, so state that drifts from call to call favours none.
        """
        try:
            with seeded_generators(rng):
                if self._mechanism.batch is not None:
                    return self._batches(sides, count, rng, deadline)
                calls = [caller(self._mechanism, arguments) for arguments in sides]
                return self._one_by_one(calls, count, rng, deadline)
        except (MemoryError, RecursionError) as error:
            lack = "memory" if isinstance(error, MemoryError) else "stack"
            failure = NoOutcome(f"ran out of {lack}")
            failure.position = self.line_of(error)
            raise failure from None
        except TimeoutError:
            raise OutOfTime from None
        except SystemExit as error:
            position = self.line_of(error) or self._mechanism.position
            raise MechanismError("it calls sys.exit", position) from None
        except MechanismError as error:
            raise MechanismError(str(error), error.position or self._mechanism.position) from None

    def line_of(self, error: BaseException) -> Position | None:
        """Where in the mechanism's own file the error was raised."""
        return innermost(traceback.walk_tb(error.__traceback__), self._mechanism.position.file)

    def _one_by_one(
        self, calls: Sequence[Callable[[], Any]], count: int, rng: Generator, deadline: float
    ) -> list[list[Block]]:
        collectors = [Collector() for _ in calls]
        adders = [collector.add for collector in collectors]
        now = time.monotonic
        for side in rng.permutation(np.repeat(np.arange(len(calls)), count)).tolist():
            if now() > deadline:
                raise OutOfTime
            try:
                outcome = calls[side]()
            except _NOT_OUTCOMES:
                raise
            except Exception as error:
                self.first_error = self.first_error or error
                collectors[side].add_error(error)
            else:
                adders[side](outcome)
        return [collector.blocks() for collector in collectors]

    def _batches(
        self, sides: Sequence[dict[str, Any]], count: int, rng: Generator, deadline: float
    ) -> list[list[Block]]:
        key = repr(sides)
        if key not in self._unbatched:
            sizes = [min(BATCH, count - done) for done in range(0, count, BATCH)]
            turns = [(side, size) for size in sizes for side in range(len(sides))]
            blocks: list[list[Block]] = [[] for _ in sides]
            for turn in rng.permutation(len(turns)):
                if time.monotonic() > deadline:
                    raise OutOfTime
                side, size = turns[turn]
                try:
                    runs = self._batch_call(sides[side], size)()
                except _NOT_OUTCOMES:
                    raise
                except Exception:
                    break
                blocks[side] += _batch_blocks(runs)
            else:
                return blocks
            self._unbatched.add(key)
        # An error does not say how many runs of its batch raised, so each run gets its own call.
        calls = [self._batch_call(arguments, 1) for arguments in sides]
        return self._one_by_one([_only_run(call) for call in calls], count, rng, deadline)

    def _batch_call(self, arguments: dict[str, Any], size: int) -> Callable[[], Any]:
        name = self._mechanism.batch
        call = caller(self._mechanism, {**arguments, str(name): size})

        def runs() -> Any:
            result = call()
            try:
                return _along_first_axis(result, size)
            except (TypeError, ValueError):
                problem = f"with {name}={size} it must return {size} runs along axis 0"
                raise MechanismError(problem) from None

        return runs


def _only_run(call: Callable[[], Any]) -> Callable[[], Any]:
    return lambda: call()[0]


def _along_first_axis(result: Any, size: int) -> Any:
    """An array or list of the runs. In a tuple or dict of arrays, each holds a part of each run."""
    if isinstance(result, dict):
        parts = _along_first_axis(tuple(result.values()), size)
        result = [dict(zip(result, run, strict=True)) for run in parts]
    elif isinstance(result, tuple) and all(isinstance(part, np.ndarray) for part in result):
        result = list(zip(*(part.tolist() for part in result), strict=True))
    elif not isinstance(result, list | tuple):
        result = np.asarray(result)
    if len(result) != size:
        raise ValueError
    return result


def _batch_blocks(runs: Any) -> list[Block]:
    if isinstance(runs, np.ndarray) and runs.dtype.kind in "biuf":
        return [array_block(runs)]
    collector = Collector()
    for run in runs:
        collector.add(run)
    return collector.blocks()
