"""The key that signs sessions and password reset links."""

import hashlib
import logging
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.core.cache import cache

from reviews.config.errors import ConfigError

logger = logging.getLogger(__name__)


def kept_in(home: Path) -> str:
    """Read the key, making it first if need be. Processes that start together all get the same one."""
    path = home / "secret-key"
    try:
        if not path.exists():
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
                print(secrets.token_urlsafe(48), file=draft, flush=True)
                # A link appears whole, and only for the first to try.
                path.hardlink_to(draft.name)
        return path.read_text().strip()
    except OSError as error:
        raise ConfigError(
            f"Cannot keep the secret key in {home}: {error.strerror}. "
            "Set PAUSEDESK_SECRET_KEY, or PAUSEDESK_HOME to a directory that can be written."
        ) from None


def compare_with_other_sites(key: str) -> None:
    """Sites with different keys sign each other's people out, and nothing else would say why."""
    ours = hashlib.sha256(key.encode()).hexdigest()[:8]
    if cache.get("secret-key", ours) != ours:
        logger.warning(
            "The last site on this database had another secret key, so its sessions are void here. "
            "Sites that run side by side must share PAUSEDESK_SECRET_KEY or PAUSEDESK_HOME."
        )
    cache.set("secret-key", ours, timeout=None)
