"""What can come of a delivery, and the one function that records it."""

import logging
from dataclasses import dataclass, field
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from reviews.models import Delivery, Pause, Status
from reviews.models.pauses import OPEN
from reviews.payloads.values import Value
from reviews.runtime.heads import Head
from reviews.runtime.orders import Position
from reviews.runtime.shapes import Loaded, Match, match
from reviews.workflow import agents, audit
from reviews.workflow.delivering import deliveries
from reviews.workflow.pauses import Changes, live_breakpoint, live_interrupt
from reviews.workflow.terms import terms_of
from reviews.workflow.watching import watch

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Close:
    status: Status
    reason: str = ""
    detail: dict[str, Value] = field(default_factory=dict)  # "error", "steps" in flight, or what was "asked"


@dataclass(frozen=True, slots=True)
class Reopen:
    """Back to pending, with what the thread asks now."""

    reason: str


@dataclass(frozen=True, slots=True)
class Again:
    """This attempt is over, and another is queued."""

    task: Delivery.Task
    reason: str
    crashed: bool = False


@dataclass(frozen=True, slots=True)
class Wait:
    """Nothing ran, and the same attempt is put off."""

    reason: str
    seconds: float = 0.5


Outcome = Close | Reopen | Again | Wait


def put_off(delivery: Delivery, wait: Wait, *, unstart: bool) -> None:
    """Only the worker that started a delivery can know that its run is over, and so `unstart` it."""
    if unstart:
        Delivery.objects.filter(id=delivery.id, finished_at=None, handed_over_at=None).update(started_at=None)
    waiting = Pause.objects.filter(thread_id=delivery.thread_id, status=Status.DELIVERING)
    waiting.update(reason=wait.reason, retry_at=timezone.now() + timedelta(seconds=wait.seconds))


def settle(
    delivery: Delivery, outcome: Close | Reopen | Again, head: Head | None, faults: dict[str, str]
) -> None:
    """Finish a delivery and re-read its siblings. The caller has locked the thread's rows and read `head`."""
    changes, pause, thread_id = Changes(), delivery.pause, delivery.thread_id
    detail = (
        changes.keep(thread_id, outcome.detail) if isinstance(outcome, Close) and outcome.detail else None
    )
    name = _name(outcome)
    if not deliveries.finish(delivery, name, detail):
        return  # This worker lost the lock, and another has taken the delivery further.
    facts: dict[str, audit.Fact] = {"task": delivery.task, "handed_over": delivery.handed_over_at is not None}
    facts |= {"verdict_id": str(delivery.verdict_id)} if delivery.verdict_id else {}
    settled = [pause]
    match outcome:
        case Close(Status.ENDED):
            settled = _end_all(delivery, outcome.reason, changes)
        case Close():
            changes.close(pause, outcome.status, outcome.reason, detail, **facts)
            settled += _fail_siblings(pause, faults, changes)
        case Reopen():
            assert head is not None
            asked_by = delivery.actor if delivery.task == Delivery.Task.ASK_AGAIN else audit.SYSTEM
            reopen(pause, outcome.reason, head, changes, asked_by)
            settled += _fail_siblings(pause, faults, changes)
        case Again():
            deliveries.queue(pause, outcome.task, delivery.verdict, delivery.actor, changes)
            changes.events.append(
                audit.event("retried", audit.SYSTEM, pause, None, reason=outcome.reason, **facts)
            )
    watch.reconcile([thread_id], {thread_id: head} if head else {}, changes, settled=settled)
    changes.save()
    logger.info("A delivery finished.", extra={"pause": str(pause.id), "graph": pause.graph, "outcome": name})


def _name(outcome: Close | Reopen | Again) -> str:
    if isinstance(outcome, Again):
        return deliveries.CRASHED if outcome.crashed else "retried"
    return outcome.status.value if isinstance(outcome, Close) else "reopened"


def reopen(pause: Pause, reason: str, head: Head, changes: Changes, asked_by: str = audit.SYSTEM) -> None:
    question = terms_of(pause).question if pause.is_breakpoint else None
    loaded = agents.loaded_graphs()
    if question and (gate := question.breakpoint):
        within = tuple(pause.nodes)  # The next nodes are among them already.
        position = Position(gate.next, state=question.payload, editable=gate.editable, within=within)
        live = live_breakpoint(
            head, position, Match(pause.graph, shape=loaded.get(pause.graph, Loaded()).shape)
        )
    else:
        live = live_interrupt(head, head.asked[pause.key], match(head, settings.CONFIG.graphs, loaded))
    changes.revise(pause, live, reason, asked_by)


def _end_all(delivery: Delivery, reason: str, changes: Changes) -> list[Pause]:
    pauses = list(Pause.objects.filter(thread_id=delivery.thread_id, status__in=OPEN))
    cancel_deliveries(pauses, Status.ENDED)
    for pause in pauses:
        changes.close(pause, Status.ENDED, reason, actor=delivery.actor, verdict="reject")
    return pauses


def _fail_siblings(pause: Pause, faults: dict[str, str], changes: Changes) -> list[Pause]:
    """The guard stopped these while their nodes were re-run beside this pause's."""
    if not (keys := faults.keys() - {pause.key}):
        return []
    siblings = list(Pause.objects.filter(thread_id=pause.thread_id, key__in=keys, status__in=OPEN[:2]))
    cancel_deliveries(siblings, Status.FAILED)
    for sibling in siblings:
        changes.close(sibling, Status.FAILED, faults[sibling.key])
    return siblings


def cancel_deliveries(pauses: list[Pause], status: Status) -> None:
    if pauses:
        queued = Delivery.objects.filter(pause__in=pauses, finished_at=None)
        queued.update(finished_at=timezone.now(), outcome=status.value)
