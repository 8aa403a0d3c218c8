"""Filling in a pause's row from what its thread asks. The callers own the transaction."""

import hashlib
import hmac
import secrets
import time
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import parseaddr
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from xxhash import xxh3_64_hexdigest

from reviews.models import Content, Event, Pause, Status, rows
from reviews.payloads.diff import same
from reviews.payloads.encoding import digest, encode
from reviews.payloads.proposals import Breakpoint, Question
from reviews.payloads.search import words
from reviews.payloads.text import one_line
from reviews.payloads.values import Value, over_limit
from reviews.runtime.heads import Asked, Head
from reviews.runtime.orders import Position
from reviews.runtime.shapes import Match
from reviews.workflow import audit, contents
from reviews.workflow.doubts import Doubt, doubt_about
from reviews.workflow.errors import Unavailable
from reviews.workflow.terms import Terms, question_value, terms_of

LOOSE_ANSWER = (
    "An answer without an interrupt id was sent to this thread from elsewhere, and its run has not finished. "
    "If that run died, the action may have happened. An operator can end the thread."
)


@dataclass(frozen=True, slots=True)
class Live:
    """A pause as the checkpointer has it now."""

    key: str
    head: Head
    terms: Terms
    stamp: str
    size: int
    problem: str
    doubt: Doubt
    stuck: bool = False


def live_interrupt(head: Head, asked: Asked, match: Match) -> Live:
    question = Question(asked.value, asked.schema, asked.nodes[-1] if asked.nodes else "")
    problem = asked.problem or match.problem or (LOOSE_ANSWER if head.has_loose_answer else "")
    rules_stamp = settings.CONFIG.stamps.get(match.graph, "")
    terms = Terms(match.graph, asked.nodes, question)
    doubt = doubt_about(terms, match.shape)
    stamp = asked.stamp + xxh3_64_hexdigest(f"{match.graph} {problem} {doubt.text} {rules_stamp}".encode())
    return Live(asked.id, head, terms, stamp, asked.size, problem, doubt, asked.stuck)


def live_breakpoint(head: Head, position: Position, match: Match) -> Live:
    nodes = tuple(dict.fromkeys((*position.within, *position.next)))
    question = Question(position.state, None, nodes[-1], Breakpoint(position.next, position.editable))
    size = len(encode(position.state))
    terms = Terms(match.graph, nodes, question)
    doubt = doubt_about(terms, match.shape)
    return Live(f"breakpoint:{head.idle_at}", head, terms, "", size, match.problem, doubt)


