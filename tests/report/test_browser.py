"""Every flow's report in a real Chromium."""

import shutil

import pytest

from benchwright.tasks.reporting.page import write_report
from support.pages import FLOWS, LONGEST_SYSTEM, MARKUP

pytestmark = pytest.mark.slow

OVERFLOWING = """() => [...document.querySelectorAll('body *')]
    .filter(one => !one.closest('.scroll') && one.getBoundingClientRect().right > innerWidth + 1)
    .map(one => one.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def reports(ran):
    """Made before the browser starts, whose event loop would be in the flows' way."""
    pytest.importorskip("playwright")
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    return {name: write_report(*ran(name)) for name in FLOWS}


@pytest.fixture(scope="module")
def browser(reports):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.mark.parametrize("width", [1280, 360])
@pytest.mark.parametrize("name", FLOWS)
def test_a_page_fetches_nothing_logs_nothing_and_fits(reports, browser, name, width):
    url, requests, logged = reports[name].as_uri(), [], []
    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: logged.append(message.text))
        page.on("pageerror", lambda error: logged.append(str(error)))
        page.goto(url)
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert page.evaluate(OVERFLOWING) == []
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator("script, img").count() == 0
        if name in ("evolve", "evaluate", "responses", "audit", "votes", "traces"):
            assert MARKUP[:LONGEST_SYSTEM] in page.inner_text("main")
    assert (requests, logged) == ([url], [])
