"""The demo's mail backend. It keeps each message for /demo/, and sends none."""

from collections.abc import Sequence

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend

from console.demo import records


class Backend(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        for mail in email_messages:
            records.add_mail(mail.recipients(), str(mail.subject), str(mail.body), settings.ENV.base_url)
        return len(email_messages)
