"""The journal keeps every call once, whatever happens to its writer."""

import multiprocessing
import os
import random
import resource
import signal
import sys
import time
from contextlib import contextmanager
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchwright.schemas.calls import Spend
from benchwright.schemas.tables.calls import CallRow
from benchwright.warehouse import call_keys, segments
from benchwright.warehouse.arrow import arrow_schema
from benchwright.warehouse.journal import Journal


def row(key, **more):
    fields = dict.fromkeys(("subject", "reasoning", "tool_calls", "error"))
    fields |= {"stage": "probe", "model": "m", "provider": "p", "draw": "d", "sample": 0, "prompt": "[]", "tries": 1}
    fields |= {"reply": f"reply\n\0é {key}", "finish": "stop", "input_tokens": 3, "output_tokens": 2, "usd": 0.25}
    return CallRow(**{**fields, "key": str(key), "seconds": 0.1, "called_at": datetime(2026, 1, 2, 3, 4, 5, 6), **more})


def keys(root):
    return sorted(int(key) for path in root.glob("store/calls/*/*") for key in pq.read_table(path)["key"].to_pylist())


def forked(work):
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    return process


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def leave_segment(root, numbers, run="a"):
    def work():
        journal = Journal(root, run)
        journal.reserve(1000)
        for number in numbers:
            journal.append(row(number))
        die()

    forked(work).join()


