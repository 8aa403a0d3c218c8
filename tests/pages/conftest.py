from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.models import Heartbeat
from tests.pages.visitor import Visitor


@pytest.fixture
def healthy(transactional_db):
    """As if a worker were running, and had just read the checkpointer."""
    now = timezone.now()
    for name in (Heartbeat.WATCHER, "sample worker"):
        Heartbeat.objects.update_or_create(
            name=name, defaults={"seen_at": now + timedelta(hours=1), "ok_at": now}
        )


@pytest.fixture
def as_ana(desk, ana):
    return Visitor(ana)


@pytest.fixture
def as_omar(desk, omar):
    return Visitor(omar)


@pytest.fixture
def as_otto(desk, otto):
    return Visitor(otto)
