from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, include, path
from ninja import NinjaAPI, Swagger

from reviews.api import events, operations, pauses, verdicts
from reviews.api.base import ExactJson, Token, explain_refusals

api = NinjaAPI(
    title="Pausedesk",
    version="1",
    description="Review what LangGraph agents are about to do. Make a token at /account/.",
    urls_namespace="api",
    auth=Token(),
    parser=ExactJson(),
    # Its files come with django-ninja. By default it would send the schema's address to swagger.io.
    docs=Swagger(settings={"validatorUrl": None}),
)
explain_refusals(api)
for module in (pauses, verdicts, operations, events):
    api.add_router("", module.router)

_routes, *_ = api.urls
for _route in _routes:
    # Calls take a token in place of a session. The docs describe no data, and tools fetch them without one.
    assert isinstance(_route, URLPattern)
    _route.callback = login_not_required(_route.callback)

urlpatterns = [path("v1/", include((_routes, "api")))]
