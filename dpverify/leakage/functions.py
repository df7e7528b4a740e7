"""Measures a function in a worker: from its matrix if that can be worked out, else from runs."""

from __future__ import annotations

import functools
import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from dpverify.api.channel import channel_of
from dpverify.compute.chance import CannotCompute
from dpverify.errors import MechanismError
from dpverify.lang.ir import OutsideSubset
from dpverify.leakage.computed import compute_matrix, function_agrees
from dpverify.leakage.distributions import prior_over
from dpverify.leakage.figures import FEATURES_ONLY, Leakage, LeakageError
from dpverify.leakage.question import Question
from dpverify.leakage.subject import NOT_A_CHANNEL, Subject
from dpverify.outcomes import Raised
from dpverify.results import plain
from dpverify.running.blame import Failure
from dpverify.running.discovery import import_seconds
from dpverify.running.loading import import_file, members
from dpverify.running.targets import Target
from dpverify.running.workers import Link, Worker, cap_memory

COMPUTED_SHARE = 0.6  # of the budget
_ESTIMATING_SECONDS = 120.0  # past the budget: far more than the most runs need


def measure_function(source: Target | Callable[..., Any], question: Question) -> Leakage:
    work = functools.partial(_measure, source, question)
    with Worker(work, import_seconds(question.settings)) as worker:
        found = worker.result()
    if not isinstance(found, Failure):
        return found
    if found.position:
        where = f"{os.path.relpath(found.position.file)}, line {found.position.line}: "
    else:
        where = f"{os.path.relpath(source.path)}: " if isinstance(source, Target) else ""
    raise LeakageError(where + found.message)


def _measure(source: Target | Callable[..., Any], question: Question, link: Link) -> Leakage:
    settings = question.settings
    cap_memory(settings.memory)
    subject = Subject.of(_load(source) if isinstance(source, Target) else source, settings.pinned)
    declared = subject.declared
    if unknown := sorted(question.must_pin - declared.public.keys()):
        names = ", ".join(declared.public) or "none"
        problem = (
            f"there is no public parameter {unknown[0]!r} to set; {declared.name} has: {names}"
        )
        raise MechanismError(problem, declared.position)
    link.allow(settings.seconds + _ESTIMATING_SECONDS)
    try:
        found = _figures(subject, question)
    except LeakageError as error:
        raise MechanismError(str(error), declared.position) from None
    parameters = plain(subject.parameters)
    return replace(found, name=declared.name, position=declared.position, parameters=parameters)


def _figures(subject: Subject, question: Question) -> Leakage:
    settings, started, program = question.settings, time.monotonic(), None
    prior = prior_over(subject.secrets, question.prior)
    try:
        program = subject.program()
        matrix = compute_matrix(subject, program, started + COMPUTED_SHARE * settings.seconds)
        if not function_agrees(subject, matrix, np.random.default_rng(settings.seed)):
            program = None
            raise CannotCompute("the function rounds otherwise than its model")
    except OutsideSubset as outside:
        why = f"line {outside.position.line}: {outside.reason}"
    except CannotCompute as limit:
        why = str(limit)
    except MemoryError:
        why = "that ran out of memory"
    else:
        errors = [each for each in matrix.observations if type(each) is Raised]
        matrix.notes = tuple(f"{e.type}: {e.message} counts as an observation." for e in errors[:1])
        return question.of_matrix(matrix)

    from dpverify.leakage.sampled import draw_samples

    notes = [f"It was sampled, since its matrix could not be worked out ({why})."]
    if features := question.features:
        subject, program = _showing(subject, features), None
        notes.append(FEATURES_ONLY)
    least = (1 - COMPUTED_SHARE) * settings.seconds
    deadline = max(started + settings.seconds, time.monotonic() + least)
    samples = draw_samples(subject, program, prior, np.random.default_rng(settings.seed), deadline)
    samples = replace(samples, notes=(*notes, *samples.notes))
    return replace(question, prior=None, features=None).of_samples(samples)


def _showing(subject: Subject, features: Callable[[Any], Any]) -> Subject:
    function, is_batched = subject.declared.function, subject.declared.batch is not None

    @functools.wraps(function)
    def shown(*args: Any, **kwargs: Any) -> Any:
        outcome = function(*args, **kwargs)
        return [features(run) for run in outcome] if is_batched else features(outcome)

    return replace(subject, declared=replace(subject.declared, function=shown))


def _load(target: Target) -> object:
    if target.path.is_dir():
        raise MechanismError("this is a folder; name one function, as FILE.py::NAME")
    module = import_file(target.files()[0])
    found = dict(members(module))
    channels = [name for name, value in found.items() if channel_of(value)]
    if target.name in channels or (target.name is None and len(channels) == 1):
        return found[target.name or channels[0]]
    if target.name in found:
        raise MechanismError(f"{target.name} {NOT_A_CHANNEL}")
    if target.name is None and not channels:
        raise MechanismError("no channel found: mark a function with @dp.channel(secret={...})")
    problem = f"no channel named {target.name!r}" if target.name else "name one, as FILE.py::NAME"
    raise MechanismError(f"{problem}; the file's channels are: {', '.join(channels) or 'none'}")
