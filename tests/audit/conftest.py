from decimal import Decimal

import pytest

from tests.audit.support import HOSTILE, PAYLOAD


@pytest.fixture
def edited(desk):
    """A delivered edit, with a secret in its payload and markup in its notes and thread id: three events."""
    desk.configure("plain", acts_on_payload=True)
    pause = desk.pause(payload=PAYLOAD | {"memo": HOSTILE}, thread_id=f"plain/{HOSTILE}")
    payload = PAYLOAD | {"memo": HOSTILE, "sum": Decimal("90.00")}
    return desk.settle(pause, "edit", payload=payload, notes=f"{HOSTILE} wombat")
