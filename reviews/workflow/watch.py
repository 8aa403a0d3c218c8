"""Refreshing threads: making their pauses agree with the checkpointer."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from reviews.models import Delivery, Pause, Status
from reviews.models.pauses import OPEN
from reviews.runtime.heads import Head
from reviews.runtime.orders import Position
from reviews.runtime.shapes import Match, match
from reviews.workflow import agents, locks
from reviews.workflow.pauses import Changes, Live, live_breakpoint, live_interrupt, rules_stamps

MARK = "pausedesk_pause"  # in the metadata of each checkpoint that a delivery writes
STUCK = "An answer was sent from outside Pausedesk, and the node raised. That answer is still stored."
DELETED = "The thread was deleted."


@dataclass(slots=True)
class Refreshed:
    heads: dict[str, Head]
    # Threads that may be at a static breakpoint, which only a runner can tell.
    unstarted: dict[str, Match] = field(default_factory=dict)
    busy: set[str] = field(default_factory=set)  # to be looked at again even if their rows do not change


def refresh(thread_ids: Collection[str], positions: Mapping[str, Position] | None = None) -> Refreshed:
    """`positions` are those of runners, by checkpoint id. Raises Unreachable."""
    # The read is inside the lock, or an older read could be applied after a newer one.
    with locks.changing(thread_ids):
        changes = Changes()
        refreshed = reconcile(thread_ids, agents.checkpoints().heads(thread_ids), changes, positions)
        changes.save()
    return refreshed


def reconcile(
    thread_ids: Collection[str],
    heads: dict[str, Head],
    changes: Changes,
    positions: Mapping[str, Position] | None = None,
    settled: Collection[Pause] = (),
) -> Refreshed:
    """`settled` are pauses that the caller has already dealt with in `changes`."""
    known = _known(thread_ids, heads)
    loaded, stamps, refreshed = agents.loaded_graphs() if heads else {}, rules_stamps(), Refreshed(heads)
    for thread_id in thread_ids:
        head, pauses = heads.get(thread_id), known[thread_id]
        lives: dict[str, Live] = {}
        if head and (head.asked or not head.root.tasks):
            found = match(head, settings.CONFIG.graphs, loaded)
            for asked in head.asked.values():
                lives[asked.id] = live_interrupt(head, asked, found, stamps.get(found.graph, ""))
            if (
                not head.asked
                and found.graph
                and (shape := loaded[found.graph].shape if found.graph in loaded else None)
            ):
                if any(pause.is_breakpoint and pause.status in OPEN[1:] for pause in pauses.values()):
                    refreshed.busy.add(thread_id)  # an edit passes through a checkpoint that looks paused
                elif position := (positions or {}).get(head.checkpoint_id):
                    live = live_breakpoint(head, position, found)
                    lives[live.key] = live
                elif shape.gate_channels:
                    refreshed.unstarted[thread_id] = found
        _apply(head, lives, pauses, changes, {pause.key for pause in settled})
    return refreshed


def is_waiting(pause: Pause, head: Head) -> bool:
    """Whether the thread still waits at this pause."""
    if pause.is_breakpoint:
        return head.checkpoint_id == pause.checkpoint_id and not head.root.tasks
    return pause.key in head.asked


def is_its_run(pause: Pause, head: Head) -> bool:
    """Whether the thread stands where a delivery of this pause left it."""
    if head.metadata.get(MARK) == str(pause.id):
        return True
    return head.checkpoint_id == pause.checkpoint_id and was_handed_over(pause)


def was_handed_over(pause: Pause) -> bool:
    this_revision = Q(verdict__revision=pause.revision) | Q(verdict=None)
    return Delivery.objects.filter(this_revision, pause=pause, handed_over_at__isnull=False).exists()


def why_gone(pause: Pause, head: Head | None) -> str:
    if head is None:
        return DELETED
    if head.origin.get("checkpoint_id", "") > pause.checkpoint_id or head.metadata.get("source") != "loop":
        return "The thread was given new input, or its state was changed, outside Pausedesk."
    return "It was answered outside Pausedesk, or the thread moved on."


def _known(thread_ids: Collection[str], heads: Mapping[str, Head]) -> dict[str, dict[str, Pause]]:
    steps = [head.checkpoint_id for head in heads.values()]
    keys = [key for head in heads.values() if len(head.steps) > 1 for key in head.asked]
    # A subgraph with its own lasting checkpoints can ask the same id again under a new root checkpoint.
    relevant = Q(status__in=OPEN) | Q(checkpoint_id__in=steps) | Q(key__in=keys)
    known: dict[str, dict[str, Pause]] = defaultdict(dict)
    for pause in Pause.objects.filter(relevant, thread_id__in=thread_ids).defer("search"):
        known[pause.thread_id][pause.key] = pause
    return known


def _apply(
    head: Head | None, lives: dict[str, Live], pauses: dict[str, Pause], changes: Changes, skipped: set[str]
) -> None:
    for key, live in lives.items():
        if key not in skipped:
            _list(live, pauses, changes)
    for key, pause in pauses.items():
        if key not in lives and key not in skipped and _is_obsolete(pause, head):
            changes.close(pause, Status.WITHDRAWN, why_gone(pause, head))


def _list(live: Live, pauses: dict[str, Pause], changes: Changes) -> None:
    """A pause that is being delivered, or is in trouble, belongs to its worker or to an operator."""
    head, pause = live.head, pauses.get(live.key)
    if pause is None:
        # A node's later question is stored under the time of its first.
        asked = head.asked.get(live.key)
        is_later = (
            asked
            and asked.task.answers
            and any(p.checkpoint_id == head.checkpoint_id for p in pauses.values())
        )
        pause = changes.open(live, timezone.now() if is_later else head.written_at)
    elif pause.status == Status.PENDING:
        changes.update(pause, live)
    elif pause.status not in OPEN:
        changes.revise(pause, live, "The agent is asking this again.")
    if live.stuck and pause.status == Status.PENDING:
        changes.close(pause, Status.FAILED, STUCK)


def _is_obsolete(pause: Pause, head: Head | None) -> bool:
    """A pause in doubt never is: whether its action ran is for an operator to find out."""
    if pause.status not in (Status.PENDING, Status.FAILED):
        return False
    if head is None:
        return True
    if is_waiting(pause, head):
        graph = settings.CONFIG.graphs.get(pause.graph)
        return not (graph and graph.breakpoints)
    return pause.status == Status.PENDING or not is_its_run(pause, head)
