"""Taking a port."""

import socket

from reviews.config.errors import ConfigError

LOOPBACK = "127.0.0.1"


def listen(host: str, port: int, options: str = "--port") -> socket.socket:
    """A refusal names the command's `options` that would mend it."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0].rstrip(".")
        raise ConfigError(f"Cannot listen on {host}:{port}: {cause}. Try another {options}.") from None


def free_port(wanted: int = 0) -> int:
    """That port on loopback, or by default any, once it is known to be free."""
    with listen(LOOPBACK, wanted) as probe, socket.create_connection(probe.getsockname()):
        # Closing first leaves the port in TIME_WAIT: a server can take it, but nobody gets it by chance.
        probe.accept()[0].close()
        return int(probe.getsockname()[1])
