"""The desk in Chromium, against the same page saved as static files."""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from console.ports import free_port
from tests.benchmarks import figures
from tests.benchmarks.stand import Visitor
from tests.support.browser import FLAGS

LOADED = "performance.getEntriesByType('navigation')[0].loadEventEnd"
# From the key going down to the frame after the one that shows another pause.
WATCH_THE_KEY = """() => { window.shownAfter = new Promise((resolve) => {
    const before = document.querySelector('#pane').dataset.pause;
    addEventListener('keydown', ({ timeStamp }) => {
        const look = () => document.querySelector('#pane').dataset.pause === before
            ? requestAnimationFrame(look) : setTimeout(() => resolve(performance.now() - timeStamp));
        look();
    }, { once: true, capture: true });
}) }"""
SAVED = "the page as static files"


def desk(stand):
    visitor = Visitor(stand.site).sign_in("ana")
    cookies = [{"name": name, "value": c.value, "url": stand.site.url} for name, c in visitor.cookies.items()]
    review = re.search(rb'href="(/threads/[^"]+)"', visitor.get("/"))[1].decode()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        for name, path in (("inbox", "/"), ("review", review)):
            _save(visitor, path, Path(folder), f"{name}.html")
        port = free_port()
        serve = [sys.executable, "-m", "http.server", str(port), "-b", "127.0.0.1", "-p", "HTTP/1.1"]
        server = subprocess.Popen(serve, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
            urls = (
                stand.site.url,
                f"http://127.0.0.1:{port}/inbox.html",
                f"http://127.0.0.1:{port}/review.html",
            )
            rounds = [[_cold_load(browser, cookies, url) for url in urls] for _ in range(12)]
            inbox, saved_inbox, saved_review = (
                statistics.median(times) for times in zip(*rounds, strict=True)
            )
            figures.at_most("Chromium: a cold inbox", inbox, saved_inbox, SAVED, 2)
            next_review = _next_review(browser, cookies, stand.site.url + review)
            figures.at_most("Chromium: key press → next review shown", next_review, saved_review, SAVED, 2)
        finally:
            server.kill()
            server.wait()


def _save(visitor, path, folder, name):
    (folder / name).write_bytes(html := visitor.get(path))
    for asset in re.findall(rb'(?:src|href)="/(static/[^"?]+)', html):
        (folder / asset.decode()).parent.mkdir(parents=True, exist_ok=True)
        (folder / asset.decode()).write_bytes(visitor.get(f"/{asset.decode()}"))


def _cold_load(browser, cookies, url):
    with browser.new_context() as context:
        context.add_cookies(cookies)
        page = context.new_page()
        page.wait_for_timeout(200)  # A new tab's own start is no part of either page.
        page.goto(url)
        return page.wait_for_function(LOADED).json_value() / 1000


def _next_review(browser, cookies, url):
    with browser.new_context() as context:
        context.add_cookies(cookies)
        page, times = context.new_page(), []
        page.goto(url)
        for _ in range(15):
            page.wait_for_timeout(700)  # A review cannot be decided before it has been seen.
            page.evaluate(WATCH_THE_KEY)
            page.keyboard.press("a")
            times.append(page.evaluate("window.shownAfter") / 1000)
        return statistics.median(times)
