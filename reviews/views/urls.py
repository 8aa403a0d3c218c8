from django.urls import URLPattern, URLResolver, include, path

from reviews.views import audit, metrics, ops

urlpatterns: list[URLPattern | URLResolver] = [
    path("", include("reviews.views.desk.urls")),
    path("ops/", ops.overview, name="ops"),
    path("ops/preview/", ops.preview, name="ops-preview"),
    path("ops/confirm/", ops.confirm, name="ops-confirm"),
    path("ops/calls/<uuid:attempt>/", ops.settle, name="ops-settle"),
    path("ops/retry/", ops.retry, name="ops-retry"),
    path("ops/skip/", ops.skip, name="ops-skip"),
    path("audit/", audit.log, name="audit"),
    path("audit/<int:seq>/", audit.event, name="audit-event"),
    path("audit/export.csv", audit.download, {"format": "csv"}),
    path("audit/export.jsonl", audit.download, {"format": "jsonl"}),
    path("audit/erase/", audit.erase_thread, name="audit-erase"),
    path("metrics", metrics.metrics, name="metrics"),
]
