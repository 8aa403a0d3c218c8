"""Chromium on the real pages. Unless a test starts a `site`, it says itself when to watch and deliver."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.test import Client
from playwright.sync_api import expect

from reviews.models import User
from reviews.workflow.links import thread_path
from tests.pages.conftest import healthy  # noqa: F401

expect.set_options(timeout=15_000)


class Tab:
    def __init__(self, page, base_url):
        self.page, self.base_url, self.errors = page, base_url, []
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))

    def __call__(self, selector):
        return self.page.locator(selector)

    def go(self, path="/"):
        self.page.goto(self.base_url + path)
        return self

    def open(self, pause):
        return self.go(thread_path(pause.thread_id, pause.id))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text):
        self.page.keyboard.type(text)

    def shows(self, heading):
        """Wait until this review has been on screen for long enough to be decided."""
        expect(self("h1")).to_have_text(heading)
        expect(self("#review:not(.blocked) [data-decides]:disabled")).to_have_count(0)

    def poll(self):
        """What the timer does every few seconds."""
        with self.page.expect_response("**/live/?*"):
            self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def violations(self):
        found = Axe().run(self.page).response["violations"]
        return [(one["id"], [node["html"][:200] for node in one["nodes"][:3]]) for one in found]


@pytest.fixture
def new_tab(desk, healthy, live_server, new_context, settings):  # noqa: F811
    """Signed in. Any error in the browser's console fails the test."""
    tabs = []

    def make(name="ana", **options):
        client = Client()
        client.force_login(User.objects.get(email=f"{name}@example.com"))
        context = new_context(**{"viewport": {"width": 1280, "height": 720}} | options)
        cookie = client.cookies[settings.SESSION_COOKIE_NAME]
        context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
        tabs.append(Tab(context.new_page(), live_server.url))
        return tabs[-1]

    yield make
    for made in tabs:
        made.page.context.close()
    assert [error for made in tabs for error in made.errors] == []


@pytest.fixture
def tab(new_tab):
    return new_tab()
