"""Refreshing threads: making their pauses agree with the checkpointer."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from reviews.models import Delivery, Pause, Status
from reviews.models.pauses import OPEN
from reviews.runtime.heads import Head
from reviews.runtime.orders import Position
from reviews.runtime.shapes import Loaded, Match, match
from reviews.workflow import agents, locks
from reviews.workflow.pauses import Changes, Live, live_breakpoint, live_interrupt

MARK = "pausedesk_pause"  # in the metadata of each checkpoint that a delivery writes
STUCK = "An answer was sent from outside Pausedesk, and the node raised. That answer is still stored."
DELETED = "The thread was deleted."
# A subgraph with its own lasting checkpoints can ask the same id again under a new root checkpoint.
KNOWN = """
SELECT * FROM reviews_pause WHERE thread_id = ANY (%s::text[])
  AND (status = ANY (%s::text[]) OR checkpoint_id = ANY (%s::text[]) OR key = ANY (%s::text[]))
"""


@dataclass(slots=True)
class Refreshed:
    heads: dict[str, Head]
    # Threads that may be at a static breakpoint, which only a runner can tell.
    unstarted: dict[str, Match] = field(default_factory=dict)
    busy: set[str] = field(default_factory=set)  # to be looked at again even if their rows do not change


def refresh(thread_ids: Collection[str], positions: Mapping[str, Position] | None = None) -> Refreshed:
    """Static breakpoints are listed only given `positions`, from runners, by `Head.idle_at`."""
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
    known, refreshed, loaded = _known(thread_ids, heads), Refreshed(heads), cache(agents.loaded_graphs)
    for thread_id in thread_ids:
        head, pauses = heads.get(thread_id), known[thread_id]
        lives: list[Live] = []
        if head and head.asked:
            found = match(head, settings.CONFIG.graphs, loaded())
            lives = [live_interrupt(head, asked, found) for asked in head.asked.values()]
        elif head and positions is not None and head.idle_at and (found := _gated(head, loaded())).graph:
            if any(pause.is_breakpoint and pause.status in OPEN[1:] for pause in pauses.values()):
                refreshed.busy.add(thread_id)  # An edit passes through a checkpoint that looks paused.
            elif position := positions.get(head.idle_at):
                lives = [live_breakpoint(head, position, found)]
            else:
                refreshed.unstarted[thread_id] = found
        _apply(head, {live.key: live for live in lives}, pauses, changes, {pause.key for pause in settled})
    return refreshed


def refresh_pause(pause: Pause) -> None:
    """Refresh its thread, unless that still holds the very bytes that the pause was read from."""
    head = agents.checkpoints().head(pause.thread_id)
    asked = head.asked.get(pause.key) if head and not head.has_loose_answer else None
    if not asked or asked.stuck or pause.problem or not pause.stamp.startswith(asked.stamp):
        refresh([pause.thread_id])


def is_waiting(pause: Pause, head: Head) -> bool:
    """Whether the thread still waits at this pause."""
    if pause.is_breakpoint:
        return pause.key == f"breakpoint:{head.idle_at}"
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


def _gated(head: Head, loaded: dict[str, Loaded]) -> Match:
    """The thread's graph, if that declares static breakpoints."""
    found = match(head, settings.CONFIG.graphs, loaded)
    return found if found.shape and found.shape.gate_channels else Match()


def _known(thread_ids: Collection[str], heads: Mapping[str, Head]) -> dict[str, dict[str, Pause]]:
    steps = [head.checkpoint_id for head in heads.values()]
    keys = [key for head in heads.values() if len(head.steps) > 1 for key in head.asked]
    known: dict[str, dict[str, Pause]] = defaultdict(dict)
    for pause in Pause.objects.raw(KNOWN, [list(thread_ids), list(OPEN), steps, keys]):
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
        # A later question of a node or an entrypoint is stored under the time of its first.
        asked = head.asked.get(live.key)
        is_later = any(p.checkpoint_id == head.checkpoint_id for p in pauses.values())
        pause = changes.open(live, timezone.now() if is_later else (asked.step if asked else head).written_at)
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
