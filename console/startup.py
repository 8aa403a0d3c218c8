"""Setting Django up without touching os.environ, which the graphs inherit."""

from importlib import import_module

import django
from django.conf import settings


def setup() -> None:
    """Read the variables and the config file, and load the project. Raises ConfigError.

    A graph may belong to a Django project of its own, so DJANGO_SETTINGS_MODULE is neither read nor
    set. Nor is TZ, which Django overwrites when it loads a settings module by name.
    """
    if not settings.configured:
        module = import_module("console.settings")
        settings.configure(**{name: value for name, value in vars(module).items() if name.isupper()})
        django.setup()
