"""Checks many mechanisms: from the cache where it can, and else each in a worker."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from keyword import iskeyword
from pathlib import Path

from dpverify.api.mechanism import Mechanism
from dpverify.check import ENGINES, conclude, examine
from dpverify.evidence import files
from dpverify.results import Result
from dpverify.running.blame import Failure
from dpverify.running.cache import Cache, watch_reads
from dpverify.running.discovery import Entry
from dpverify.running.fingerprint import fingerprint
from dpverify.running.loading import import_name
from dpverify.running.tasks import Ending, Reporter, Watch, run_entries
from dpverify.settings import Settings


@dataclass(frozen=True)
class _Examined:
    result: Result
    fingerprint: str | None = None  # of what was checked: the file may have changed since discovery
    read: dict[str, str | None] = field(default_factory=dict)


def check_entries(
    entries: Sequence[Entry],
    settings: Settings,
    witnesses: Path | None = None,
    cache: Cache | None = None,
    watch: Watch | None = None,
) -> Generator[Result, None, None]:
    """The results in the order of the entries. Witnesses in the folder are tried, and added to."""
    saved = _saved_by_entry(entries, witnesses)
    ready: dict[Entry, Result] = {}
    for entry in entries:
        if cache and entry.fingerprint and (known := _known(cache, entry, saved[entry])):
            ready[entry] = known
    task = partial(_examine, saved, cache is not None)
    unknown = [entry for entry in entries if entry not in ready]
    with closing(run_entries(unknown, task, settings, ENGINES, watch)) as endings:
        for wanted in entries:
            while wanted not in ready:
                entry, ending = next(endings)
                ready[entry] = _concluded(entry, ending, cache, saved[entry])
            if witnesses:
                files.save(witnesses, ready[wanted], saved[wanted])
            yield ready[wanted]


def _examine(
    saved: dict[Entry, list[files.Saved]],
    is_cached: bool,
    mechanism: Mechanism,
    settings: Settings,
    reporter: Reporter,
) -> _Examined:
    mine = [
        witness
        for entry, witnesses in saved.items()
        if (entry.name, entry.position) == (mechanism.name, mechanism.position)
        for witness in witnesses
    ]
    if not is_cached:
        return _Examined(examine(mechanism, settings, reporter, mine))
    digest, read = fingerprint(mechanism), watch_reads()
    return _Examined(examine(mechanism, settings, reporter, mine), digest, dict(read))


def _concluded(
    entry: Entry, ending: Ending[_Examined], cache: Cache | None, saved: list[files.Saved]
) -> Result:
    examined = ending.value
    value = examined if isinstance(examined, Failure) else examined.result
    result = conclude(entry.name, entry.position, ending.holding(value))
    violations = tuple(
        replace(v, reproduction=v.reproduction and f"{_import_line(entry)}\n{v.reproduction}")
        for v in result.violations
    )
    result = replace(result, imported=str(entry.file), violations=violations)
    if cache and isinstance(examined, _Examined) and examined.fingerprint and not result.cut_short:
        checked = replace(entry, fingerprint=examined.fingerprint)
        cache.put(_key(cache, checked, saved), result, examined.read)
    return result


def _known(cache: Cache, entry: Entry, saved: list[files.Saved]) -> Result | None:
    """A witness saved since can break a mechanism that was let through, but cannot mend one."""
    if result := cache.get(_key(cache, entry, saved)):
        return result
    before = cache.get(_key(cache, entry, [])) if saved else None
    return before if before and before.violations else None


def _key(cache: Cache, entry: Entry, saved: list[files.Saved]) -> str:
    return cache.key(os.getcwd(), str(entry.file), entry.name, entry.fingerprint or "", repr(saved))


def _saved_by_entry(
    entries: Sequence[Entry], folder: Path | None
) -> dict[Entry, list[files.Saved]]:
    saved: dict[Entry, list[files.Saved]] = {entry: [] for entry in entries}
    by_name = {(entry.file.resolve(), entry.name): entry for entry in entries}
    for path in sorted(folder.glob("*.json")) if folder else ():
        try:
            witness = files.load(path)
        except files.WitnessError as error:
            print(f"Skipping {error}", file=sys.stderr)
            continue
        with suppress(KeyError, ValueError):
            saved[by_name[witness.file.resolve(), witness.name]].append(witness)
    return saved


def _import_line(entry: Entry) -> str:
    """Python that brings the mechanism into scope from the working folder."""
    root, module = import_name(entry.file)
    name = entry.name.partition("[")[0].partition(".")[0]
    if "." in entry.file.stem or module in sys.stdlib_module_names or not _is_dotted(module):
        return f"import runpy\n{name} = runpy.run_path({os.path.relpath(entry.file)!r})[{name!r}]"
    path = f"import sys; sys.path.insert(0, {os.path.relpath(root)!r})\n" * (root != Path.cwd())
    return f"{path}from {module} import {name}"


def _is_dotted(module: str) -> bool:
    return all(part.isidentifier() and not iskeyword(part) for part in module.split("."))
