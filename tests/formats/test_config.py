import pytest

from benchwright.formats.config import load_config
from benchwright.schemas.errors import InputError

CLEAN = "name: quiz\nmodels:\n  big: {model: m, system: Réponds}\nbudget: {usd: 20, calls: 50000}\n"


@pytest.mark.parametrize(
    "saved", [CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), CLEAN.encode("utf-16"), CLEAN + "roles:\n"]
)
def test_a_config_reads_the_same_however_it_was_saved(write, saved):
    assert load_config(write("b.yaml", saved)).config == load_config(write("a.yaml", CLEAN)).config


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("budget: {usd: 20, calls: 50,000}", "line 1.*'000' has no value"),
        ("budget: {usd:20}", "'usd:20' has no value"),
        ("models:\n  a: {model: m, system: Be brief, and kind}", "line 2.*'and kind' has no value"),
        ("budget:\n  calls: 50,000", "budget.calls should be a whole number"),
        ("budget:\n  usd: $20", "budget.usd should be a number"),
        ("budget: {usd: 1}\nbudget: {calls: 2}", "line 2.*budget is set twice"),
        ("budget:\n\tusd: 1", "spaces, not tabs"),
        ("name:\u00a0quiz\nseeds: a.csv", "ordinary space"),
        ('seeds: "C:\\Users\\me\\quiz.csv"', "Windows path"),
        ("solver:\n  template: {{ question }}", "quotes|quote"),
        ("name: 2024", "name should be text"),
        ("name: a/b", "name may hold only"),
        ("Budget: {usd: 1}", "did you mean budget"),
        (CLEAN.encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_a_slip_is_named(write, text, message):
    with pytest.raises(InputError, match=message):
        load_config(write("a.yaml", text))


@pytest.mark.parametrize(
    ("typed", "name", "value"),
    [
        ("|", "separator", "|"),
        (",", "decimal", ","),
        ("yes", "answer", "yes"),
        ("2024", "sheet", "2024"),
        ("2024-01-31", "sheet", "2024-01-31"),
        ("Covers: step #1", "rubric", "Covers: step #1"),
        ("false", "header", False),
        ("{question: 2}", "columns", {"question": "2"}),
        ("[a, b]", "models", ["a", "b"]),
    ],
)
def test_a_setting_keeps_its_text(typed, name, value):
    assert getattr(load_config(None, [f"read.{name}={typed}"]).config.read, name) == value
