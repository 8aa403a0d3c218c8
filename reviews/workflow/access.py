"""The one access rule, for pages, fragments, counts, search, exports, mail and the API."""

from uuid import UUID

from django.conf import settings
from django.db.models import OuterRef, Q, QuerySet, Subquery

from reviews.models import Event, Pause, Role, User, rows
from reviews.workflow.errors import Forbidden, NotFound


def pauses(user: User) -> QuerySet[Pause]:
    """The pauses that this person may see."""
    if not user.is_active:
        return Pause.objects.none()
    if _sees_all(user):
        return Pause.objects.all()
    return Pause.objects.filter(decidable(user))


def decidable(user: User) -> Q:
    """`_is_in_group`, as a condition on pauses."""
    return Q(graph__in=_graphs(user)) | Q(escalated_to__in=user.groups)


def graphs(user: User) -> list[str]:
    """The configured graphs whose pauses this person may see."""
    return sorted(settings.CONFIG.graphs if _sees_all(user) else _graphs(user))


def events(user: User) -> QuerySet[Event]:
    """The events that this person may see. A reviewer sees none about people or other graphs."""
    if not user.is_active:
        return Event.objects.none()
    if user.role != Role.REVIEWER:
        return Event.objects.all()
    about_threads = Event.objects.exclude(thread_id="")
    if _sees_all(user):
        return about_threads
    if not any(graph.escalate_to in user.groups for graph in settings.CONFIG.graphs.values()):
        return about_threads.filter(graph__in=_graphs(user))
    escalated_to = Subquery(Pause.objects.filter(id=OuterRef("pause_id")).values("escalated_to"))
    return about_threads.alias(escalated_to=escalated_to).filter(decidable(user))


def pause(user: User, pause_id: UUID) -> Pause:
    found = find(user, pause_id)
    if found is None:
        raise NotFound("There is no such pause, or it belongs to a graph that you do not review.")
    return found


def find(user: User, pause_id: UUID | None) -> Pause | None:
    """One of `pauses`. Nearly every request asks this, so it is spared the ORM's compiler."""
    try:
        found = rows.get(Pause, pause_id) if pause_id and user.is_active else None
    except IndexError:
        return None
    return found if found and (_sees_all(user) or _is_in_group(user, found)) else None


def may_decide(user: User, pause: Pause) -> bool:
    """A graph's `reviewers` bind operators and admins too: running the console is no licence to pay."""
    return user.is_active and user.is_reviewer and _is_in_group(user, pause)


def deciders(pause: Pause) -> list[User]:
    return [user for user in User.objects.filter(is_active=True) if may_decide(user, pause)]


def require_decider(user: User, pause: Pause) -> None:
    if not user.is_reviewer:
        raise Forbidden("Auditors can read a pause but cannot decide it.")
    if not may_decide(user, pause):
        raise Forbidden("You are not in a group that reviews this graph.")


def require_operator(user: User) -> None:
    if not (user.is_active and user.is_operator):
        raise Forbidden("Only an operator or an admin can do this.")


def require_admin(user: User) -> None:
    if not (user.is_active and user.is_admin):
        raise Forbidden("Only an admin can do this.")


def _restricted() -> bool:
    return any(graph.reviewers for graph in settings.CONFIG.graphs.values())


def _sees_all(user: User) -> bool:
    return user.role != Role.REVIEWER or not _restricted()


def _is_in_group(user: User, pause: Pause) -> bool:
    return pause.graph in _graphs(user) or pause.escalated_to in user.groups


def _graphs(user: User) -> list[str]:
    names = [
        name
        for name, graph in settings.CONFIG.graphs.items()
        if not graph.reviewers or not set(graph.reviewers).isdisjoint(user.groups)
    ]
    # A pause that fits no graph might belong to a restricted one.
    return names if _restricted() else [*names, ""]
