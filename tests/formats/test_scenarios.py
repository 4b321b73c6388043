import pytest

from benchwright.formats.scenarios import read_scenarios
from benchwright.schemas.errors import InputError

PLAIN = """\
task: Find the code.
state:
  desk: {code: 7}
  safe: {code: 8}
tools:
  look:
    description: Look somewhere.
    parameters: {place: string}
    reads: "{place}.code"
outcomes:
  found: {answer: 7}
process:
  never_read: [safe]
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "code.yaml").write_bytes(text.encode(encoding))
    return read_scenarios(tmp_path)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert read(tmp_path, PLAIN.replace("\n", "\r\n"), "utf-8-sig") == read(tmp_path, PLAIN)


def test_times_dates_and_codes_stay_as_typed(tmp_path):
    typed = "{code: 007, at: 12:30, on: 2026-01-02, land: NO, 1001: 1.5, open: true}"
    (scenario,) = read(tmp_path, PLAIN.replace("{code: 7}", typed))
    expected = {"code": "007", "at": "12:30", "on": "2026-01-02", "land": "NO", "1001": 1.5, "open": True}
    assert (scenario.id, scenario.state["desk"]) == ("code", expected)


def test_a_file_may_hold_several(tmp_path):
    assert [one.id for one in read(tmp_path, f"id: b\n{PLAIN}---\nid: a\n{PLAIN}---\n")] == ["a", "b"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[safe]", "[saef]", "process names saef, which is not in the state"),
        ("never_read: [safe]", "never_call: [peek]", "names the tool 'peek'"),
        ("never_read", "never_reed", "process.never_reed"),
        ("{answer: 7}", "{state: {desk: {cdoe: 7}}}", "the outcome found names desk.cdoe"),
        ("{answer: 7}", "{}", "an outcome needs"),
        ('"{place}.code"', '"{plaec}.code"', "{plaec} is not one of the tool's parameters"),
        ('"{place}.code"', "{place}", "quote a placeholder"),
        ("safe: {code: 8}", "desk: {code: 8}", "line 4 repeats the key desk"),
        ("  safe", "\tsafe", "line 4"),
        ("{code: 8}", "&loop {code: *loop}", "holds itself"),
        (PLAIN, "# nothing", "holds no scenario"),
        (PLAIN, "words", "valid dictionary"),
        (PLAIN, f"{PLAIN}---\n{PLAIN}", "2 scenarios have the id 'code'"),
        (PLAIN, "#" * 1_000_001, "over 1,000,000 bytes"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, PLAIN.replace(old, new))
    assert message in str(refusal.value)
