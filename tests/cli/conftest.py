import importlib

import pytest

from dpverify.check import ENGINES
from tests.cli.project import Project


@pytest.fixture(scope="session", autouse=True)
def engines():
    """Imported once here, they need not be in each forked worker."""
    for module in (*ENGINES, "dpverify.evidence.illustration", "dpverify.evidence.replay"):
        importlib.import_module(module)


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Project(root)
