"""The key that signs sessions."""

import hashlib
import logging

from django.apps import apps
from django.conf import settings
from django.core.cache import cache

logger = logging.getLogger(__name__)


def adopt() -> None:
    """With no PAUSEDESK_SECRET_KEY, take the database's. The first process to ask leaves its own there."""
    if not settings.ENV.secret_key:
        keys = apps.get_model("reviews.SecretKey").objects  # This module is imported before the models are.
        shared, _ = keys.get_or_create(name="sites", defaults={"value": settings.SECRET_KEY})
        settings.SECRET_KEY = shared.value


def compare_with_other_sites(key: str) -> None:
    """Sites with different keys sign each other's people out, and nothing else would say why."""
    ours = hashlib.sha256(key.encode()).hexdigest()[:8]
    if cache.get("secret-key", ours) != ours:
        logger.warning(
            "The last site on this database had another secret key, so its sessions are void here. "
            "Give every site the same PAUSEDESK_SECRET_KEY, or give it to none."
        )
    cache.set("secret-key", ours, timeout=None)