@dataclass(slots=True)
class Changes:
    """Rows to write together. Events come last, because appending them holds up other writers."""

    contents: list[Content] = field(default_factory=list)
    created: list[Pause] = field(default_factory=list)
    updated: dict[Pause, set[str]] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    _key: bytes | None = None

    def save(self) -> None:
        rows.insert(self.contents)
        rows.insert(self.created)
        for pause, fields in self.updated.items():
            rows.update(pause, fields)
        audit.append(self.events)

    def set(self, pause: Pause, **values: object) -> None:
        for name, value in values.items():
            setattr(pause, name, value)
        if not pause._state.adding:
            self.updated.setdefault(pause, set()).update(values)

    def keep(self, thread_id: str, value: object) -> Content:
        self.contents.append(contents.build(thread_id, value))
        return self.contents[-1]

    def move(self, pause: Pause, status: Status, reason: str = "", retry_at: datetime | None = None) -> None:
        self.set(pause, status=status, reason=reason, changed_at=timezone.now(), retry_at=retry_at)
        if status != Status.PENDING:
            self.set(pause, claimed_by=None, claimed_until=None)

    def close(
        self, pause: Pause, status: Status, reason: str, content: Content | None = None, **facts: audit.Fact
    ) -> None:
        self.move(pause, status, reason)
        actor = str(facts.pop("actor", audit.SYSTEM))
        self.events.append(audit.event(status.value, actor, pause, content, reason=reason, **facts))

    def open(self, live: Live, paused_at: datetime) -> Pause:
        pause = Pause(id=_rising_id(), thread_id=live.head.thread_id, paused_at=paused_at)
        self._ask(pause, live)
        self.created.append(pause)
        self._announce(pause)
        return pause

    def revise(self, pause: Pause, live: Live, reason: str, actor: str = audit.SYSTEM) -> None:
        """Put the pause back to pending as a new revision, with a new digest and no signatures."""
        was = str(pause.status)
        if pause.status not in (Status.PENDING, Status.DELIVERING) or actor != audit.SYSTEM:
            self.set(pause, paused_at=timezone.now(), reminded_at=None)
        self.set(pause, revision=pause.revision + 1, signatures_given=0)
        self.move(pause, Status.PENDING, reason)
        self._ask(pause, live)
        facts: dict[str, audit.Fact] = {"reason": reason, "revision": pause.revision, "was": was}
        self.events.append(audit.event("revised", actor, pause, pause.content, **facts))

    def update(self, pause: Pause, live: Live) -> None:
        """Bring a pending pause in line with its thread and with config."""
        if pause.stamp == live.stamp != "":
            return
        terms = live.terms
        if pause.payload_digest != (payload_digest := self._payload_digest(terms.question)):
            try:
                shown = Terms(terms.graph, terms.nodes, terms_of(pause).question)
            except Unavailable:
                if live.problem:
                    raise
                self.revise(pause, live, "The application has changed its encryption key.")
                return
            if same(_asked(shown.question), _asked(terms.question)):  # Only the key differs.
                self.set(pause, payload_digest=payload_digest)
            # A sibling's answer re-runs this node. Where that cannot change what runs, the review stands.
            elif shown.reviewed().compare(terms.question.payload) != "tolerated":
                self.revise(pause, live, "The agent changed its payload.")
                return
            terms = shown
        has_moved = pause.graph != terms.graph
        if has_moved and terms.graph:
            self.set(pause, reminded_at=None)  # This graph's `escalate_to` has not been told.
        if has_moved and pause.signatures_given:
            self.revise(pause, live, "The thread now belongs to another graph.")
            return
        self._describe(pause, terms, live)
        if has_moved and terms.graph:  # To this graph's reviewers and webhooks, it is new.
            self._announce(pause, again=True)

    def _announce(self, pause: Pause, **facts: audit.Fact) -> None:
        self.events.append(
            audit.event("opened", audit.SYSTEM, pause, pause.content, node=pause.node, **facts)
        )

    def _ask(self, pause: Pause, live: Live) -> None:
        question, requested_by = live.terms.question, str(live.head.run_metadata.get("requested_by", ""))
        self.set(
            pause,
            key=live.key,
            checkpoint_id=live.head.checkpoint_id,
            nodes=list(live.terms.nodes),
            requested_by=requested_by and (parseaddr(requested_by)[1] or requested_by).strip().lower(),
            content=self.keep(pause.thread_id, question_value(question)),
            payload_digest=self._payload_digest(question),
        )
        self.set(pause, digest=binding(pause))
        self._describe(pause, live.terms, live)

    def _payload_digest(self, question: Question) -> str:
        if self._key is None:
            self._key = contents.comparison_key()
        plain = digest(_asked(question))
        return hmac.digest(self._key, plain.encode(), "sha256").hex() if self._key else plain

    def _describe(self, pause: Pause, terms: Terms, live: Live) -> None:
        format, rules, is_open = terms.format, terms.rules, not contents.is_encrypted()
        problem = live.problem or ("" if format else terms.missing_format)
        offers = list(format.offers) if format and not problem else []
        if live.doubt.text and not live.problem:
            problem = live.doubt.text
            offers = [kind for kind in offers if kind == "reject" and live.doubt.may_reject]
        too_large = over_limit(terms.question.payload, live.size)
        if too_large:
            problem = problem or f"{too_large} It cannot be shown whole, so it cannot be approved."
            offers = [kind for kind in offers if kind == "reject"]
        action = one_line(", ".join(terms.action_names), 200)
        found_by = words(pause.thread_id, action, terms.nodes, terms.question.payload if is_open else None)
        self.set(
            pause,
            stamp=live.stamp,
            graph=terms.graph,
            action=action,
            preview=terms.wording(values=is_open).preview,
            search=" ".join(found_by),
            format=format.name if format else "",
            offers=offers,
            problem=problem,
            stale_at=pause.paused_at + rules.stale_after,
            expires_at=pause.paused_at + rules.expire_after if rules.expire_after else None,
        )
        if not pause.signatures_given:
            self.set(pause, signatures_needed=terms.signatures_needed())


def binding(pause: Pause, proposal: str = "") -> str:
    """The digest that a verdict must quote. No other pause, revision or proposed edit shares it.

    Events and webhooks keep it for ever, so it names the stored payload and holds nothing of its value.
    """
    return hashlib.sha256(f"{pause.id} {pause.revision} {pause.content_id} {proposal}".encode()).hexdigest()


def _asked(question: Question) -> Value:
    return question.payload if question.schema is None else [question.payload, question.schema]


def _rising_id() -> UUID:
    """A version 7 UUID. The pauses of a fan-out share their time, and so are listed in the order asked."""
    milliseconds, rest = divmod(time.time_ns(), 10**6)
    return UUID(
        int=milliseconds << 80 | 7 << 76 | rest * 4096 // 10**6 << 64 | 2 << 62 | secrets.randbits(62)
    )
