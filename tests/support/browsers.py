"""Headless Chromium, as a pytest plugin."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

ODD = "<img src=x onerror=document.title=1>&amp;{{7*7}}"


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:  # without a program it takes its own, which `make test` installs
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a file or an address in a new tab. It must raise no error, and fetch nothing from elsewhere."""
    context, faults = browser.new_context(), []

    def opened(target):
        page, address = context.new_page(), target if isinstance(target, str) else target.as_uri()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Failed to load resource" in said.text or faults.append(said.text))
        page.on("request", lambda asked: asked.url.startswith(("data:", "blob:", address)) or faults.append(asked.url))
        page.goto(address)
        return page

    yield opened
    context.close()
    assert faults == []
