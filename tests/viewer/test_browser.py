"""The viewer in a real Chromium. It needs `chromium` on the PATH, and axe-core's script in BENCHWRIGHT_TEST_AXE."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from benchwright import Config, Item, evaluate
from benchwright.flows.rate import import_votes
from benchwright.flows.responses import import_responses
from benchwright.schemas.tables.releases import ReleasedItemRow
from benchwright.tasks.audit.queue import ReviewQueue
from benchwright.warehouse.store import Warehouse
from support.bench import COMMAND, cli, write_items
from support.pages import MARKUP, write_rows
from support.viewing import viewer

pytestmark = pytest.mark.slow

_REPLY = (
    "**Step 1.** \\[\\frac{1}{2} + x^2\\]\n\n```python\nprint(1 < 2)  # so\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n"
)
_FAULTS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(one => ["serious", "critical"].includes(one.impact))
    .map(one => `${one.id}: ${one.nodes[0].html.slice(0, 120)}`)"""


def in_chromium(work):
    """In a thread, since Playwright's event loop would be in the way of the flows that other tests run."""
    from playwright.sync_api import sync_playwright

    def run():
        with sync_playwright() as playwright:
            work(playwright.chromium.launch(executable_path=shutil.which("chromium")))

    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with ThreadPoolExecutor(1) as thread:
        thread.submit(run).result()


