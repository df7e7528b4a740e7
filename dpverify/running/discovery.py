"""Lists the mechanisms that the targets name. Only workers import the files."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from dpverify.api.mechanism import Mechanism
from dpverify.errors import MechanismError
from dpverify.position import Position
from dpverify.running.blame import Failure
from dpverify.running.loading import import_file, mechanism_named, mechanisms_in
from dpverify.running.targets import Target
from dpverify.running.workers import Link, cap_memory, run_all
from dpverify.settings import Settings

IMPORT_SECONDS = 20.0  # or the budget of a mechanism, if that is more
NONE_FOUND = "no mechanism found: mark a function with @dp.mechanism(private={...})"

Fingerprint = Callable[[Mechanism], str | None]


@dataclass(frozen=True)
class Entry:
    """A mechanism to work on, or a target that gave none."""

    file: Path  # to import
    name: str
    position: Position
    public: frozenset[str] = frozenset()
    fingerprint: str | None = None
    failure: Failure | None = None


def import_seconds(settings: Settings) -> float:
    return max(IMPORT_SECONDS, settings.seconds)


def discover(
    targets: Sequence[Target],
    settings: Settings,
    exclude: Sequence[str] = (),
    fingerprint: Fingerprint | None = None,
) -> list[Entry]:
    """The entries in the order of the targets, each once."""
    files: dict[Target, list[Target]] = {}
    found: dict[Target, list[Entry]] = {}
    for target in targets:
        try:
            files[target] = [Target(file, target.name) for file in target.files(exclude)]
        except (MechanismError, OSError) as error:
            files[target] = [target]
            found[target] = [_failed(target, Failure(str(error)))]

    unread = list({file: None for some in files.values() for file in some if file not in found})
    works = (partial(_list, file, settings, fingerprint) for file in unread)
    with closing(run_all(works, import_seconds(settings), settings.jobs)) as workers:
        for number, worker in workers:
            file, listed = unread[number], worker.result()
            found[file] = [_failed(file, listed)] if isinstance(listed, Failure) else listed

    entries: dict[tuple[str, str], Entry] = {}
    for target, some in files.items():
        listed = [entry for file in some for entry in found[file]]
        # A shell's `*.py` names `__init__.py` along with the files that were meant.
        if not listed and not (target.path.name == "__init__.py" and any(found.values())):
            listed = [_failed(target, Failure(NONE_FOUND))]
        for entry in listed:
            entries.setdefault((os.path.realpath(entry.file), entry.name), entry)
    return list(entries.values())


def _list(
    target: Target, settings: Settings, fingerprint: Fingerprint | None, link: Link
) -> list[Entry]:
    cap_memory(settings.memory)
    module = import_file(target.path)
    mechanisms = [mechanism_named(module, target.name)] if target.name else mechanisms_in(module)
    return [
        Entry(
            target.path,
            mechanism.name,
            mechanism.position,
            frozenset(mechanism.parameters if mechanism.fault else mechanism.public),
            fingerprint(mechanism) if fingerprint else None,
        )
        for mechanism in mechanisms
    ]


def _failed(target: Target, failure: Failure) -> Entry:
    if failure.position and not failure.is_users:
        failure = replace(failure, message=f"cannot be imported: {failure.message}")
    name = target.name or target.path.name
    return Entry(target.path, name, Position(str(target.path), 1), failure=failure)
