"""Finished results, kept in the user's cache folder under a digest of all that they depend on."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from dpverify.api.mechanism import Claim
from dpverify.position import Position
from dpverify.proofs import LedgerEntry, NoProof, Proof, Repair
from dpverify.results import (
    Bar,
    Growth,
    Opaque,
    Portrait,
    Record,
    Remark,
    Result,
    Searched,
    Violation,
)
from dpverify.running.blame import LIBRARIES, PACKAGE, is_users_file
from dpverify.running.exact_json import decode, encode
from dpverify.running.files import write_atomically
from dpverify.settings import Settings
from dpverify.witness import BlindSpot, LedgerLine

MAX_ENTRIES = 5000
_CLASSES = (
    *(Result, Remark, Searched, Violation, Portrait, Bar, Growth, Record, Opaque),
    *(Proof, NoProof, LedgerEntry, Repair, Position, Claim, LedgerLine, BlindSpot),
)
_NOT_FILES = ("/dev/", "/proc/", "/sys/")


def cache_folder() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".cache") / "dpverify"


class Cache:
    """An entry that is missing, damaged or out of date is a miss, and a failed write is dropped."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder = folder
        alone = replace(settings, jobs=1, cluster=None)
        self._base = _digest([sys.version, repr(alone), *_installation()])

    @classmethod
    def open(cls, settings: Settings) -> Cache | None:
        """None where a commit could have put results in the folder."""
        folder = cache_folder()
        if _is_tracked(folder):
            return None
        cache = cls(folder, settings)
        cache._trim()
        return cache

    def key(self, *parts: str) -> str:
        return _digest([self._base, *parts])

    def get(self, key: str) -> Result | None:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            seal, _, body = (self._folder / key).read_text().partition("\n")
            if seal == _digest([key, body]):
                entry = json.loads(body)
                if all(_content(file) == seen for file, seen in entry["read"].items()):
                    result: Result = decode(entry["result"], _CLASSES)
                    return replace(result, cached=True, seconds=0.0)
        return None

    def put(self, key: str, result: Result, read: dict[str, str | None]) -> None:
        """`read` has the digest of each file that the mechanism opened as it ran."""
        with suppress(OSError, TypeError, ValueError):
            body = json.dumps({"read": read, "result": encode(result)})
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self._folder / key, f"{_digest([key, body])}\n{body}")

    def _trim(self) -> None:
        with suppress(OSError):
            if len(entries := list(self._folder.iterdir())) > MAX_ENTRIES:
                entries.sort(key=lambda entry: entry.stat().st_mtime)
                for entry in entries[: len(entries) // 2]:
                    entry.unlink()


def watch_reads() -> dict[str, str | None]:
    """Fills, for the rest of this process, with the digest of each user's file that it reads."""
    read: dict[str, str | None] = {}

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            file = os.path.abspath(os.fsdecode(arguments[0]))
            reads = arguments[2] & os.O_ACCMODE == os.O_RDONLY
            if (
                reads
                and file not in read
                and not file.startswith(_NOT_FILES)
                and is_users_file(file)
            ):
                read[file] = None  # first, for taking the digest opens the file too
                read[file] = _content(file)

    sys.addaudithook(hook)
    return read


def _installation() -> Iterator[str | None]:
    """Our own source, and the list of files and their hashes of every installed library."""
    yield from (_content(file) for file in sorted(PACKAGE.rglob("*.py")))
    for folder in LIBRARIES:
        for metadata in sorted(folder.glob("*-info")):
            yield from (metadata.name, _content(metadata / "RECORD"))


def _content(file: str | Path) -> str | None:
    if not os.path.isfile(file):
        return None
    try:
        with open(file, "rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


def _digest(parts: Iterable[str | None]) -> str:
    return hashlib.sha256(json.dumps(list(parts)).encode()).hexdigest()


def _is_tracked(folder: Path) -> bool:
    """Some CI systems keep caches inside the checkout, where a commit can add files or a link."""
    checkout = next((above for above in folder.parents if (above / ".git").exists()), None)
    if checkout is None or not folder.exists():
        return False
    inside = folder.relative_to(checkout)
    if folder.resolve() != checkout.resolve() / inside:
        return True
    try:
        listed = subprocess.run(
            ["git", "ls-files", "--", inside], cwd=checkout, capture_output=True
        )
    except OSError:
        return True
    return bool(listed.returncode or listed.stdout)
