import os
import shutil

import pytest


@pytest.fixture(scope="session")
def program():
    def find(name):
        if path := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"):
            return path
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        return give_up(f"There is no {name} on PATH.")

    return find
