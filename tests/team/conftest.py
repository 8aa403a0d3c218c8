from datetime import timedelta

import pytest

from reviews.workflow.notifying import outlets
from tests.team.support import Receiver, SmtpServer


@pytest.fixture
def smtp_server():
    server = SmtpServer()
    server.start()
    yield server
    server.stop()


@pytest.fixture
def smtp(smtp_server, settings, no_wait):
    """The server, with this process set to send to it."""
    settings.ENV = settings.ENV.model_copy(update={"email_url": smtp_server.url})
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", smtp_server.port
    return smtp_server


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


@pytest.fixture
def no_wait(monkeypatch):
    monkeypatch.setattr(outlets, "QUIET", timedelta(0))
