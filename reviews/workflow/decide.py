"""Recording a verdict, or one signature of it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from uuid import UUID

from django.utils import timezone

from reviews.models import Delivery, Pause, Signature, Status, User, Verdict, rows
from reviews.payloads.choices import Choice, Stamp
from reviews.payloads.diff import MISSING, same
from reviews.payloads.formats import Format
from reviews.payloads.formats.base import typed_text
from reviews.payloads.values import Invalid, Value
from reviews.runtime.checkpoints import Unreachable
from reviews.workflow import access, audit, contents, locks
from reviews.workflow.delivering import deliveries
from reviews.workflow.errors import BadVerdict, Conflict, Forbidden, Refused
from reviews.workflow.pauses import Changes, binding
from reviews.workflow.terms import Terms, terms_of
from reviews.workflow.watching import watch

PAST = {"approve": "approved", "edit": "edited and approved", "reject": "rejected", "answer": "answered"}


@dataclass(frozen=True, slots=True)
class Recorded:
    pause: Pause
    verdict: Verdict
    signers: tuple[str, ...]

    @property
    def is_final(self) -> bool:
        """If not, it waits for more signatures."""
        return self.verdict.decided_at is not None


def decide(user: User, pause_id: UUID, digest: str, choice: Choice) -> Recorded:
    """While a verdict collects signatures, a plain approval signs it as it stands, edits included."""
    pause = access.pause(user, pause_id)
    with suppress(Unreachable):  # The worker checks everything again, so an outage loses no verdict.
        watch.refresh_pause(pause)
    with locks.changing([pause.thread_id]):
        pause = access.pause(user, pause_id)
        require_decidable(user, pause, digest)
        try:
            return _record(user, pause, choice)
        except Invalid as error:
            raise BadVerdict(error.message, error.path) from None


def require_decidable(user: User, pause: Pause, digest: str) -> None:
    """Raise what `decide` would for any verdict. A door calls it before it parses an edit of the payload."""
    access.require_decider(user, pause)
    if pause.status != Status.PENDING:
        raise Conflict(why_closed(pause))
    if digest != pause.digest:
        proposal = standing_verdict(pause)
        if proposal and binding(pause, str(proposal.id)) == pause.digest:
            done = past(proposal.kind, proposal.in_part)
            raise Conflict(f"{signers(proposal)[0]} {done} this after you opened it. Review it again.")
        raise Conflict(
            "The digest is stale: the payload is no longer the one that you reviewed. Review it again."
        )
    if pause.claimant not in (None, user):
        raise Conflict(f"{pause.claimed_by} has claimed this pause. Take it over to decide it.")
    if deliveries.is_ending(pause.thread_id):
        raise Conflict("This thread is being ended, so the pause can no longer be decided.")


def standing_verdict(pause: Pause) -> Verdict | None:
    """The verdict on the pause's current revision, decided or still collecting signatures."""
    return Verdict.objects.filter(pause=pause, revision=pause.revision, void=False).first()


def choice_of(verdict: Verdict) -> Choice:
    return Choice.from_value(contents.read(verdict.content)["choice"])


def signers(verdict: Verdict) -> list[str]:
    return [signature.email for signature in verdict.signatures.all()]


def past(kind: str, in_part: bool = False) -> str:
    return f"partly {PAST[kind]}" if in_part else PAST[kind]


def why_closed(pause: Pause) -> str:
    verdict = standing_verdict(pause)
    if verdict and verdict.decided_at and pause.status not in (Status.WITHDRAWN, Status.ENDED):
        done = past(verdict.kind, verdict.in_part)
        return f"This pause was already {done} by {' and '.join(signers(verdict))}."
    return f"This pause is {pause.get_status_display().lower()}. {pause.reason}".strip()


