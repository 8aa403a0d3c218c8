"""pytest-playwright's `page`, `context` and `new_context`, on the Chromium found on PATH."""

import asyncio
import functools
import os
import shutil
from contextlib import contextmanager

import pytest

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def chromium():
    for name in ("chromium", "chromium-browser", "google-chrome"):
        if path := shutil.which(name):
            return path
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    return give_up("There is no Chromium on PATH.")


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args, chromium):
    return {**browser_type_launch_args, "executable_path": chromium, "args": FLAGS}


@contextmanager
def running(loop):
    before = asyncio._get_running_loop()
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(before)


def marked(method, loop):
    @functools.wraps(method)
    def call(*arguments, **options):
        with running(loop):
            return method(*arguments, **options)

    return call


@pytest.fixture(scope="session")
def playwright(chromium):
    """Playwright leaves its event loop marked as running, where the ORM and asyncio.run refuse to work.

    Here the mark is set only during Playwright's own calls.
    """
    from playwright._impl._sync_base import EventContextManager, EventInfo, SyncBase
    from playwright.sync_api import sync_playwright

    with running(None):
        started = sync_playwright().start()
    loop = started._loop
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SyncBase, "_sync", marked(SyncBase._sync, loop))
        patch.setattr(EventContextManager, "__enter__", marked(EventContextManager.__enter__, loop))
        patch.setattr(EventInfo, "value", property(marked(EventInfo.value.fget, loop)))
        yield started
    with running(loop):
        started.stop()
