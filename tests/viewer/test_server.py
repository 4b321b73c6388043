"""Who is answered, and what is shown of a run that has not ended."""

from benchwright.tasks.runner.lifecycle import holding
from benchwright.viewer.guard import token_for
from benchwright.warehouse.store import Warehouse
from support.made_up import store_run
from support.viewing import browser, viewer, words


def test_only_the_viewers_own_pages_are_answered(tmp_path):
    root = Warehouse.create(tmp_path).root
    link = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    with viewer(root) as url, browser(url) as client:
        assert "has no run yet" in client.get("/", headers=link).text
        assert "default-src 'none'" in client.get("/").headers["content-security-policy"]
        for headers in ({"host": "other.test"}, {"origin": "http://other.test"}, link | {"sec-fetch-dest": "iframe"}):
            assert client.get("/", headers=headers).status_code == 403
        for headers in (link, {"origin": "null"}, {"origin": "http://127.0.0.1:1"}):
            assert client.post("/benchmarks/sim/releases", headers=headers).status_code == 403
        assert client.post("/benchmarks/sim/releases", content=b"x" * (3 << 20)).status_code == 413
    with viewer(root, token="secret") as url, browser(url) as client:
        assert [client.get(path).status_code for path in ("/", "/?token=é", "/static/viewer.js")] == [403] * 3
        assert str(client.get("/?token=secret&q=1").url) == f"{url}/?q=1" and client.get("/").status_code == 200
    needs = [("127.0.0.1", False), ("::1", False), ("localhost", True), ("0.0.0.0", False), ("", False), ("box", False)]
    assert [bool(token_for(host, private=private)) for host, private in needs] == [False, False, True, True, True, True]


def test_a_working_run_shows_its_progress_and_a_killed_one_does_not(tmp_path):
    warehouse = Warehouse.create(tmp_path)
    run_id = store_run(warehouse, "evolve", status="running")
    (journal := warehouse.root / "journal" / run_id).mkdir(parents=True)
    (journal / "0.jsonl").write_bytes(b'{"reply":"a}\\n"}\n{"reply":"b"}\n{"rep\0\0')
    with viewer(warehouse.root) as url, browser(url) as client:
        with holding(warehouse, run_id):
            assert f"/runs/{run_id}/progress" in client.get("/").text
            assert "made 2 calls" in words(client.get(f"/runs/{run_id}/progress"))
        assert "The last run was interrupted." in words(client.get("/"))
