"""Chromium against a real `geoplace demo`, with its workers. Map tiles are stubbed and nothing else may leave."""

import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import Locator, Page, expect, sync_playwright

from geoplace.demo import plan
from geoplace.vision.images import to_png
from tests.browser.gestures import SHORTCUTS, type_into
from tests.conftest import Studio
from tests.programs import Home

TILES = "https://tile.openstreetmap.org/"
BLANK_TILE = to_png(np.full((256, 256, 3), 230, np.uint8))

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need Chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="package")
def demo(browser, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("demo"))
    with home.serving("demo") as server:
        yield server
    assert home.processes() == []


@pytest.fixture(autouse=True)
def _no_shortcuts(monkeypatch):
    for name in SHORTCUTS:
        monkeypatch.delattr(Page, name)
        monkeypatch.delattr(Locator, name)


@pytest.fixture
def page(browser, demo):
    faults = []

    def outside(route):
        if route.request.url.startswith(TILES):
            route.fulfill(body=BLANK_TILE, content_type="image/png")
        else:
            faults.append(f"request to {route.request.url}")
            route.abort()

    with browser.new_context(base_url=demo.address, viewport={"width": 1280, "height": 800}) as context:
        context.route(lambda url: url.startswith("http") and not url.startswith(demo.address), outside)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(f"dialog {dialog.message}"), dialog.dismiss()))
        page.faults = faults
        yield page
    assert faults == []


@pytest.fixture
def curator(page, demo):
    page.goto("/admin/")
    type_into(page.get_by_label("Username"), "curator")
    type_into(page.get_by_label("Password"), demo.password)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_selector("#user-tools")
    return page


@pytest.fixture(scope="package")
def demo_studio(tmp_path_factory):
    """The demo's own town, to film more of it."""
    return Studio(plan.town(), tmp_path_factory.mktemp("more"))
