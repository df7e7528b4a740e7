"""Reads `[tool.dpverify]` from pyproject.toml. Its keys are the names of the flags."""

from __future__ import annotations

import glob
import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dpverify.settings import Settings

MAX_BYTES = 1_000_000
_SETTINGS = ("seconds", "alpha", "seed", "jobs", "cluster", "memory", "only")
_OTHERS = {
    "targets": (list, "a list of strings"),
    "exclude": (list, "a list of strings"),
    "set": (dict, "a table"),
    "witnesses": (str, "a string"),
    "allow-unproved": (bool, "true or false"),
    "no-cache": (bool, "true or false"),
}


class ConfigError(Exception):
    pass


@dataclass(frozen=True)
class Config:
    """Paths are absolute."""

    settings: dict[str, Any] = field(default_factory=dict)  # fields of `Settings`
    targets: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    witnesses: Path | None = None
    allow_unproved: bool = False
    no_cache: bool = False


def find_config(targets: Sequence[str] = ()) -> Config:
    """From the nearest pyproject.toml with the table: above the targets, else above here."""
    paths = [os.path.abspath(target.partition("::")[0]) for target in targets]
    for start in (Path(os.path.commonpath(paths or [os.getcwd()])), Path.cwd()):
        for folder in (start, *start.parents):
            file = folder / "pyproject.toml"
            try:
                if os.path.isfile(file) and (table := _table(file)) is not None:
                    return _config(table, folder)
            except (OSError, ValueError, RecursionError) as error:
                raise ConfigError(f"{file}: {error}") from None
    return Config()


def _table(file: Path) -> dict[str, Any] | None:
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES:,} bytes")
    match tomllib.loads(file.read_text(encoding="utf-8-sig")):
        case {"tool": {"dpverify": dict(table)}}:
            return {key.replace("_", "-"): value for key, value in table.items()}
        case {"tool": {"dpverify": _}}:
            raise ValueError("tool.dpverify must be a table")
    return None


def _config(table: dict[str, Any], folder: Path) -> Config:
    for key, value in table.items():
        if key in _OTHERS:
            cls, words = _OTHERS[key]
            items = value if isinstance(value, list) else []
            if type(value) is not cls or any(type(item) is not str for item in items):
                raise ValueError(f"[tool.dpverify] {key} must be {words}")
            if "\\x00" in repr(value):
                raise ValueError(f"[tool.dpverify] {key} holds a null character")
        elif key not in _SETTINGS:
            keys = ", ".join(sorted([*_SETTINGS, *_OTHERS]))
            raise ValueError(f"[tool.dpverify] has no key {key!r}; its keys are {keys}")
    settings = {key: table[key] for key in _SETTINGS if key in table}
    try:
        Settings(**settings).validated()
    except ValueError as error:
        raise ValueError(f"[tool.dpverify] {error}") from None
    literal = Path(glob.escape(str(folder)))
    return Config(
        {**settings, "pinned": table.get("set", {})},
        tuple(str(folder / target) for target in table.get("targets", ())),
        tuple(str(literal / pattern) for pattern in table.get("exclude", ())),
        folder / table["witnesses"] if "witnesses" in table else None,
        table.get("allow-unproved", False),
        table.get("no-cache", False),
    )
