"""Serving the site, with a worker beside it."""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection
from django.urls import get_resolver
from waitress.server import create_server

from console import secret_key
from console.database.address import POOL
from console.ports import listen
from console.supervisor import Supervisor, stop_signals

# -P keeps the user's directory, and any module there with a name like ours, off the path.
WORKER = [sys.executable, "-P", "-m", "pausedesk", "worker", "--with-parent"]


def serve(
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    worker: bool = True,
    on_ready: Callable[[str], object] = lambda url: None,
) -> None:
    """Serve until Ctrl-C, SIGTERM or SIGHUP, then wait for the worker. Port 0 takes any free one.

    Call it on the main thread, with Django set up and migrated. `on_ready` is given the site's address.
    """
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port, "--host or --port"))
        if "base_url" not in settings.ENV.model_fields_set:
            _adopt_address(*listener.getsockname()[:2])
        secret_key.compare_with_other_sites(settings.SECRET_KEY)
        get_resolver().url_patterns  # noqa: B018  Load the views now, and not in the first request.
        server = create_server(WSGIHandler(), sockets=[listener], **_options())
        for number in stop_signals():
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        if worker:
            stack.enter_context(
                Supervisor(WORKER, os.environ | {"PAUSEDESK_BASE_URL": settings.ENV.base_url})
            )
        stack.callback(server.close)
        on_ready(settings.ENV.base_url)
        connection.close()
        server.run()


def _adopt_address(host: str, port: int) -> None:
    """With no PAUSEDESK_BASE_URL, links lead to where the site listens."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    host = f"[{host}]" if ":" in host else host
    settings.ENV.base_url = f"http://{host}:{port}"
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, host]
    settings.CSRF_TRUSTED_ORIGINS = [settings.ENV.base_url]


def _options() -> dict[str, Any]:
    options = {
        "threads": POOL["max_size"],
        "ident": "pausedesk",
        "outbuf_high_watermark": 2**21,  # how much of a streamed export is held in memory
        "connection_limit": 1000,
        "asyncore_use_poll": True,
        # Up to here the site refuses with a page; beyond, waitress does before reading the body.
        "max_request_body_size": 2 * settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        "url_scheme": "https" if settings.ENV.is_https else "http",
    }
    if settings.ENV.proxy_count:
        options |= {
            "trusted_proxy": "*",
            "trusted_proxy_count": settings.ENV.proxy_count,
            "trusted_proxy_headers": {"x-forwarded-for"},
        }
    return options
