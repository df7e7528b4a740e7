"""`pytest --dpverify` makes each mechanism a test. It loads no engine until that flag is given."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from dpverify.running.config import Config
    from dpverify.running.discovery import Entry


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("dpverify").addoption(
        "--dpverify",
        action="store_true",
        help="check each @dp.mechanism as a test, with the settings of [tool.dpverify]",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "dpverify: a check of a mechanism's claim of privacy")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not parent.config.getoption("dpverify") or file_path.suffix != ".py":
        return None
    root = parent.config.rootpath
    if parent.session.isinitpath(file_path) or file_path in _declaring_files(root):
        return MechanismFile.from_parent(parent, path=file_path)
    return None


class MechanismFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from dpverify.running.discovery import NONE_FOUND, discover
        from dpverify.running.targets import Target
        from dpverify.settings import Settings

        settings = Settings(**_config(self.config.rootpath).settings)
        for entry in discover([Target(self.path)], settings):
            if not (entry.failure and entry.failure.message == NONE_FOUND):
                yield MechanismItem.from_parent(self, name=entry.name, entry=entry)


class MechanismItem(pytest.Item):
    def __init__(self, *, entry: Entry, **rest: Any) -> None:
        super().__init__(**rest)
        self.entry = entry
        self.add_marker("dpverify")

    def runtest(self) -> None:
        from dpverify.settings import Settings
        from dpverify.suite import check_entries

        config = _config(self.config.rootpath)
        [result] = check_entries([self.entry], Settings(**config.settings), config.witnesses)
        if result.exit_code(config.allow_unproved):
            pytest.fail(str(result), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return Path(self.entry.position.file), self.entry.position.line - 1, self.name


@cache
def _config(root: Path) -> Config:
    from dpverify.running.config import ConfigError, find_config

    try:
        return find_config([str(root)])
    except ConfigError as error:
        raise pytest.UsageError(str(error)) from None


@cache
def _declaring_files(root: Path) -> frozenset[Path]:
    from dpverify.running.targets import Target

    return frozenset(Target(root).files(_config(root).exclude))
