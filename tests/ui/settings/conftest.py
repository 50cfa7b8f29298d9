import pytest

from tests.support.fetching import held, hub, weights

__all__ = ["held", "hub", "weights"]


@pytest.fixture(autouse=True)
def offline(request):
    request.getfixturevalue("hub")
