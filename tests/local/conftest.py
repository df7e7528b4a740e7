import pytest

from dpverify.api.entropy import seeded


@pytest.fixture(autouse=True)
def repeatable_reports():
    with seeded(6):
        yield
