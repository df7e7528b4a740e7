"""Carries a mechanism to a process that has not imported it, on this machine or another."""

from __future__ import annotations

import os
import pickle
import sys
import tempfile
import uuid
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType

import cloudpickle

from dpverify.api.mechanism import Mechanism
from dpverify.running.blame import users_modules
from dpverify.running.loading import SOURCES, import_file, mechanism_named


@dataclass(frozen=True)
class Parcel:
    """From a file it travels as source, since a library's objects often cannot be pickled.

    From Python it is pickled, since it may no longer be what its file says.
    """

    name: str
    file: str | None
    sources: dict[str, bytes] = field(default_factory=dict)
    path: tuple[str, ...] = ()  # the folders that its imports come from
    pickled: bytes = b""
    key: str = field(default_factory=lambda: uuid.uuid4().hex)


def packed(mechanism: Mechanism) -> Parcel:
    if mechanism.origin:
        return Parcel(mechanism.name, mechanism.origin, dict(SOURCES), (os.getcwd(), *sys.path))
    for module in users_modules().values():
        cloudpickle.register_pickle_by_value(module)
    return Parcel(mechanism.name, None, pickled=cloudpickle.dumps(mechanism))


def unpacked(parcel: Parcel) -> tuple[Mechanism, dict[str, ModuleType]]:
    """Also the modules that it brought. They are left out of `sys.modules`, which others share."""
    if parcel.file is None:
        return pickle.loads(parcel.pickled), {}
    root = _root_for(parcel.sources)
    folders = [f"{root}{f}" for f in parcel.path if any(s.startswith(f) for s in parcel.sources)]
    path, before = [*sys.path], {*sys.modules}
    sys.path += folders
    try:
        mechanism = mechanism_named(import_file(Path(root + parcel.file)), parcel.name)
    finally:
        sys.path[:] = [*path, *(folder for folder in folders if folder not in path)]
        brought = {name: sys.modules.pop(name) for name in users_modules().keys() - before}
    return mechanism, brought


def _root_for(sources: dict[str, bytes]) -> str:
    """Nothing where this machine has the same files, and else a folder with copies of them."""
    if all(os.path.isfile(file) and Path(file).read_bytes() == sources[file] for file in sources):
        return ""
    root = tempfile.mkdtemp(dir=_scratch().name)
    for file, source in sources.items():
        copy = Path(root + file)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(source)
    return root


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="dpverify-")
