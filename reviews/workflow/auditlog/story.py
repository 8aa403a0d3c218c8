"""One event in its setting: what was on screen, what was decided, and what came of it."""

from dataclasses import dataclass
from typing import TypeAlias

from reviews.models import Event, User
from reviews.payloads.choices import Choice
from reviews.payloads.diff import MISSING
from reviews.payloads.values import Value
from reviews.workflow import access
from reviews.workflow.audit import GENESIS, hash_of, hashed_fields
from reviews.workflow.auditlog import rows
from reviews.workflow.auditlog.records import sees_errors
from reviews.workflow.errors import NotFound

ASKING = ("opened", "revised")
SIGNING = ("signed", "decided")
OUTCOMES = ("delivered", "failed", "in_doubt", "withdrawn", "ended", "revised")
MOST_EVENTS = 100  # of one pause, on either side of this one

Values: TypeAlias = dict[str, Value]


@dataclass(slots=True)
class Story:
    """A value is MISSING where the event has none, or it was erased."""

    event: Event
    trail: list[Event]  # the events of its pause
    fault: str = ""
    is_erased: bool = False
    seen: Value = MISSING  # the payload on the actor's screen
    before: Value = MISSING  # what the diff starts from
    after: Value = MISSING
    choice: Choice | None = None
    resume: Value = MISSING
    error: str = ""
    error_is_withheld: bool = False
    outcome: Event | None = None


def find(user: User, seq: int) -> Event:
    found = access.events(user).filter(seq=seq).first()
    if found is None:
        raise NotFound("There is no such event, or it belongs to a graph that you do not review.")
    return found


def story(user: User, seq: int) -> Story:
    event = find(user, seq)
    earlier: list[Event] = []
    later: list[Event] = []
    if event.pause_id:
        pauses = access.events(user).filter(thread_id=event.thread_id, pause_id=event.pause_id)
        earlier = list(pauses.filter(seq__lt=seq).order_by("-seq")[:MOST_EVENTS])
        later = list(pauses.filter(seq__gt=seq).order_by("seq")[:MOST_EVENTS])
    told = Story(event, [*reversed(earlier), event, *later], _fault(event), outcome=_outcome(event, later))
    own = _values(event, told)
    shown = next((one for one in earlier if one.kind in (*ASKING, *SIGNING)), None)
    if event.kind in ASKING:
        told.seen = own.get("payload", MISSING)
        asked = next((one for one in earlier if one.kind in ASKING), None)
        told.before, told.after = _payload(_values(asked, told)), told.seen
    elif event.kind in SIGNING and own:
        told.choice, told.resume = Choice.from_value(own["choice"]), own.get("resume", MISSING)
        told.seen = _payload(_values(shown, told))
        told.before, told.after = own.get("original", MISSING), told.choice.payload
    elif "asked" in own:
        told.before, told.after = _payload(_values(shown, told)), own["asked"]
    if own.get("error"):
        told.error_is_withheld = not sees_errors(user)
        told.error = "" if told.error_is_withheld else own["error"]
    return told


def _payload(values: Values) -> Value:
    """After a signature, the next signer is shown that proposal and not the agent's."""
    return values.get("choice", values).get("payload", MISSING)


def _values(event: Event | None, told: Story) -> Values:
    if event is None or not (event.content_id or event.content_digest):
        return {}
    try:
        salted = rows.stored(rows.fetch(Event.objects.filter(seq=event.seq))[0])
    except rows.Damaged as error:
        told.fault = told.fault or f"The content of event {event.seq} {error}."
        return {}
    told.is_erased |= salted is None and event is told.event
    values: Values = salted.value if salted else {}
    return values


def _fault(event: Event) -> str:
    if hash_of(hashed_fields(event)) != event.hash:
        return "This event was altered: its hash does not match its fields."
    previous = Event.objects.filter(seq=event.seq - 1).values_list("hash", flat=True).first() or GENESIS
    return "" if previous == event.previous else "This event does not carry the hash of the one before it."


def _outcome(event: Event, later: list[Event]) -> Event | None:
    """The last word on this revision of the pause."""
    outcome = None
    for one in later if event.kind in (*ASKING, *SIGNING) else ():
        outcome = one if one.kind in OUTCOMES else outcome
        if one.kind == "revised":
            break
    return outcome