@contextmanager
def watched(browser, url):
    """A page that may log nothing, and fetch nothing from elsewhere."""
    faults = []
    with browser.new_page() as page:
        page.set_default_timeout(120_000)
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.on("console", lambda message: "status of 4" in message.text or faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        yield page
    assert faults == []


def test_every_page_passes_axe_fits_a_phone_and_keeps_text_as_text(nights, copy, tmp_path):
    if not (axe := os.environ.get("BENCHWRIGHT_TEST_AXE")):
        pytest.skip("needs the path of axe.min.js in BENCHWRIGHT_TEST_AXE")
    rows = [
        {
            "id": f"a/{n}?&{MARKUP}",
            "question": f"$\\sqrt{{{n}}}$? {MARKUP}",
            "answer": "1",
            "model": name,
            "reply": reply,
        }
        for n in range(3)
        for name, reply in ((MARKUP, f"{_REPLY}\n{MARKUP}\nAnswer: 1"), ("sim-" + "long" * 20, f"Answer: {n}"))
    ]
    votes = [{"model_a": "a", "model_b": "b", "winner": "model_a" if n % 5 else "model_b"} for n in range(20)]
    imported = import_responses(write_rows(tmp_path / "rows.jsonl", rows), warehouse=str(copy)).run_id
    rated = import_votes(write_rows(tmp_path / "votes.jsonl", votes), warehouse=str(copy)).run_id
    (tmp_path / "pets.sql").write_text("CREATE TABLE pet (name); INSERT INTO pet VALUES ('<img src=x>');")
    programs = [
        Item(id="code", kind="code", question="def one():", answer="def one(): return 1", tests="assert one() == 1"),
        Item(id="sql", kind="sql", question="Who?", answer="SELECT * FROM pet", database=str(tmp_path / "pets.sql")),
    ]
    config = {"seeds": write_items(tmp_path / "programs.jsonl", programs), "models": {"a": {"model": "mock/0.5"}}}
    scored = f"/runs/{evaluate(config=Config.model_validate(config), warehouse=str(copy)).run_id}"
    night, item = f"/runs/{nights.runs[1]}", Warehouse(copy).read(nights.runs[1], ReleasedItemRow)[0]
    odd = str(httpx.URL(f"/runs/{imported}/item", params={"id": rows[0]["id"]}))
    paths = ["/", "/nowhere", "/benchmarks/benchmark", odd, f"/runs/{imported}/models", f"/runs/{rated}/report", night]
    paths += [f"{scored}/item?id=code", f"{scored}/review?id=sql"]
    paths += [f"/benchmarks/sim{page}" for page in ("", "/releases", "/runs", "/compare")]
    paths += [
        f"{night}/{page}" for page in ("items", "items?q=nothing", "review?end=1", "report", f"review?id={item.id}")
    ]

    def work(browser):
        with viewer(copy, private=True) as url, watched(browser, url) as page:
            for path in paths:
                page.goto(url + path)
                if path == "/benchmarks/sim":
                    page.wait_for_selector("main:has(.trends):has(.cautions)")
                if path.endswith("id=sql"):
                    assert page.inner_text(".result") == "<img src=x>" and "simulated models" in page.inner_text(".top")
                page.evaluate(
                    "document.querySelectorAll('details, .panel').forEach(one => (one.open = true, one.hidden = false))"
                )
                page.evaluate(Path(axe).read_text(encoding="utf-8") + "; 0")
                for width, scheme in ((1280, "light"), (360, "dark")):
                    page.set_viewport_size({"width": width, "height": 800})
                    page.emulate_media(color_scheme=scheme)
                    assert (path, page.evaluate(_FAULTS)) == (path, [])
                    assert (path, page.evaluate("document.documentElement.scrollWidth")) == (path, width)
                assert page.locator("main script, main img").count() == 0 and page.title() != "ran"
                if path == odd:
                    assert page.inner_text("main").count(MARKUP) == 4
                    assert [page.locator(f".reply {part}").count() for part in ("mfrac", "pre", "table")] == [1, 1, 1]

    in_chromium(work)


def test_a_whole_review_needs_no_mouse(nights, copy):
    """Through the command itself, with its worker processes."""
    ids = []

    def work(browser):
        with watched(browser, address.partition("?")[0]) as page:

            def press(*keys):
                with page.expect_navigation():
                    for key in keys:
                        page.keyboard.press(key)

            def tab_to(text):
                for _ in range(80):
                    page.keyboard.press("Tab")
                    if page.evaluate("document.activeElement.innerText").startswith(text):
                        return
                pytest.fail(f"Tab does not reach {text}")

            def here():
                return httpx.URL(page.url).params.get("id")

            page.goto(address)
            tab_to("Items")
            press("Enter")
            page.wait_for_selector(".rows")
            press("/", *"Simulated", "Enter")
            listed, search = page.locator(".rows small").all_inner_texts(), page.url
            tab_to("Simulated")
            press("Enter")
            press("s")
            assert here() == listed[1]
            press("l")
            assert page.url == search
            tab_to("Review")
            press("Enter")
            page.wait_for_selector(".decide")
            ids.append(here())
            press("r")
            press("u")
            assert here() == ids[0] and "not measured" in page.inner_text("#rate")
            press("n", *"rare", "Enter")
            assert here() == ids[0] and "Note. rare" in page.inner_text("main")
            press("r")
            ids.append(here())
            page.keyboard.press("k")
            chooses = "a letter" in page.inner_text("#rekey")
            press(("B" if page.input_value("[name='edit.answer']") == "A" else "A") if chooses else "7", "Enter")
            ids.append(here())
            press("e", "Control+End", *" Why?", "Control+Enter")
            press("s")
            press("p")
            for _ in range(20):
                if here():
                    press("a")
            assert page.inner_text("h1") == "Nothing waits for a decision." and "25.0% exact" in page.inner_text(
                "#rate"
            )
            tab_to("Publish or withdraw")
            press("Enter")
            tab_to("Publish…")
            press("Enter", "Tab", "Enter")
            tab_to("Publish release 2")
            press("Shift+Tab", "Space", "Tab", "Enter")
            assert "Release 2 published in use" in page.inner_text("main")

    command = [*COMMAND, "view", "--port", "0", "--private", "--warehouse", str(copy)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            taken = cli("view", "--port", httpx.URL(address).port, "--warehouse", copy, cwd=copy)
            assert taken.returncode == 2 and "already in use" in taken.stderr
            in_chromium(work)
        finally:
            server.terminate()
        assert len(server.communicate(timeout=60)[1].splitlines()) == 1 and server.returncode == 0
    decided = ReviewQueue(Warehouse(copy), nights.runs[1]).decided()
    assert [decided[name].decision for name in ids] == ["reject", "rekey", "edit"] and len(decided) == 12
    assert decided[ids[0]].note == "rare" and decided[ids[2]].edited["question"].endswith(" Why?")
