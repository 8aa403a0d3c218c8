from django.urls import path, register_converter
from django.urls.converters import StringConverter

from reviews.views.desk import bulk, inbox, threads, verdicts


class AnyText(StringConverter):
    """Unlike Django's `path`, this takes line ends and nothing at all."""

    regex = r"[\s\S]*"


register_converter(AnyText, "anytext")

urlpatterns = [
    path("", inbox.inbox, name="inbox"),
    path("live/", inbox.live, name="live"),
    path("bulk/", bulk.together, name="bulk"),
    path("threads/", threads.thread, name="thread_by_query"),
    path("threads/<anytext:thread_id>/", threads.thread, name="thread"),
    path("pauses/<uuid:pause_id>/verdict/", verdicts.verdict, name="verdict"),
    path("pauses/<uuid:pause_id>/claim/", verdicts.claim, name="claim"),
    path("pauses/<uuid:pause_id>/recover/", verdicts.order, name="recover"),
]
