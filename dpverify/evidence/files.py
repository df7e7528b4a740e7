"""Witnesses on disk: versioned plain JSON, of which no part is ever run."""

from __future__ import annotations

import hashlib
import json
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from dpverify.results import Opaque, Record, Result, Violation
from dpverify.running.exact_json import decode, encode
from dpverify.running.files import write_atomically

VERSION = 1
MAX_BYTES = 50_000_000
_KINDS = ("algorithm", "floating-point", "timing")


class WitnessError(Exception):
    pass


@dataclass(frozen=True)
class Saved:
    """What a file says to try. Its figures are left behind, since they must be earned again."""

    path: Path
    file: Path
    name: str
    kind: Literal["algorithm", "floating-point", "timing"]
    method: str
    inputs: tuple[dict[str, Any], dict[str, Any]]
    parameters: dict[str, Any]
    event_json: Any
    runs: int  # on each input, that sampling needs


def save(folder: Path, result: Result, held: Sequence[Saved] = ()) -> None:
    """Saves the result's violations. Those that the folder has `held` are left as they are."""
    known = {repr((old.inputs, old.parameters, old.event_json)) for old in held}
    for new in result.violations:
        if repr((new.inputs, new.parameters, new.event_json)) not in known:
            _write(folder, result, new)


def _write(folder: Path, result: Result, violation: Violation) -> None:
    """Writes the one file of this mechanism and kind of violation."""
    file = result.imported or result.file
    from_here = Path(os.path.relpath(os.path.realpath(file), folder.resolve())).as_posix()
    claim = {key: value for key, value in vars(violation.claim).items() if value is not None}
    figures = ("epsilon_lower", "rho_lower", "order")
    document = {
        "version": VERSION,
        "name": result.name,
        "file": from_here,
        "file_from_working_folder": Path(os.path.relpath(file)).as_posix(),
        "kind": violation.kind,
        "inputs": list(violation.inputs),
        "parameters": violation.parameters,
        "claim": claim,
        "event": violation.event,
        "definition": violation.event_json,
        "method": violation.method,
        "probabilities": list(violation.probabilities),
        "runs": violation.runs[0] if violation.runs else _runs_to_see(violation.probabilities[0]),
        **{key: value for key in figures if (value := getattr(violation, key)) is not None},
    }
    # A line a key: short enough to read, and a change shows in a diff as the key that changed.
    lines = [f"  {json.dumps(k)}: {json.dumps(encode(v))}" for k, v in document.items()]
    label = re.sub(r"[^\w.-]+", "_", f"{Path(file).stem}.{result.name}")[:100]
    tag = hashlib.sha256(json.dumps([from_here, result.name]).encode()).hexdigest()[:6]
    path = folder / f"{label}.{violation.kind}.{tag}.json"
    write_atomically(path, "{\n" + ",\n".join(lines) + "\n}\n")


def _runs_to_see(chance: float) -> int:
    """For a computed witness, in case the code is changed into something that cannot be."""
    return math.ceil(10_000 / max(chance, 1e-12))


def load(path: Path) -> Saved:
    """Raises WitnessError."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES:,} bytes")
        return _saved(path, json.loads(path.read_bytes()))
    except OSError as error:
        raise WitnessError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise WitnessError(f"{path}: not a witness that can be read: {error}") from None


def _saved(path: Path, document: Any) -> Saved:
    if not isinstance(document, dict) or type(document.get("version")) is not int:
        raise ValueError("it has no version")
    if document["version"] != VERSION:
        newer = "; a newer dpverify wrote it" if document["version"] > VERSION else ""
        raise ValueError(f"its version is {document['version']}, not {VERSION}{newer}")

    def part(key: str, cls: type) -> Any:
        value = decode(document.get(key), (Record, Opaque))
        if type(value) is not cls:
            raise ValueError(f"{key!r} is missing or damaged")
        return value

    inputs, kind = part("inputs", list), part("kind", str)
    if [*map(type, inputs)] != [dict, dict]:
        raise ValueError("'inputs' must hold two objects")
    if kind not in _KINDS:
        raise ValueError(f"'kind' must be one of {', '.join(_KINDS)}")
    # The second path serves a witness that has been moved without its mechanism.
    files = [path.resolve().parent / part("file", str), Path(part("file_from_working_folder", str))]
    return Saved(
        path,
        Path(os.path.abspath(next(filter(os.path.isfile, files), files[0]))),
        part("name", str),
        kind,
        part("method", str),
        (inputs[0], inputs[1]),
        part("parameters", dict),
        part("definition", dict),
        part("runs", int),
    )
