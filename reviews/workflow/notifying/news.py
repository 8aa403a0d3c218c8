"""What has happened since a point in the audit log and still needs someone, and whom it needs."""

from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID

from django.db import connection

from reviews.models import Pause, User
from reviews.models.pauses import TROUBLED
from reviews.workflow import access

LISTED = 20  # pauses that one mail names
URGENCY = ("in_doubt", "failed", "escalated", "assigned", "signed", "reminded", "revised", "opened")

# A pause's latest event speaks for it, while the pause is still as that event left it. An assignment and an
# escalation have audiences of their own, so neither hides another event or is hidden by one. Pauses that
# have the same audience make one row, so an import of 100,000 comes back as a handful.
BUNDLES = """
WITH latest AS (
    SELECT DISTINCT ON (pause_id) pause_id, max(at) OVER pause AS at,
           CASE WHEN kind = 'revised' AND facts ->> 'was' = 'pending' THEN 'opened' ELSE kind END AS kind,
           bool_or(kind = 'assigned') OVER pause AS assigned,
           bool_or(kind = 'escalated') OVER pause AS escalated
    FROM reviews_event e
    WHERE seq > %(after)s AND seq <= %(until)s AND kind = ANY (%(kinds)s)
      -- A pending pause's revision is news only if it brings the pause to another graph's reviewers.
      AND NOT (kind = 'revised' AND facts ->> 'was' = 'pending' AND graph = (
          SELECT graph FROM reviews_event WHERE thread_id = e.thread_id AND pause_id = e.pause_id
          AND seq < e.seq ORDER BY seq DESC LIMIT 1
      ))
    WINDOW pause AS (PARTITION BY pause_id)
    ORDER BY pause_id, e.kind = 'assigned', seq DESC
)
SELECT CASE WHEN p.status <> 'pending' THEN p.status WHEN e.escalated THEN 'escalated' ELSE e.kind END,
       p.graph, p.escalated_to, e.escalated, p.problem <> '' OR (e.escalated AND p.spared_at IS NOT NULL),
       requester.email,
       CASE WHEN e.assigned THEN p.claimed_by_id END,
       CASE WHEN p.status <> 'pending' OR p.signatures_given > 0 THEN ARRAY(
           SELECT s.email FROM reviews_verdict v JOIN reviews_signature s ON s.verdict_id = v.id
           WHERE v.pause_id = p.id AND v.revision = p.revision AND NOT v.void ORDER BY s.email
       ) ELSE '{}' END,
       count(*), min(e.at), max(e.at), (array_agg(p.id ORDER BY p.paused_at))[1:%(listed)s]
FROM latest e
JOIN reviews_pause p ON p.id = e.pause_id
LEFT JOIN reviews_user requester ON requester.email = p.requested_by
WHERE CASE WHEN p.status = 'pending' THEN e.kind NOT IN ('failed', 'in_doubt')
           ELSE p.status IN ('failed', 'in_doubt') AND e.kind IN (p.status, 'escalated', 'reminded') END
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
"""


@dataclass(frozen=True, slots=True)
class Bundle:
    """Pauses of which the same is to be told to the same people."""

    kind: str
    graph: str
    escalated_to: str
    is_escalation: bool
    needs_operator: bool  # unanswerable, or overdue and not safe to end
    requester: str | None
    assignee_id: int | None
    signers: list[str]
    count: int
    first_at: datetime
    last_at: datetime
    oldest: list[UUID]

    def is_for(self, user: User) -> bool:
        """Access is judged now, and not when the event was written."""
        decides = access.may_decide(user, Pause(graph=self.graph, escalated_to=self.escalated_to))
        if self.kind in TROUBLED:
            is_called_in = self.is_escalation and self.escalated_to in user.groups
            return user.is_operator or (decides and (user.email in self.signers or is_called_in))
        if decides and user.id == self.assignee_id:
            return True
        if self.kind == "assigned":
            return False
        if self.needs_operator and user.is_operator:
            return True
        return decides and user.email != self.requester and user.email not in self.signers


def between(after: int, until: int) -> list[Bundle]:
    with connection.cursor() as cursor:
        cursor.execute(BUNDLES, {"after": after, "until": until, "kinds": list(URGENCY), "listed": LISTED})
        return [Bundle(*row) for row in cursor.fetchall()]


def for_user(bundles: list[Bundle], user: User) -> list[Bundle]:
    """The most urgent first."""
    own = (replace(b, kind="assigned") if b.assignee_id == user.id else b for b in bundles if b.is_for(user))
    return sorted(own, key=lambda bundle: (URGENCY.index(bundle.kind), bundle.first_at))
