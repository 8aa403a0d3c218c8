"""An operator's orders: continue a run, ask again, or end a thread."""

from dataclasses import dataclass
from uuid import UUID

from django.conf import settings

from reviews.models import Delivery, Pause, Status, User
from reviews.models.pauses import OPEN, TROUBLED
from reviews.payloads.text import counted
from reviews.runtime.checkpoints import Unreachable
from reviews.runtime.heads import Head
from reviews.workflow import access, agents, audit, contents, locks
from reviews.workflow.decide import standing_verdict
from reviews.workflow.delivering import deliveries
from reviews.workflow.errors import Conflict, Refused, Unavailable
from reviews.workflow.pauses import Changes
from reviews.workflow.watching import watch

Task = Delivery.Task


@dataclass(frozen=True, slots=True)
class Remedy:
    task: Task
    button: str
    consequence: str  # what may run again, said beforehand


@dataclass(frozen=True, slots=True)
class Trouble:
    """What an operator is shown. `token` names this state of affairs, and an order must quote it."""

    token: str
    error: str
    steps: tuple[str, ...]
    remedies: tuple[Remedy, ...]


def trouble(pause: Pause) -> Trouble:
    """For a pending pause, only ending is on offer. Raises Unavailable if the checkpointer cannot be read."""
    try:
        head = agents.checkpoints().head(pause.thread_id)
    except Unreachable as error:
        raise Unavailable(str(error)) from None
    last = pause.deliveries.order_by("-id").first()
    detail = contents.read(last.detail) if last and last.detail and pause.status in TROUBLED else {}
    steps = tuple(detail.get("steps", ()))
    token = f"{pause.revision}.{last.id if last else 0}.{head.checkpoint_id if head else ''}"
    return Trouble(token, detail.get("error", ""), steps, _remedies(pause, head, steps))


def recover(user: User, pause_id: UUID, task: Task, token: str) -> Pause:
    access.require_operator(user)
    with locks.changing([access.pause(user, pause_id).thread_id]):
        pause = access.pause(user, pause_id)
        found = trouble(pause)
        if token != found.token or not found.remedies:
            raise Conflict(
                f"This pause has changed since you opened it, and is {pause.get_status_display().lower()}."
            )
        remedy = next((remedy for remedy in found.remedies if remedy.task == task), None)
        if remedy is None:
            raise Refused(f"That is not on offer here: {' or '.join(r.task for r in found.remedies)} is.")
        order(pause, remedy, user.email)
    return pause


def order(pause: Pause, remedy: Remedy, actor: str) -> None:
    """Queue a remedy. The caller has locked the thread's rows."""
    if deliveries.is_ending(pause.thread_id):
        raise Conflict("This thread is already being ended.")
    changes, verdict = Changes(), standing_verdict(pause)
    told = audit.event(f"{remedy.task}_ordered", actor, pause, was=pause.status, told=remedy.consequence)
    changes.events.append(told)
    deliveries.queue(pause, remedy.task, verdict if verdict and verdict.decided_at else None, actor, changes)
    changes.save()


def ending(pause: Pause) -> Remedy:
    siblings = Pause.objects.filter(thread_id=pause.thread_id, checkpoint_id=pause.checkpoint_id)
    statuses = list(siblings.exclude(id=pause.id).values_list("status", flat=True))
    said = "The thread will be ended as rejected. No node will run, and nothing that has run will be undone."
    if others := sum(status in OPEN for status in statuses):
        said += f" Its {counted(others, 'other open pause')} will be ended too."
    if Status.DELIVERED in statuses or Status.DELIVERING in statuses:
        said += " Work that was already approved in this step will not be carried further."
    return Remedy(Task.END, "End the thread", said)


def _remedies(pause: Pause, head: Head | None, steps: tuple[str, ...]) -> tuple[Remedy, ...]:
    has_graph = pause.graph in settings.CONFIG.graphs
    if pause.status not in TROUBLED:
        return (ending(pause),) if pause.status == Status.PENDING and has_graph else ()
    waiting = head is not None and watch.is_waiting(pause, head)
    if head is None or not (waiting or watch.is_its_run(pause, head)):
        said = f"{watch.why_gone(pause, head)} Nothing will run. Check first whether the action happened."
        return (Remedy(Task.CONTINUE, "Close this pause", said),)
    if not has_graph:
        return ()
    if not waiting:
        names = ", ".join(steps) or "The step that did not finish"
        said = f"The run will go on from its last checkpoint. {names} will run again from its first line."
        return Remedy(Task.CONTINUE, "Continue the run", said), ending(pause)
    repeats = _repeats(pause, head)
    again = Remedy(
        Task.ASK_AGAIN, "Ask again", f"The pause will go back to the inbox. Once it is answered: {repeats}"
    )
    verdict, asked = standing_verdict(pause), head.asked.get(pause.key)
    if asked and not asked.is_first:
        node = pause.nodes[0] if asked.answered_above else pause.node
        said = f"{node} will forget its answers, and run again from its first line to its first question."
        again = Remedy(Task.ASK_AGAIN, "Ask again", said)
    has_answer = (verdict and verdict.decided_at) or (asked and asked.stuck)
    if not has_answer or (asked and asked.problem):
        return again, ending(pause)
    return (
        Remedy(Task.CONTINUE, "Continue the run", f"The same answer will be sent again. {repeats}"),
        again,
        ending(pause),
    )


def _repeats(pause: Pause, head: Head) -> str:
    asked = head.asked.get(pause.key)
    said = f"{pause.node} will run from its first line, as will any step beside it that was cut off."
    if pause.status == Status.IN_DOUBT or watch.was_handed_over(pause) or (asked and asked.stuck):
        return f"{said} If its action happened the first time, it will happen twice."
    return f"{said} It has not been given an answer before."
