"""Queueing a job inside the caller's transaction."""

from typing import Any

from procrastinate import App
from procrastinate.contrib.django.django_connector import DjangoConnector

# Not the worker's own app: that has its own connections, so a job would outlive a rollback.
_app = App(connector=DjangoConnector())


def defer(task: str, **arguments: Any) -> None:
    """`task` is the name of a function in `tasks`."""
    _app.configure_task(task).defer(**arguments)
