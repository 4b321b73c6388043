"""The viewer over HTTP, on a warehouse that two real nights wrote."""

import html
import re
from dataclasses import replace

import pytest

from benchwright.flows.nightly import nightly
from benchwright.schemas.tables.releases import ReleasedItemRow
from benchwright.tasks.audit.queue import ReviewQueue
from benchwright.tasks.audit.sheets import sheet_of
from benchwright.tasks.edits import edits_to_verify
from benchwright.warehouse.store import Warehouse
from support.viewing import browser, decide, viewer, words

pytestmark = pytest.mark.slow

_SCORED = "SELECT correct FROM responses WHERE item_id = ? AND run_id = ? AND purpose = 'release'"


def listed(response):
    return [html.unescape(name) for name in re.findall(r"<small>([^<]*)</small>", response.text)]


def released(nights, **where):
    return Warehouse(nights.warehouse).read(nights.runs[1], ReleasedItemRow, **where)


@pytest.fixture(scope="module")
def get(nights):
    with viewer(nights.warehouse) as url, browser(url) as client:
        yield lambda path, **query: client.get(path.replace("RUN", nights.runs[1]), params=query)


@pytest.fixture(scope="module")
def shown(nights, get):
    """The second release's items that the viewer lists."""
    return released(nights, id=listed(get("/runs/RUN/items")))


def test_the_first_page_answers_the_four_questions(nights, get):
    page = words(get("/")) + words(get("/runs/RUN/cost"))
    calls, usd = (
        nights.value(f"SELECT {sum} FROM calls WHERE run_id = ?", nights.runs[1]) for sum in ("count(*)", "sum(usd)")
    )
    assert "Release 2 waits for review." in page and "Release 1 stays in use." in page
    assert f"Cost${usd:.{4 if usd < 1 else 2}f}{calls} calls" in page
    assert re.search(r"Keys confirmed\d+ of 12", page) and "Since release 1" in page


def test_search_filters_and_sorting_agree_with_the_warehouse(nights, get, shown):
    def found(**query):
        return listed(get("/runs/RUN/items", **query))

    ids, sql = {row.id for row in shown}, "FROM responses WHERE run_id = ? AND purpose = 'release'"
    replies = [row for row in nights.sql(sql, nights.runs[1]) if row["item_id"] in ids]
    assert len(ids) >= 6 and found(q=f'"{shown[0].question[:40].upper()}"') == [shown[0].id]
    assert found(q="%' OR 1=1 --") == []
    assert set(found(missed="sim-2")) == {r["item_id"] for r in replies if r["model"] == "sim-2" and not r["correct"]}
    assert set(found(**{"meta.topic": "topic 1"})) == {row.id for row in shown if row.metadata["topic"] == "topic 1"}
    solved = [sum(r["correct"] for r in replies if r["item_id"] == name) for name in found(sort="-solved")]
    assert solved == sorted(solved, reverse=True) and solved[0] > solved[-1]


def test_an_item_has_its_seed_its_evidence_and_every_reply(nights, get, shown):
    item = shown[0]
    page = words(get("/runs/RUN/item", id=item.id, raw=1))
    seed = nights.value("SELECT DISTINCT question FROM items WHERE id = ?", item.seed_id)
    replies = nights.sql("SELECT model, reply FROM calls WHERE subject = ? AND run_id = ?", item.id, nights.runs[1])
    assert all(" ".join(text.split()) in page for text in (item.question, seed, item.evidence["summary"]))
    right = sum(row["correct"] for row in nights.sql(_SCORED, item.id, nights.runs[1]))
    assert (f"✓ {item.answer}{f' ×{right}' * (right > 1)} " in page) == bool(right)
    assert len(replies) >= 5 and "No text of this reply" not in page and "The seed's climb" in page
    assert all(" ".join(row["reply"].split()) in page for row in replies if row["model"][4:].isdigit())


def test_two_releases_and_two_models_side_by_side(nights, get, shown):
    page = get("/benchmarks/sim/compare")
    entered = {row["item_id"] for row in nights.sql("FROM release_changes WHERE version = 2 AND change = 'entered'")}
    assert entered and f"Added{len(entered)} Retired{len(entered)}" in words(page) and "Saturated" in words(page)
    assert entered & {row.id for row in shown} <= set(listed(page))
    sql = "SELECT item_id FROM responses WHERE run_id = ? AND purpose = 'release' AND model IN ('sim-1', 'sim-5') "
    differ = {
        row["item_id"] for row in nights.sql(f"{sql} GROUP BY 1 HAVING count(DISTINCT correct) = 2", nights.runs[1])
    }
    ids = {row.id for row in shown}
    assert set(listed(get("/runs/RUN/models", a="sim-1", b="sim-5"))) & ids == differ & ids != set()


def test_no_page_gives_a_private_item_away(nights, get):
    private = released(nights, private=[True])
    seeds = nights.sql("SELECT DISTINCT question FROM items WHERE id IN ?", [row.seed_id for row in private])
    pages = [get(f"/runs/RUN/{page}") for page in ("items", "models", "review", "report")]
    pages += [get("/runs/RUN/items", set="seeds"), get("/benchmarks/sim/compare")]
    refused = [get(f"/runs/RUN/{page}", id=private[0].id) for page in ("item", "review")]
    refused.append(get("/runs/RUN/item", id=private[0].seed_id))
    assert [page.status_code for page in (*pages, *refused)] == [200] * 6 + [404] * 3
    text = " ".join(map(words, pages))
    secrets = [
        *(row.question[:40] for row in private),
        *(row.id for row in private),
        *(s["question"][:40] for s in seeds),
    ]
    assert len(private) == 3 and not [secret for secret in secrets if secret in text]
    assert "0 of" in words(get("/runs/RUN/items", q=private[0].question[:40]))
    with viewer(nights.warehouse, private=True) as url, browser(url) as client:
        assert private[0].question[:40] in words(
            client.get(f"/runs/{nights.runs[1]}/item", params={"id": private[0].id})
        )


