"""What a newcomer finds: the sample people, a queue that a colleague has begun on, and the way in."""

import time
from pathlib import Path

from django.conf import settings
from django.urls import reverse

from console.demo.catalog import PEOPLE
from reviews.config.errors import ConfigError
from reviews.models import Pause, Role, User
from reviews.payloads.choices import Choice
from reviews.workflow import claims
from reviews.workflow.accounts import people
from reviews.workflow.decide import decide

PATIENCE = 90  # seconds for the worker to list the first queue
# Omar's verdicts go the same way as anyone's. The wire keeps waiting, and the reply comes back changed.
BY_OMAR = {
    "wire-1042": Choice("approve", "Matches the signed contract."),
    "reply-0318": Choice("approve"),
    "po-7732": Choice("approve"),
    "mail-2208": Choice("reject", "They paid this morning."),
    "shipment-9120": Choice("answer", answer="standard"),
}
FOR_OMAR = "po-7733"


def add_people() -> None:
    known = set(User.objects.values_list("email", flat=True))
    for person in PEOPLE.values():
        if person.email not in known:
            people.add(None, person.email, Role(person.role), person.groups)


def stage(threads: list[str]) -> None:
    """Wait until the worker has listed these threads, then decide a few."""
    deadline = time.monotonic() + PATIENCE
    while not set(threads) <= set(Pause.objects.values_list("thread_id", flat=True)):
        if time.monotonic() > deadline:
            raise ConfigError(f"The worker did not list the sample pauses within {PATIENCE} seconds.")
        time.sleep(0.05)
    ana, omar = (people.find(PEOPLE[name].email) for name in ("ana", "omar"))
    claims.assign(ana, Pause.objects.get(thread_id=FOR_OMAR).id, omar.email)
    for pause in Pause.objects.filter(thread_id__in=BY_OMAR):
        decide(omar, pause.id, pause.digest, BY_OMAR[pause.thread_id])


def welcome(url: str, directory: Path) -> str:
    ana, omar = (url + reverse("demo_enter", args=[settings.DEMO_KEY, name]) for name in ("ana", "omar"))
    return f"""
Pausedesk's demo is running. Open this link to sign in as ana@example.com:

    {ana}

A large wire needs two signatures. Switch people on the Demo page, or open this in a private window:

    {omar}

The links work until you stop the demo with Ctrl-C. Its data is kept in {directory}."""
