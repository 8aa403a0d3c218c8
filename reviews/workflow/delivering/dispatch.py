"""Running deliveries on threads of their own.

A delivery outlives its job. When the database restarts, Procrastinate takes no new job until its running
ones end, and one slow graph would then hold up every other.
"""

import logging
import threading

import psycopg
from django.db import OperationalError, connection

from reviews.workflow.delivering.deliver import Courier

logger = logging.getLogger(__name__)

MOST_AT_ONCE = 100


class Dispatcher:
    def __init__(self, courier: Courier) -> None:
        self.courier = courier
        self._count = 0
        self._changed = threading.Condition()

    def start(self, thread_id: str) -> None:
        """Blocks while this worker is full, which leaves the next jobs to other workers."""
        with self._changed:
            self._changed.wait_for(lambda: self._count < MOST_AT_ONCE)
            self._count += 1
        threading.Thread(target=self._deliver, args=[thread_id], name="delivery", daemon=True).start()

    def wait(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._count == 0, seconds)

    def _deliver(self, thread_id: str) -> None:
        try:
            self.courier.deliver(thread_id)
        except (OperationalError, psycopg.OperationalError):
            logger.debug("A delivery lost the database, and will be taken up again.")
        except Exception:
            logger.exception("A delivery met an unexpected error, and will be taken up again.")
        finally:
            connection.close()
            with self._changed:
                self._count -= 1
                self._changed.notify_all()