@contextmanager
def files_limited_to(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_call_is_found_before_and_after_sealing_and_from_any_run(tmp_path):
    journal = Journal(tmp_path, "a")
    for number in range(1200):
        journal.append(row(number))
        if number in (5, 1100):
            journal.seal()
    for reader in (journal, Journal(tmp_path, "b")):
        assert all(reader.lookup(str(number)) == row(number) for number in range(1200))
        assert reader.lookup("missing") is None
    journal.seal()
    assert keys(tmp_path) == list(range(1200))
    assert {pq.read_schema(path) == arrow_schema(CallRow) for path in tmp_path.glob("store/calls/run_id=a/*")} == {True}
    assert [path.name for path in tmp_path.glob("journal/a/*")] == ["keys.npz"]


def test_a_runs_kept_keys_are_used_only_while_they_are_right(tmp_path, monkeypatch):
    writer, kept = Journal(tmp_path, "a"), tmp_path / "journal/a/keys.npz"
    for count in range(1, 5):
        writer.append(row(count))
        writer.seal()
        assert [Journal(tmp_path, "b").lookup(str(key)) for key in range(1, count + 1)] == [
            row(key) for key in range(1, count + 1)
        ]
        if count == 3:
            kept.write_bytes(kept.read_bytes()[:100])
    monkeypatch.setattr(call_keys, "entries", None)
    assert Journal(tmp_path, "c").lookup("2") == row(2)


def test_sealing_nothing_writes_nothing(tmp_path):
    journal = Journal(tmp_path, "a")
    journal.seal()
    journal.reserve(100)
    journal.seal()
    assert (keys(tmp_path), journal.spent(), list(tmp_path.glob("journal/a/*"))) == ([], Spend(), [])


def test_a_failed_call_is_not_replayed_and_hides_no_reply(tmp_path):
    journal = Journal(tmp_path, "a")
    for each in (row(1, finish="error"), row(2), row(2, finish="error"), row(3, usd=None)):
        journal.append(each)
    for _ in range(2):
        assert (journal.lookup("1"), journal.lookup("2")) == (None, row(2))
        assert (journal.spent(), Journal(tmp_path, "b").spent()) == (Spend(2, 10, 0.25, 1), Spend())
        journal.seal()


def test_a_pruned_reply_is_not_replayed_but_still_counts(tmp_path):
    journal = Journal(tmp_path, "a")
    journal.append(row(1))
    journal.seal()
    journal.lookup("other")
    [path] = tmp_path.glob("store/calls/*/*")
    table = pq.ParquetFile(path).read()
    pruned = table.set_column(table.column_names.index("reply"), "reply", pa.nulls(1, pa.string()))
    pq.write_table(pruned, path.with_stem("pruned"))
    path.unlink()
    assert (journal.lookup("1"), journal.spent().calls) == (None, 1)


def test_a_live_writer_is_left_alone_and_its_files_are_picked_up(tmp_path):
    writer, other = Journal(tmp_path, "a"), Journal(tmp_path, "a")
    writer.append(row(1))
    other.seal()
    assert (keys(tmp_path), other.lookup("1"), other.spent().calls) == ([], row(1), 1)
    writer.append(row(2))
    writer.seal()
    other.seal()
    assert (other.lookup("2"), other.lookup("1"), other.spent().calls) == (row(2), row(1), 2)


def test_a_run_keeps_its_own_reply_when_two_bought_the_same_call(tmp_path):
    for run in "ab":
        journal = Journal(tmp_path, run)
        journal.append(row(1, reply=run))
        journal.seal()
    assert [Journal(tmp_path, run).lookup("1").reply for run in "ab"] == ["a", "b"]


@pytest.mark.parametrize("padding", [0, 500])
def test_a_dead_writers_torn_line_costs_only_that_line(tmp_path, padding):
    leave_segment(tmp_path, range(3))
    [path] = tmp_path.glob("journal/a/*.jsonl")
    path.write_bytes(path.read_bytes().rstrip(b"\0")[:-40] + bytes(padding))
    journal = Journal(tmp_path, "b")
    assert (journal.lookup("1"), journal.lookup("2")) == (row(1), None)
    journal.seal()
    assert (keys(tmp_path), journal.lookup("1"), Journal(tmp_path, "a").spent().calls) == ([0, 1], row(1), 2)


def test_a_kill_before_any_line_of_a_seal_loses_and_repeats_nothing(tmp_path):
    def seal_until(root, lines):
        def trace(frame, event, _):
            nonlocal lines
            if frame.f_code not in (segments.seal.__code__, segments._convert.__code__):
                return None
            lines -= event == "line"
            return trace if lines else die()

        sys.settrace(trace)
        Journal(root, "a").seal()

    for lines in range(1, 100):
        root = tmp_path / str(lines)
        leave_segment(root, range(3))
        sealer = forked(lambda root=root, lines=lines: seal_until(root, lines))
        sealer.join()
        journal = Journal(root, "a")
        assert (journal.spent().calls, journal.lookup("2")) == (3, row(2))
        journal.seal()
        assert keys(root) == [0, 1, 2]
        assert {path.suffix for path in root.glob("journal/a/*")} <= {".lock"}
        if sealer.exitcode == 0:
            break
    assert 15 < lines < 99


def test_kills_during_resume_after_resume_keep_every_acknowledged_call(tmp_path):
    acknowledged, chance = multiprocessing.RawValue("i", 0), random.Random(0)

    def resume():
        journal = Journal(tmp_path, "a")
        for number in range(10**6):
            if journal.lookup(str(number)) is None:
                journal.reserve(1000)
                journal.append(row(number))
                acknowledged.value = number + 1
                if number % 40 == 39:
                    journal.seal()

    for _ in range(12):
        before, process = acknowledged.value, forked(resume)
        while acknowledged.value == before and process.is_alive():
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.02))
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL
    Journal(tmp_path, "a").seal()
    assert keys(tmp_path) in (list(range(acknowledged.value)), list(range(acknowledged.value + 1)))


def test_a_full_disk_keeps_the_reply_until_there_is_room(tmp_path):
    journal, large = Journal(tmp_path, "a"), row(2, reply="x" * 5000)
    journal.append(row(1))
    with files_limited_to(1000):
        for step in (lambda: journal.reserve(2000), lambda: journal.append(large), journal.seal):
            with pytest.raises(OSError):
                step()
        assert journal.lookup("2") == large
    journal.append(row(3))
    with files_limited_to(1000), pytest.raises(OSError):
        journal.seal()
    assert (keys(tmp_path), journal.lookup("2")) == ([], large)
    journal.seal()
    assert keys(tmp_path) == [1, 2, 3]


def test_a_dead_workers_hold_is_let_go(tmp_path):
    def hold_and_die():
        holds = Journal(tmp_path, "a").holds
        holds.post(Spend(5, 50, 5.0))
        die()

    forked(hold_and_die).join()
    live = Journal(tmp_path, "a").holds
    live.post(Spend(1, 10, 0.5))
    assert Journal(tmp_path, "a").holds.others() == Spend(1, 10, 0.5)
