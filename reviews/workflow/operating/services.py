"""How the parts around the queue are doing: graphs, mail and webhooks."""

from dataclasses import dataclass

from django.conf import settings

from reviews.models import Graph, Outlet, User
from reviews.workflow import access

LISTED = 10


@dataclass(frozen=True, slots=True)
class Services:
    graphs: list[Graph]
    has_mail: bool
    failing_mail: list[Outlet]  # the first few
    webhooks: list[Outlet]  # an unsaved one for each that no worker has seen yet


def services(user: User) -> Services:
    access.require_operator(user)
    config = settings.CONFIG
    graphs = Graph.objects.filter(name__in=config.graphs).defer("shape").order_by("name")
    has_mail = bool(settings.ENV.email_url)
    failing = Outlet.objects.filter(failures__gt=0, user__is_active=True).select_related("user")
    hooks = {hook.webhook: hook for hook in Outlet.objects.filter(user=None, webhook__in=config.webhooks)}
    return Services(
        list(graphs),
        has_mail,
        list(failing.order_by("-failures", "id")[:LISTED]) if has_mail else [],
        [hooks.get(name) or Outlet(webhook=name) for name in config.webhooks],
    )
