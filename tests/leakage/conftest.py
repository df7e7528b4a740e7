from importlib import import_module

import pytest

from tests.cli.project import Project


@pytest.fixture(scope="session", autouse=True)
def measuring():
    """Imported once here, they need not be in each forked worker."""
    for module in ("functions", "sampled", "estimation"):
        import_module(f"dpverify.leakage.{module}")


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Project(tmp_path)
