"""The viewer and the commands of a person, each on an empty disk in front of a store."""

import duckdb
import pytest
from obstore.store import MemoryStore

from benchwright.schemas.tables.releases import ReleasedItemRow
from benchwright.warehouse import bucket
from benchwright.warehouse.store import Warehouse
from support.commands import command
from support.viewing import browser, decide, viewer, words

pytestmark = pytest.mark.slow

URL = "s3://bucket/viewed"


def test_pages_reviews_decisions_and_a_redo_work_as_on_a_disk(nights, copy, tmp_path, monkeypatch):
    store, run_id = MemoryStore(), nights.runs[1]
    monkeypatch.setattr(bucket, "open_stores", lambda url: (store, store))
    item = Warehouse(copy).read(nights.runs[0], ReleasedItemRow, private=[False])[0].id
    paths = ["/", f"/runs/{run_id}/items", f"/runs/{nights.runs[0]}/items"]
    with viewer(copy) as url, browser(url) as client:
        expected = [words(client.get(path)).replace(str(copy), URL) for path in paths]
    Warehouse.create(copy, URL)

    def disk(name):
        return Warehouse.create(tmp_path / name, URL)

    with viewer(disk("viewer").root) as url, browser(url) as client:
        assert [words(client.get(path)) for path in paths] == expected
        assert decide(client, nights.runs[0], item, "accept").is_success
    lines = [f"rerun {run_id} --from score", "release publish 2", "runs --check", "prune --older-than 0s", "verify"]
    for number, line in enumerate([*lines, "report", "refresh"]):
        command(nights, f"{line} --warehouse {disk(str(number)).root}")
    with duckdb.connect(tmp_path / str(number) / "warehouse.duckdb", read_only=True) as copied:
        assert copied.sql("SELECT item_id, decision FROM reviews").fetchall() == [(item, "accept")]
        statuses = copied.sql("SELECT status FROM releases ORDER BY version").fetchall()
        assert statuses == [("published",), ("published",), ("waiting",)]
        assert copied.sql("SELECT count(*) > 0, count(reply) FROM calls").fetchall() == [(True, 0)]
