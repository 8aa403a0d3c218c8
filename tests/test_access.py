"""Every route, as each kind of person. A new route needs a row in ROUTES."""

import json
from typing import NamedTuple
from urllib.parse import urlsplit

from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve

from reviews.api.urls import api
from reviews.models import Event
from reviews.workflow.accounts import tokens

# Ana reviews the graph, and Rita is a reviewer outside its group. Otto and Ada see it, but cannot decide.
PUBLIC = {"ana", "rita", "audrey", "otto", "ada", "nobody"}
SIGNED_IN = PUBLIC - {"nobody"}
READERS = SIGNED_IN - {"rita"}
OVERSEERS = READERS - {"ana"}
DECIDERS, OPERATORS, ADMINS, NO_ONE = {"ana"}, {"otto", "ada"}, {"ada"}, set()
PRIVATE = ("Quokka", "plain/hidden")


class Route(NamedTuple):
    call: str
    allowed: set
    body: dict | None = None


VERDICT = {"verdict": "approve", "digest": "{digest}"}
ROUTES = [
    Route("GET /healthz", PUBLIC),
    Route("GET /readyz", PUBLIC),
    Route("GET /metrics", OVERSEERS),
    Route("GET /accounts/login/", PUBLIC),
    Route("GET /accounts/logout/", SIGNED_IN),
    Route("GET /accounts/password/reset/", PUBLIC),
    Route("GET /accounts/password/reset/key/a.b/", PUBLIC),
    Route("POST /accounts/oidc/sso/login/", NO_ONE),  # without a provider
    Route("GET /accounts/oidc/sso/login/callback/", NO_ONE),
    Route("GET /account/", SIGNED_IN),
    Route("GET /people/", ADMINS),
    Route("POST /people/", ADMINS),
    Route("GET /people/{person}/", ADMINS),
    Route("POST /people/{person}/", ADMINS),
    Route("GET /demo/", NO_ONE),  # outside the demo
    Route("GET /demo/mails/", NO_ONE),
    Route("POST /demo/start/", NO_ONE),
    Route("POST /demo/switch/", NO_ONE),
    Route("GET /demo/enter/key/ana/", NO_ONE),
    Route("GET /", SIGNED_IN),
    Route("GET /live/", SIGNED_IN),
    Route("GET /bulk/?pause={pause}", SIGNED_IN),
    Route("GET /threads/?id=plain/hidden", READERS),
    Route("GET /threads/plain/hidden/", READERS),
    Route("POST /pauses/{pause}/verdict/", DECIDERS, VERDICT),
    Route("POST /pauses/{pause}/claim/", DECIDERS, {"claim": "claim"}),
    Route("POST /pauses/{pause}/recover/", OPERATORS, {"task": "end", "token": "old"}),
    Route("GET /ops/", OPERATORS),
    Route("POST /ops/preview/", OPERATORS),
    Route("POST /ops/confirm/", OPERATORS),
    Route("POST /ops/calls/{pause}/", OPERATORS),
    Route("POST /ops/retry/", OPERATORS),
    Route("POST /ops/skip/", OPERATORS),
    Route("GET /audit/", SIGNED_IN),
    Route("GET /audit/?search=supplies", SIGNED_IN),
    Route("GET /audit/{seq}/", READERS),
    Route("GET /audit/export.csv", SIGNED_IN),
    Route("GET /audit/export.jsonl", SIGNED_IN),
    Route("GET /audit/erase/?thread_id=plain/hidden", ADMINS),
    Route("POST /audit/erase/?thread_id=plain/hidden", ADMINS),
    Route("GET /api/v1/", NO_ONE),
    Route("GET /api/v1/docs", PUBLIC),
    Route("GET /api/v1/openapi.json", PUBLIC),
    Route("GET /api/v1/pauses", SIGNED_IN),
    Route("GET /api/v1/pauses?thread_id=plain/hidden", SIGNED_IN),
    Route("GET /api/v1/pauses/{pause}", READERS),
    Route("POST /api/v1/pauses/{pause}/verdict", DECIDERS, VERDICT),
    Route("POST /api/v1/pauses/{pause}/claim", DECIDERS),
    Route("DELETE /api/v1/pauses/{pause}/claim", READERS),  # nobody holds it, so this changes nothing
    Route("POST /api/v1/pauses/{pause}/assign", DECIDERS | OPERATORS, {"email": "omar@example.com"}),
    Route("GET /api/v1/pauses/{pause}/recovery", OPERATORS),
    Route("POST /api/v1/pauses/{pause}/recovery", OPERATORS, {"task": "end", "token": "old"}),
    Route("POST /api/v1/sweep", OPERATORS),
    Route("GET /api/v1/events", SIGNED_IN),
    Route("GET /api/v1/events/{seq}", READERS),
    Route("GET /api/v1/events/export", SIGNED_IN),
    Route("POST /api/v1/events/erase", ADMINS, {"thread_id": "plain/hidden"}),
]


def patterns(resolver, prefix=""):
    for entry in resolver.url_patterns:
        route = prefix + str(entry.pattern)
        yield from patterns(entry, route) if isinstance(entry, URLResolver) else [route]


def route_of(address):
    return resolve(
        urlsplit(address.format(pause="0" * 8 + "-0000" * 3 + "-" + "0" * 12, person=1, seq=1)).path
    ).route


def test_every_route_and_api_call_has_a_row():
    listed = {(method, route_of(address)) for method, address in (route.call.split() for route in ROUTES)}
    calls = api.get_openapi_schema(path_prefix="/api/v1/")["paths"]
    wanted = {(m.upper(), route_of(path.replace("{id}", "{pause}"))) for path in calls for m in calls[path]}
    assert set(patterns(get_resolver())) - {route for _, route in listed} == set()
    assert wanted - listed == set()


def test_each_route_lets_in_only_whom_it_should(desk, ana, rita, audrey, otto, ada):
    desk.configure("plain", reviewers=["brokers"])
    pause = desk.pause(payload={"action": "pay", "payee": "Quokka Supplies"}, thread_id="plain/hidden")
    names = {"pause": pause.id, "digest": pause.digest, "person": rita.id, "seq": Event.objects.get().seq}
    wrong = []
    for user in (ana, rita, audrey, otto, ada, None):
        who = user.email.partition("@")[0] if user else "nobody"
        client, token = (
            Client(),
            {"Authorization": f"Bearer {tokens.create(None, user)}"} if user else {},
        )
        if user:
            client.force_login(user)
        for route in ROUTES:
            method, address = route.call.format(**names).split()
            body = {name: text.format(**names) for name, text in (route.body or {}).items()}
            with transaction.atomic():
                events = Event.objects.count()
                if address.startswith("/api/"):
                    response = client.generic(
                        method, address, json.dumps(body), "application/json", headers=token
                    )
                else:
                    response = client.post(address, body) if method == "POST" else client.get(address)
                text, has_changed = response.getvalue().decode(), Event.objects.count() != events
                transaction.set_rollback(True)
            to_sign_in = response.get("Location", "").startswith("/accounts/login/")
            is_refused = response.status_code in (401, 403, 404) or to_sign_in
            leaks = who not in READERS and any(word in text and word not in address for word in PRIVATE)
            is_wrong = is_refused == (who in route.allowed) or (is_refused and has_changed)
            if is_wrong or leaks or response.status_code >= 500:
                wrong.append((who, route.call, response.status_code))
    assert wrong == []
