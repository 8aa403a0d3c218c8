from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET

from reviews.models import Role, User
from reviews.workflow.accounts import tokens


@login_not_required
@require_GET
def metrics(request: HttpRequest) -> HttpResponse:
    """Prometheus sends a token, and a person may look with their session. The figures cover every graph."""
    from reviews.workflow.operating.metrics import (
        exposition,  # prometheus_client is loaded only where it is used
    )

    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    user = tokens.authenticate(token) if scheme.lower() == "bearer" else request.user
    if not isinstance(user, User):
        said = "Send the token of an auditor, an operator or an admin, as: Authorization: Bearer TOKEN\n"
        return HttpResponse(said, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    if user.role == Role.REVIEWER:
        return HttpResponse("Only an auditor, an operator or an admin can read metrics.\n", "text/plain", 403)
    return HttpResponse(exposition(), "text/plain; version=0.0.4; charset=utf-8")
