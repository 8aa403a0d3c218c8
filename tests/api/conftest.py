import pytest

from tests.api.support import Caller


@pytest.fixture
def api(db):
    """`api(ana).get("pauses")` calls as that person, with a token of their own."""
    return Caller
