import shutil

import pytest
from playwright.sync_api import sync_playwright

from helpers import require


@pytest.fixture
def browse():
    """Open a page, and check afterwards that it raised no error and asked for nothing."""
    browser_path = shutil.which("chromium") or shutil.which("chromium-browser")
    require(browser_path, "Chromium is not on the PATH")
    problems, local = [], ("data:", "blob:")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path)

        def opened(path, width=1200, **options):
            page = browser.new_page(viewport={"width": width, "height": 900}, **options)
            address = path.as_uri()
            page.on("console", lambda said: said.type == "error" and problems.append(said.text))
            page.on("pageerror", lambda error: problems.append(error))
            page.on("dialog", lambda dialog: problems.append(dialog))
            page.on("request", lambda r: r.url.startswith((address, *local)) or problems.append(r))
            page.goto(address)
            page.wait_for_selector("html.ready")
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert path.stat().st_size < 8e6 and str(path.parents[1]) not in path.read_text()
            return page

        yield opened
    assert problems == []
