"""`dp.leakage` and `dp.channel_matrix`."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from dpverify.errors import MechanismError
from dpverify.leakage.distributions import Prior
from dpverify.leakage.figures import Leakage, LeakageError
from dpverify.leakage.matrix import ChannelMatrix
from dpverify.leakage.matrix_files import read_matrix
from dpverify.leakage.question import Question
from dpverify.leakage.sample_files import read_samples
from dpverify.leakage.samples import Samples
from dpverify.settings import Settings

MATRIX_SECONDS = 60.0


def leakage(
    source: Any,
    observations: Iterable[Any] | None = None,
    *,
    prior: Prior | None = None,
    relabel: Callable[[Any], Any] | None = None,
    features: Callable[[Any], Any] | None = None,
    pinned: dict[str, Any] | None = None,
    seconds: float = Settings.seconds,
    alpha: float = Settings.alpha,
    seed: int = Settings.seed,
    memory: float = Settings.memory,
) -> Leakage:
    """The leakage of a channel function, a `ChannelMatrix`, a samples file, or samples in memory.

    Those are two sequences of one length: the secrets as `source`, and their `observations`.
    `relabel` maps a secret to its class, and `features` an observation to the part that is seen.
    A function runs in a forked process. Raises ValueError if the source cannot be measured.
    """
    started, pinned = time.monotonic(), pinned or {}
    settings = Settings(seconds=seconds, alpha=alpha, seed=seed, pinned=pinned, memory=memory)
    question = Question(settings.validated(), prior, relabel, features, frozenset(pinned))
    if observations is not None:
        samples = Samples.of(source, observations, features)
        found = replace(question, features=None).of_samples(samples)
    elif isinstance(source, ChannelMatrix):
        found = question.of_matrix(source)
    elif isinstance(source, str | os.PathLike):
        found = question.of_samples(read_samples(os.fspath(source)))
    elif callable(source):
        from dpverify.leakage.functions import measure_function

        found = measure_function(source, question)
    else:
        raise TypeError(
            "give a channel function, a dp.ChannelMatrix(rows), the path of a samples file, or "
            "secrets and observations"
        )
    return replace(found, seconds=time.monotonic() - started)


def channel_matrix(source: Any, /, **parameters: Any) -> ChannelMatrix:
    """The exact matrix of a channel function at these public parameters, or that of a file."""
    if isinstance(source, str | os.PathLike):
        return read_matrix(os.fspath(source))

    from dpverify.compute.chance import CannotCompute
    from dpverify.lang.ir import OutsideSubset
    from dpverify.leakage.computed import compute_matrix
    from dpverify.leakage.subject import Subject

    try:
        subject = Subject.of(source, parameters)
        if unknown := parameters.keys() - subject.parameters.keys():
            raise LeakageError(f"there is no public parameter {min(unknown)!r}")
        return compute_matrix(subject, subject.program(), time.monotonic() + MATRIX_SECONDS)
    except MechanismError as error:
        raise LeakageError(str(error)) from None
    except OutsideSubset as outside:
        why = f"line {outside.position.line}: {outside.reason}"
    except CannotCompute as limit:
        why = str(limit)
    raise LeakageError(
        f"the matrix cannot be worked out ({why}); dp.leakage samples such a channel"
    )
