import pytest

from dpverify.api.entropy import seeded


@pytest.fixture
def repeatable():
    with seeded(2):
        yield