@pytest.mark.parametrize(
    ("path", "query", "status"),
    [
        ("/runs/none/items", {}, 404),
        ("/benchmarks/none", {}, 404),
        ("/elsewhere", {}, 404),
        ("/runs/RUN/models", {"a": "none"}, 404),
        ("/benchmarks/sim/compare", {"a": "2"}, 400),
        ("/runs/RUN/items", {"page": "-1", "sort": "1; DROP", "level": "x", "set": "x", "meta.\0": "é", "q": '"'}, 200),
    ],
)
def test_a_bad_address_gets_a_page_that_says_so(get, path, query, status):
    assert get(path, **query).status_code == status


def test_decisions_survive_two_people_an_undo_and_a_restart(nights, copy):
    run_id = nights.runs[1]

    def stored():
        queue = ReviewQueue(Warehouse(copy), run_id)
        return {name: (row.decision, row.note, row.reviewer) for name, row in queue.decided().items()}, queue

    first, second = stored()[1].random_ids(2)
    with viewer(copy, private=True) as url, browser(url) as ann, browser(url) as bo:
        stale = bo.get(f"/runs/{run_id}/review", params={"id": first})
        after = decide(ann, run_id, first, "accept", listed="random", reviewer="Ann")
        assert after.url.params["id"] == second and "Invalid rate 0.0%" in words(after)
        clash = decide(bo, run_id, first, "reject", page=stale, reviewer="Bo", note="two answers")
        assert clash.status_code == 422 and "Ann left the item accepted" in words(clash) and "two answers" in clash.text
        decide(bo, run_id, first, "reject", page=clash, reviewer="Bo", note="two answers")
        assert "Bo has decided" in words(ann.post(after.url, data={"action": "undo"}))
        assert "is not" in words(decide(ann, run_id, second, "rekey", listed="random", key="?!", page=after))
        decide(ann, run_id, second, "reject", listed="random", page=after)
        assert ann.post(after.url, data={"action": "undo"}).url.params["id"] == second
        decide(ann, run_id, second, "note", note="ask Bo")
    decided, queue = stored()
    assert decided == {first: ("reject", "two answers", "Bo")} and queue.sample() == [first]
    assert Warehouse(copy).query("SELECT count(*) AS n FROM reviews WHERE note = 'ask Bo'") == [{"n": 1}]
    case = queue.case(first, "named")
    assert case.seeds[0].question[:40].encode() in sheet_of(queue, [case])
    with viewer(copy, private=True) as url, browser(url) as ann:
        assert "Note. ask Bo" in words(ann.get(f"/runs/{run_id}/item", params={"id": second}))
        assert listed(ann.get(f"/runs/{run_id}/items", params={"state": "reject"})) == [first]
        form = {"version": 2, "status": "published"}
        assert "rejected or re-keyed 1" in words(ann.post("/benchmarks/sim/releases", data=form))
        assert "Release 2 published in use" in words(ann.post("/benchmarks/sim/releases", data=form | {"anyway": "on"}))
        assert (copy / "released" / "sim" / "v2.jsonl").exists()
        withdrawn = ann.post("/benchmarks/sim/releases", data=form | {"status": "withdrawn", "reason": "a bad key"})
        assert "Release 1 published in use" in words(withdrawn) and "A bad key." in words(withdrawn)


def test_an_edit_is_released_only_if_it_is_verified_again(nights, copy):
    numeric = [row for row in released(nights) if not row.choices]
    sound, wrong = next(row for row in numeric if row.private), next(row for row in numeric if not row.private)
    with viewer(copy, private=True) as url, browser(url) as client:
        same = {"edit.question": sound.question, "edit.answer": "7"}
        assert "re-key it" in words(decide(client, nights.runs[1], sound.id, "edit", **same))
        for item, key in ((sound, sound.answer), (wrong, str(int(wrong.answer) + 1))):
            question = f"{item.question} Think it over."
            nights.world.truths[question] = replace(nights.world.truth_of(item), key=key)
            page = decide(client, nights.runs[1], item.id, "edit", **{"edit.question": question, "edit.answer": key})
            assert "The next run verifies this text" in words(page)
    warehouse = Warehouse(copy)
    run_id = nightly(config=nights.config, warehouse=str(copy), settings=["nightly.turnover=0"]).run_id
    items = {row.seed_id: row for row in warehouse.read(run_id, ReleasedItemRow)}
    mended = items[sound.seed_id]
    assert (mended.question, mended.operator) == (f"{sound.question} Think it over.", "reviewer_edit")
    assert (mended.parent_id, mended.private) == (sound.id, True) and mended.evidence["route"] != "reviewer"
    assert items[wrong.seed_id].operator == "rewrite" and wrong.question not in items[wrong.seed_id].question
    assert edits_to_verify(warehouse, "sim", [], carries_on=True) == {}
