"""Sets Django up for the tests, whatever the developer's own variables, .env or pausedesk.toml say."""

import contextlib
import os
import tempfile

from hypothesis import HealthCheck, settings

from console import startup

pytest_plugins = [
    "tests.support.postgres",
    "tests.support.cast",
    "tests.support.processes",
    "tests.support.browser",
    "tests.support.desk",
    "tests.support.endurance",
]

# Seeded, and with no limit that depends on how busy the machine is.
settings.register_profile(
    "quick",
    max_examples=150,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=3000, derandomize=False)
settings.load_profile("quick")

for name in [name for name in os.environ if name.startswith("PAUSEDESK_")]:
    del os.environ[name]

# The `postgres` fixture puts in the real address, when a test first needs a database.
PLACEHOLDERS = {
    "PAUSEDESK_CHECKPOINTS_URL": "postgresql:///unset?host=/ask-for-a-database-fixture",
    "PAUSEDESK_SECRET_KEY": "only-for-the-tests",
}
os.environ.update(PLACEHOLDERS)
with tempfile.TemporaryDirectory() as empty, contextlib.chdir(empty):
    import console.settings

    console.settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    console.settings.LOGGING["root"]["handlers"] = []  # pytest captures the records itself
    startup.setup()
for name in PLACEHOLDERS:
    del os.environ[name]
