from django.urls import URLPattern, URLResolver, include, path

from reviews.views import ops

urlpatterns: list[URLPattern | URLResolver] = [
    path("", include("reviews.views.desk.urls")),
    path("ops/", ops.overview, name="ops"),
    path("ops/preview/", ops.preview, name="ops-preview"),
    path("ops/confirm/", ops.confirm, name="ops-confirm"),
    path("ops/calls/<uuid:attempt>/", ops.settle, name="ops-settle"),
    path("ops/retry/", ops.retry, name="ops-retry"),
    path("ops/skip/", ops.skip, name="ops-skip"),
]
