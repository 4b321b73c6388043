import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchwright.formats.corpus import PIECE, read_corpus
from benchwright.schemas.errors import InputError
from benchwright.scoring.overlap import corpus_overlap

SEED = "A café sells 14 buns each morning and\nnine more at noon. How many does it sell in a week?"
OTHER = "A ferry crosses the lake six times a day with forty people aboard. How many cross?"
ROWS = [{"text": "unrelated"}, {"messages": [{"content": SEED.upper()}]}]
LINES = "\n".join(map(json.dumps, ROWS)).encode()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", SEED.encode("utf-8-sig")),
        ("long.txt", (" " * (PIECE - 40) + SEED).encode()),
        ("a.jsonl", b"\n" + LINES),
        ("c4.json.gz", gzip.compress(LINES)),
        ("a.json", json.dumps(ROWS, indent=2).encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_seed_is_found_however_the_corpus_is_stored(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (tmp_path / ".DS_Store").write_bytes(b"\xff")
    assert corpus_overlap([SEED, OTHER, "Too short."], read_corpus(tmp_path)) == [(1, name), (0, None), (None, None)]


def test_parquet(tmp_path):
    pq.write_table(pa.table({"text": [SEED], "n": [1]}), tmp_path / "a.parquet")
    assert corpus_overlap([SEED], read_corpus(tmp_path / "a.parquet")) == [(1, "a.parquet")]


@pytest.mark.parametrize("name", ["a.zst", "a.txt.gz", "a.parquet"])
def test_an_unreadable_file_is_never_taken_for_a_clean_one(tmp_path, name):
    (tmp_path / name).write_bytes(b"\x28\xb5\x2f\xfd")
    with pytest.raises(InputError, match=name):
        list(read_corpus(tmp_path))


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="is empty"):
        list(read_corpus(tmp_path))


@pytest.mark.parametrize(("text", "message"), [("\n", "holds no text"), ('"a"\n"b"\n{"c\n', "line 3 is not JSON")])
def test_a_corpus_that_cannot_be_searched_is_not_taken_for_a_clean_one(tmp_path, text, message):
    (tmp_path / "web.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        list(read_corpus(tmp_path))
