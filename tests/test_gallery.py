"""The gallery is the acceptance test: each entry gets the verdict that its docstring expects."""

from importlib import import_module

import pytest

import dpverify as dp
from dpverify import gallery
from dpverify.check import ENGINES

AMPLE = 90  # seconds, so that a busy machine changes no verdict


@pytest.fixture(scope="module", autouse=True)
def engines():
    """Imported once here, they need not be in each forked worker."""
    for module in ENGINES:
        import_module(module)


@pytest.mark.parametrize("entry", gallery.examples(), ids=lambda x: f"{x.module}.{x.name}")
def test_an_entry_gets_its_verdict(entry):
    function = getattr(import_module(f"dpverify.mechanisms.{entry.module}"), entry.name)
    result = dp.check(function, seconds=2 if entry.expected == "unproved" else AMPLE)
    assert result.verdict == entry.expected, result


def test_just_the_wrong_entries_are_named_so():
    for entry in gallery.examples():
        assert entry.name.startswith("wrong_") == (entry.expected == "violated"), entry
