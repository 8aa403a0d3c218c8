"""A thread's past: its steps and the console's events in one list, and its messages."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import groupby, takewhile
from uuid import UUID

from reviews.models import Event, Pause, User
from reviews.runtime import history as checkpoints
from reviews.runtime.checkpoints import Unreachable
from reviews.workflow import agents, audit, history
from reviews.workflow.decide import past
from reviews.workflow.links import thread_path

_SOURCES = {
    "input": "The run was given input.",
    "update": "The state was updated.",
    "fork": "The run was forked.",
}
_OPENED = "The agent paused, and a review opened."
_EVENTS = {
    "opened": _OPENED,
    "revised": "{It} came back. {reason}",
    "claimed": "{Who} claimed {it}.",
    "released": "{Who} released {it}.",
    "assigned": "{Who} assigned {it} to {to}.",
    "signed": "{Who} {verdict} {it}, which needs {needed} signatures.",
    "decided": "{Who} {verdict} {it}.",
    "delivered": "The verdict on {it} was delivered. {reason}",
    "failed": "The delivery for {it} failed.",
    "in_doubt": "The delivery for {it} fell into doubt.",
    "retried": "The delivery for {it} was tried again. {reason}",
    "withdrawn": "{It} was withdrawn. {reason}",
    "ended": "{reason}",
    "continue_ordered": "{Who} had the run continue.",
    "ask_again_ordered": "{Who} had {it} asked again.",
    "end_ordered": "{Who} asked to end the thread.",
    "reminded": "A reminder about {it} went out.",
    "escalated": "{It} was escalated to {group}. {reason}",
    "call_settled": "{Who} settled a call of `{function}` that was in doubt: it {effect}.",
    "erased": "{Who} erased this thread’s payloads.",
}
_ROLES = {"human": "Person", "user": "Person", "ai": "Agent", "assistant": "Agent", "tool": "Tool"}


@dataclass(frozen=True, slots=True)
class Entry:
    at: datetime
    text: str
    url: str = ""


class Facts(dict[str, object]):
    def __missing__(self, key: str) -> str:
        return ""


@dataclass
class Timeline:
    user: User
    pause: Pause
    is_live: bool  # whether the checkpointer could be read
    with_system: bool  # a system prompt is state, not conversation

    @cached_property
    def entries(self) -> list[Entry]:
        steps = [Entry(step.at, text) for step in self._steps if (text := _step(step))]
        told = [self._entry(event) for event in self._events if event.kind in _EVENTS]
        # The watcher may have first seen the thread long after it paused, which was at its step before that.
        for index, entry in enumerate(takewhile(lambda entry: entry.text == _OPENED, list(told))):
            earlier = (step.at for step in self._steps if step.at <= entry.at)
            told[index] = replace(entry, at=max(earlier, default=entry.at))
        merged = sorted(steps + told, key=lambda entry: entry.at)
        return [_together(list(run)) for _, run in groupby(merged, lambda entry: entry.text)]

    @property
    def is_cut(self) -> bool:
        return len(self._steps) == checkpoints.MOST_STEPS or len(self._events) == history.MOST_EVENTS

    @cached_property
    def messages(self) -> checkpoints.Messages | None:
        try:
            found = checkpoints.messages(agents.checkpoints(), self.pause.thread_id) if self.is_live else None
        except Unreachable:
            return None
        if found is None:
            return None
        kept = (one for one in found.latest if self.with_system or one.role not in ("system", "developer"))
        return replace(
            found, latest=[replace(one, role=_ROLES.get(one.role, one.role.capitalize())) for one in kept]
        )

    @cached_property
    def state(self) -> checkpoints.State | None:
        try:
            return checkpoints.state(agents.checkpoints(), self.pause.thread_id) if self.is_live else None
        except Unreachable:
            return None

    @cached_property
    def _events(self) -> list[Event]:
        return history.events(self.user, self.pause.thread_id)

    @cached_property
    def _steps(self) -> list[checkpoints.PastStep]:
        try:
            return checkpoints.steps(agents.checkpoints(), self.pause.thread_id) if self.is_live else []
        except Unreachable:
            return []

    def _entry(self, event: Event) -> Entry:
        other: UUID | None = event.pause_id if event.pause_id != self.pause.id else None
        it = "another review" if other else "this review"
        who = {self.user.email: "You", audit.SYSTEM: "Pausedesk"}.get(event.actor, event.actor)
        verdict = past(event.facts.get("verdict", "reject"), event.facts.get("in_part", False))
        facts = Facts(event.facts, it=it, It=it.capitalize(), Who=who, verdict=verdict)
        facts["group"] = facts["group"] or "the operators"
        facts["effect"] = "took effect" if facts["ran"] else "did not take effect"
        is_verdict = other and event.kind in ("signed", "decided")
        url = thread_path(event.thread_id, other) if is_verdict else ""
        facts["graph"] = event.graph
        text = "{It} passed to the graph `{graph}`." if facts["again"] else _EVENTS[event.kind]
        return Entry(event.at, text.format_map(facts).strip(), url)


def _together(run: list[Entry]) -> Entry:
    if len(run) == 1:
        return run[0]
    text = f"The agent paused, and {len(run)} reviews opened." if run[0].text == _OPENED else ""
    return Entry(run[-1].at, text or f"{run[0].text} ({len(run)} times)")


def _step(step: checkpoints.PastStep) -> str:
    if step.source != "loop":
        return _SOURCES.get(step.source, "")
    names = [
        f"`{name}`" + (f" × {count}" if count > 1 else "") for name, count in Counter(step.nodes).items()
    ]
    return f"{', '.join(names)} finished." if names else ""