def _record(user: User, pause: Pause, given: Choice) -> Recorded:
    terms = terms_of(pause)
    if (
        terms.format is None
        or (pause.problem and given.verdict not in pause.offers)
        or (pause.problem and given.actions)
    ):
        raise Refused(pause.problem or terms.missing_format)
    verdict = standing_verdict(pause) if pause.signatures_given else None
    proposed = choice_of(verdict) if verdict else None
    choice = _checked(terms.format, given, proposed)
    if choice.verdict != "reject" and user.email == pause.requested_by:
        raise Forbidden("You asked for this run, so someone else must sign it.")

    changes, earlier = Changes(), []
    if verdict and proposed and _agrees(choice, proposed):
        earlier = _standing_signers(verdict, pause, user)
        choice = replace(choice, notes="\n".join(filter(None, (proposed.notes, choice.notes))))
    else:
        verdict = _propose(pause, choice, verdict)
    signed_by, needed = (*earlier, user.email), terms.signatures_needed(choice)
    now = timezone.now()
    # By today's config: what the guard lets pass must fit the resume value that is built here.
    verdict.may_differ, verdict.acts_on_payload = list(terms.rules.may_differ), terms.format.acts_on_payload
    # Built at every signature, so that a format that cannot send this verdict refuses the first one.
    resume = terms.format.resume(choice, Stamp(str(verdict.id), signed_by, now))
    verdict.decided_at = now if len(signed_by) >= needed else None
    verdict.content = changes.keep(
        pause.thread_id, _values(terms, choice, resume if verdict.decided_at else MISSING)
    )
    facts: dict[str, audit.Fact] = {"verdict": verdict.kind, "verdict_id": str(verdict.id), "needed": needed}
    facts |= {"in_part": True} if verdict.in_part else {}
    facts |= {"token": user.token.prefix, "token_made_by": user.token.made_by} if user.token else {}
    kind = "decided" if verdict.decided_at else "signed"
    changes.events.append(
        audit.event(kind, user.email, pause, verdict.content, approvers=list(signed_by), **facts)
    )

    if not earlier and not verdict.decided_at and (proposed or not _is_plain_approval(choice)):
        changes.set(pause, digest=binding(pause, str(verdict.id)))  # The next signer must see this proposal.
    changes.set(
        pause, signatures_given=len(signed_by), signatures_needed=needed, claimed_by=None, claimed_until=None
    )
    if verdict._state.adding:
        rows.insert([verdict])
    else:
        verdict.save(update_fields=["decided_at", "content", "may_differ", "acts_on_payload"])
    rows.insert([Signature(verdict=verdict, email=user.email, at=now)])
    if verdict.decided_at:
        deliveries.queue(pause, Delivery.Task.RESUME, verdict, user.email, changes)
    changes.save()
    return Recorded(pause, verdict, signed_by)


def _checked(format: Format, given: Choice, proposed: Choice | None) -> Choice:
    if proposed is None:
        return format.check(given)
    if given.verdict == "approve" and not given.actions and given.payload is MISSING:
        return _still_on_offer(format, replace(proposed, notes=typed_text(given.notes, "notes")))
    if given.verdict == "edit" and not given.actions and same(given.payload, format.question.payload):
        given = replace(given, verdict="approve")  # the earlier edit, undone
    choice = format.check(given)
    for number, (before, after) in enumerate(zip(proposed.actions, choice.actions, strict=False), 1):
        if before.verdict == "reject" != after.verdict:
            raise Invalid(f"Action {number} was rejected by an earlier signer, and a reject is final.")
    return choice


def _still_on_offer(format: Format, proposed: Choice) -> Choice:
    """Config may have changed since the last signature, and with it what the node can be sent."""
    try:
        return format.check(proposed)
    except Invalid as error:
        raise Invalid(f"What the earlier signer proposed is no longer on offer. {error.message}") from None


def _agrees(choice: Choice, proposed: Choice) -> bool:
    def substance(one: Choice) -> Value:
        actions = [[action.verdict, action.answer] for action in one.actions]
        return [one.verdict, one.payload, None if one.answer is MISSING else one.answer, actions]

    return same(substance(choice), substance(proposed))


def _is_plain_approval(choice: Choice) -> bool:
    return choice.verdict == "approve" and all(action.verdict == "approve" for action in choice.actions)


def _standing_signers(verdict: Verdict, pause: Pause, user: User) -> list[str]:
    """A signature stops counting when its signer may no longer decide the pause."""
    emails = signers(verdict)
    if user.email in emails:
        raise Conflict("You have already signed this. It needs a different person.")
    entitled = {
        other.email for other in User.objects.filter(email__in=emails) if access.may_decide(other, pause)
    }
    verdict.signatures.exclude(email__in=entitled).delete()
    return [email for email in emails if email in entitled]


def _propose(pause: Pause, choice: Choice, replaced: Verdict | None) -> Verdict:
    if replaced:
        Verdict.objects.filter(id=replaced.id).update(void=True)
    in_part = len({action.verdict in ("approve", "edit") for action in choice.actions}) > 1
    return Verdict(pause=pause, revision=pause.revision, kind=choice.verdict, in_part=in_part)


def _values(terms: Terms, choice: Choice, resume: Value) -> dict[str, Value]:
    """What the audit log keeps of a verdict: the choice, the payload before any edit, and what is sent."""
    values = {"choice": choice.to_value(), "resume": resume}
    if not same(choice.payload, terms.question.payload):
        values["original"] = terms.question.payload
    return {name: value for name, value in values.items() if value is not MISSING}
