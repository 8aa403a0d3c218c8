"""The people in every test. Each is a fixture, and all can sign in to a `site` with PASSWORD."""

import pytest
from django.contrib.auth.hashers import make_password

PASSWORD = "sample passphrase"
CAST = {
    "ana": ("reviewer", ["brokers"]),
    "omar": ("reviewer", ["brokers"]),
    "rita": ("reviewer", []),  # an outsider to any graph that names its reviewers
    "audrey": ("auditor", []),
    "otto": ("operator", []),
    "ada": ("admin", []),
}


def person(name):
    @pytest.fixture(name=name)
    def fixture(db, django_user_model):
        role, groups = CAST[name]
        return django_user_model.objects.create(
            email=f"{name}@example.com", role=role, groups=[*groups], password=make_password(PASSWORD)
        )

    return fixture


ana, omar, rita, audrey, otto, ada = map(person, CAST)
