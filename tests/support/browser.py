"""pytest-playwright's `page`, `context` and `new_context`, on the Chromium found on PATH."""

import asyncio
import functools
import inspect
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
        __tracebackhide__ = True
        with running(loop):
            return method(*arguments, **options)

    return call


@pytest.fixture(scope="session")
def playwright(chromium):
    """Playwright leaves its event loop marked as running, where the ORM and asyncio.run refuse to work.

    Here the mark is set only during Playwright's own calls.
    """
    from playwright._impl import _sync_base as base
    from playwright.sync_api import sync_playwright

    with running(None):
        started = sync_playwright().start()
    loop = started._loop
    with pytest.MonkeyPatch.context() as patch:
        for kind in family(base.SyncBase, base.EventContextManager, base.EventInfo):
            for name, member in list(vars(kind).items()):
                if isinstance(member, property):
                    patch.setattr(kind, name, member.getter(marked(member.fget, loop)))
                elif inspect.isfunction(member):
                    patch.setattr(kind, name, marked(member, loop))
        yield started
    with running(loop):
        started.stop()


def family(*kinds):
    return {member for kind in kinds for member in (kind, *family(*kind.__subclasses__()))}
