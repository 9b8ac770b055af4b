"""A report in a real browser."""

import shutil
from contextlib import contextmanager

import pytest

_QUIET = ["background-networking", "component-update", "sync", "quic"]


@contextmanager
def opened(report):
    """The page. It must raise no error, show no dialog and ask for nothing from outside."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = [*(f"--disable-{name}" for name in _QUIET), "--no-first-run"]
        page, trouble = playwright.chromium.launch(executable_path=chromium, args=flags).new_page(), []
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda happening: trouble.append(happening))
        page.on(
            "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or trouble.append(request)
        )
        page.goto(report.as_uri())
        yield page
        assert trouble == []
