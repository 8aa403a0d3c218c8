"""Who reviews, what delivers, and how people are told."""

from collections.abc import Iterator

from django.conf import settings
from django.core.mail import get_connection

from reviews.config.errors import ConfigError
from reviews.connect.findings import Finding
from reviews.models import User
from reviews.payloads.text import counted
from reviews.workflow.health import health
from reviews.workflow.notifying.webhooks import endpoint

ADD = "pausedesk adduser EMAIL --role"
NO_PEOPLE = Finding(
    "note", "People and workers are checked once Pausedesk's tables are there.", f"{ADD} admin"
)


def people() -> Iterator[Finding]:
    reviewers = [user for user in User.objects.filter(is_active=True) if user.is_reviewer]
    if not reviewers:
        yield Finding("warn", "Nobody can review yet.", f"{ADD} admin")
        return
    yield Finding("ok", f"{counted(len(reviewers), 'account')} can review.")
    staffed = {group for user in reviewers for group in user.groups}
    for name, graph in settings.CONFIG.graphs.items():
        team = [user for user in reviewers if not graph.reviewers or set(graph.reviewers) & set(user.groups)]
        for group in dict.fromkeys((*graph.reviewers, graph.escalate_to)):
            if group and group not in staffed:
                yield Finding(
                    "warn" if team else "FAIL",
                    f"{name}: the group {group} has no member who can review.",
                    f"Add one under People, or: {ADD} reviewer --group {group}",
                )
        needed = max((rule.count for table in graph.tables for rule in table.signatures), default=1)
        if 0 < len(team) < needed:
            text = f"{name}: a rule needs {needed} signatures, and only {len(team)} can be given."
            yield Finding("FAIL", text, "Add reviewers, or lower the rule's count.")


def workers() -> Iterator[Finding]:
    state = health()
    if not state.workers:
        yield Finding("note", "No worker is running.", "Start pausedesk serve, or pausedesk worker.")
    elif state.problem:
        yield Finding("FAIL", state.problem, "See the worker's log. It reads its settings only as it starts.")
    else:
        yield Finding("ok", f"{counted(len(state.workers), 'worker')} running.")


def mail() -> Iterator[Finding]:
    if not settings.ENV.email_url:
        yield Finding(
            "note", "Mail is off.", "To tell reviewers of pauses, set PAUSEDESK_EMAIL_URL=smtp://host:port."
        )
        return
    server = f"The mail server {settings.EMAIL_HOST}:{settings.EMAIL_PORT}"
    try:
        with get_connection():
            yield Finding("ok", f"{server} accepts the connection. Nothing was sent.")
    except OSError as error:
        mend = "Check the host, port, user and password in PAUSEDESK_EMAIL_URL."
        yield Finding("FAIL", f"{server} cannot be used: {error}", mend)


def webhooks() -> Iterator[Finding]:
    for name, hook in settings.CONFIG.webhooks.items():
        try:
            endpoint(hook)
            yield Finding("ok", f"The webhook {name} is set up. Nothing was sent.")
        except ConfigError as error:
            yield Finding("FAIL", f"The webhook {name} cannot be used.", str(error))
