"""PAUSEDESK_EMAIL_URL."""

from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from reviews.config.errors import ConfigError

PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}
LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Smtp:
    host: str = ""
    port: int = 25
    user: str = ""
    password: str = field(default="", repr=False)
    starttls: bool = False
    tls: bool = False


def parse(text: str) -> Smtp:
    if not text:
        return Smtp()
    try:
        url = urlsplit(text)
        port = url.port or PORTS[url.scheme]
        if url.scheme not in PORTS or not url.hostname or url.path.strip("/") or url.query or url.fragment:
            raise ValueError
    except (ValueError, KeyError):
        raise ConfigError(
            "PAUSEDESK_EMAIL_URL: write it as smtp://user:password@host:port (or smtp+tls://, smtps://), "
            "with special characters in the password percent-encoded."
        ) from None
    tls = url.scheme == "smtps" or port == PORTS["smtps"]
    # A password never crosses the network in the clear.
    starttls = not tls and (url.scheme == "smtp+tls" or (bool(url.password) and url.hostname not in LOOPBACK))
    return Smtp(url.hostname, port, unquote(url.username or ""), unquote(url.password or ""), starttls, tls)
