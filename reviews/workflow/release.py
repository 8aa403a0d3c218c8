"""Whether a newer release has migrated the tables. This one would then write rows of an outdated form."""

import pkgutil

from django.db import connection

from reviews import migrations
from reviews.workflow.errors import Unavailable

_KNOWN = ", ".join(f"'{module.name}'" for module in pkgutil.iter_modules(migrations.__path__))
# An older release sees only a migration's name, so one that it can live with says so there.
NEWER_MIGRATION = f"""
SELECT min(name) FROM django_migrations
WHERE app = 'reviews' AND name NOT IN ({_KNOWN}) AND name !~ '_compatible$'
"""


class Outdated(Unavailable):
    def __init__(self, migration: str) -> None:
        super().__init__(
            f"A newer release of Pausedesk has migrated this database ({migration}), so this one will change "
            "nothing in it. Upgrade Pausedesk here, or restore the backup from before that upgrade."
        )


def require_current() -> None:
    with connection.cursor() as cursor:
        cursor.execute(NEWER_MIGRATION)
        if migration := cursor.fetchone()[0]:
            raise Outdated(migration)
