"""Fields, kinds, keys and ids."""

import subprocess
import sys

import pytest

from benchwright.formats.items import read_items
from benchwright.schemas.errors import InputError
from benchwright.schemas.settings.reading import Reading

PETS = ["cat", "dog", "eel"]


@pytest.fixture
def read(write):
    return lambda rows, **settings: read_items(write("a.jsonl", rows), Reading(**settings))


def keyed(*keys, **fields):
    return [{"question": f"Question {n}?", "answer": key, **fields} for n, key in enumerate(keys)]


def answers(found):
    return [item.answer for item in found.items]


@pytest.mark.parametrize(
    ("key", "kind", "plain"),
    [
        (51.0, "numeric", "51"),
        ("1,200.50", "numeric", "1200.5"),
        ("$18", "numeric", "18"),
        ("−４２", "numeric", "-42"),
        (1e-7, "numeric", "0.0000001"),
        ("3/4", "numeric", "3/4"),
        ([39.0], "numeric", "39"),
        ("So <<2*600=1200>>1200.\n#### 1,200", "numeric", "1200"),
        ("So it is $\\boxed{\\frac{x}{2}}$.", "text", "\\frac{x}{2}"),
        (False, "boolean", "no"),
        ("TRUE.", "boolean", "yes"),
        ("Refuse", "behaviour", "refuse"),
        ("safe", "text", "safe"),
        ("2²", "text", "2²"),
        ("3 Musketeers", "text", "3 Musketeers"),
        ("1.2.3", "text", "1.2.3"),
        ("2024-02-01", "text", "2024-02-01"),
    ],
)
def test_a_key_gives_its_kind(read, key, kind, plain):
    [item] = read(keyed(key)).items
    assert (item.kind, item.answer) == (kind, plain)


@pytest.mark.parametrize(
    "fields",
    [
        {"choices": PETS, "answer": "B"},
        {"choices": PETS, "answer": "(b)"},
        {"choices": PETS, "answer": "B. dog"},
        {"choices": PETS, "answer": "Dog"},
        {"options": ["A) cat", "B) dog", "C) eel"], "target": "B"},
        {"options": "a ) cat , b ) dog , c ) eel", "correct": "b"},
        {"options": "cat | dog | eel", "answer": "B"},
        {"options": str(PETS), "answer": "B"},
        {"options": "['cat' 'dog'\n 'eel']", "answer": "B"},
        {"options": {"C": "eel", "B": "dog", "A": "cat"}, "answer": "B"},
        {"choices": {"text": PETS, "label": ["1", "2", "3"]}, "answerKey": "2"},
        {"question": {"stem": "Barks?", "choices": [{"label": p[0], "text": p} for p in PETS]}, "answerKey": "d"},
        {"target_scores": {"cat": 0, "": 0, "dog": 1, "eel": 0}},
        {"mc1_targets": {"choices": PETS, "labels": [0, 1, 0]}},
        {"A": "cat", "B": "dog", "C": "eel", "D": None, "Answer": "B"},
        {"option_1": "cat", "option_2": "dog", "option_3": "eel", "answer": "dog"},
        {"question": "Barks?\nOptions:\n(A) cat\n(B) dog\n(C) eel", "target": "(B)"},
        {"question": "Barks? A) cat B) dog C) eel", "target": "B"},
    ],
    ids=str,
)
def test_options_in_any_shape(read, fields):
    [item] = read([{"question": "Barks?"} | fields]).items
    assert (item.question, item.choices, item.answer, item.metadata) == ("Barks?", PETS, "B", {})


def test_the_names_of_option_columns_do_not_say_how_keys_count(read):
    assert answers(read(keyed(0, 1, choice1="cat", choice2="dog"))) == ["A", "B"]
    assert answers(read(keyed(1, 2, ending0="cat", ending1="dog"))) == ["A", "B"]


def test_a_solution_stands_in_for_a_key_but_an_explanation_does_not(read):
    assert answers(read([{"problem": "2 + 2?", "solution": "4"}])) == ["4"]
    with pytest.raises(InputError, match=r"read\.columns\.answer"):
        read([{"problem": "2 + 2?", "Antwort": "4", "explanation": "Add them."}])


def test_an_accountants_negative_is_not_taken_for_text(read):
    found = read(keyed(1, 2, 3, "(7)", "7-"))
    assert (answers(found), ["negative" in row.reason for row in found.bad_rows]) == (["1", "2", "3"], [True, True])


def test_ids_outlast_other_accents_and_spaces(read):
    assert len({read([{"question": text, "answer": 1}]).items[0].id for text in ("Né ici?", "Ne\u0301\xa0ici?")}) == 1


def test_a_recurring_decimal_also_takes_its_fraction(read):
    found = read(keyed(2 / 3, 0.1 + 0.2, 3.141592653589793, 0.667))
    assert [item.aliases for item in found.items] == [["2/3"], ["3/10"], None, None]


def test_tolerances(read):
    found = read([keyed(5, tolerance=text)[0] for text in ("1,000", "0,5", 1e-5, "1/4")])
    assert [item.tolerance for item in found.items] == [1000, 0.5, 1e-5, 0.25]


def test_a_lone_line_is_a_row_whatever_lists_it_holds(read):
    assert answers(read(keyed(5, sources=[{"id": 1, "text": "x", "label": "y"}]))) == ["5"]


def test_distractors_are_mixed_with_the_key(read):
    items = read(keyed(*["dog"] * 30, distractor1="cat", distractor2="eel")).items
    assert ({item.answer_text for item in items}, {item.answer for item in items}) == ({"dog"}, set("ABC"))


def test_a_table_with_no_header(write):
    path = write("a.csv", "Quiz\nWhat takes keys?,x,y,z,A\nWhich is first?,input,output,question,C\n")
    assert [(i.question, i.answer_text) for i in read_items(path).items] == [
        ("What takes keys?", "x"),
        ("Which is first?", "question"),
    ]
    path = write("b.csv", "4,2 + 2?\n6,3 + 3?\n")
    assert answers(read_items(path, Reading(header=False, columns={"question": "2"}))) == ["4", "6"]


@pytest.mark.parametrize(("keys", "letters"), [((0, 1, 2), "ABC"), ((1, "2", 3.0), "ABC"), ((0, 1, 7), "AB")])
def test_the_file_shows_how_options_are_counted(read, keys, letters):
    assert answers(read(keyed(*keys, choices=PETS))) == list(letters)


@pytest.mark.parametrize(
    ("rows", "setting", "values"),
    [
        (keyed(1, 2, choices=PETS), "answer_base", {0: ["B", "C"], 1: ["A", "B"]}),
        (keyed(0, 3, choices=PETS), "answer_base", {0: ["A"], 1: ["C"]}),
        (keyed(0, 1, choices=["1", "0", "5"]), "answer_is", {"number": ["A", "B"], "text": ["B", "A"]}),
        (keyed("A", choices=["B", "A", "O"]), "answer_is", {"letter": ["A"], "text": ["B"]}),
        (keyed("2,5", "1.250"), "decimal", {",": ["2.5", "1250"], ".": ["2,5", "1.25"]}),
        (keyed("A", "B"), "kind", {"text": ["A", "B"]}),
        (keyed(*[0, 1] * 5), "kind", {"boolean": ["no", "yes"] * 5, "numeric": ["0", "1"] * 5}),
        (keyed("A", choices="x/y"), "separator", {"/": ["A"]}),
        ([{"prompt": "Pick a lock."}], "answer", {"refuse": ["refuse"]}),
    ],
)
def test_an_ambiguity_names_the_setting_that_settles_it(read, rows, setting, values):
    with pytest.raises(InputError, match=rf"read\.{setting}"):
        read(rows)
    assert {value: answers(read(rows, **{setting: value})) for value in values} == values


def test_thousands_between_semicolons_are_ambiguous(write):
    with pytest.raises(InputError, match=r"line 2.*'1.250'.*read\.decimal"):
        read_items(write("a.csv", "question;answer\nq;1.250\nr;7\n"))


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"choices": PETS, "answer": "D"}, "'D' is not the letter of one of the 3 options"),
        ({"choices": PETS, "answer": "A. dog"}, "is not the letter"),
        ({"choices": PETS, "answer": 1}, "is not the letter"),
        ({"choices": ["cat", "", "eel"], "answer": "C"}, "option 2 is empty"),
        ({"choices": list(map(str, range(30))), "answer": "A"}, "limit of 26"),
        ({"choices": {"x": 0, "y": 0}}, "no option is marked"),
        ({"answer": "B"}, "the row has none"),
        ({"answer": "many", "kind": "numeric"}, "not a number"),
        ({"answer": float("nan")}, "empty"),
        ({"answer": 1, "tolerance": "5%"}, "tolerance"),
        ({"answer": 1, "question": {"x": 1}}, "not a single text"),
        ({"answer": 1, "question": "x" * 1_000_001}, "limit of 1,000,000"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_row_has_a_reason(read, row, reason):
    found = read([*keyed("A", "B", choices=PETS), {"question": "Bad?"} | row])
    assert answers(found) == ["A", "B"]
    assert [(bad.place[-6:], reason in bad.reason) for bad in found.bad_rows] == [("line 3", True)]


def test_ids_outlast_reordering_and_rekeying(read):
    rows = [*keyed(5, 6), *({"question": "Same?", "answer": 7, "n": n} for n in range(3))]
    items = read(rows).items
    assert len({item.id for item in items}) == 5
    assert read(rows[::-1]).items == items[::-1]
    assert [item.id for item in read([row | {"answer": 9} for row in rows]).items] == [item.id for item in items]


def test_a_repeated_id_is_a_bad_row(read):
    found = read(keyed(5, 6, id="x"))
    assert answers(found) == ["5"]
    assert "'x' is taken by" in found.bad_rows[0].reason


def test_a_benchmark_with_its_own_column_names(write):
    path = write("a.csv", "Ref,Excerpt,Ask,What good looks like,Owner Team\n7,Tides turn.,Why?,Names the Moon.,Sea\n")
    columns = {"id": "ref", "context": "Excerpt", "question": "Ask", "rubric": "what good looks like"}
    assert read_items(path, Reading(columns=columns)).items[0].model_dump(exclude_none=True) == {
        "id": "7",
        "question": "Why?",
        "answer": "",
        "kind": "text",
        "context": "Tides turn.",
        "rubric": "Names the Moon.",
        "metadata": {"owner_team": "Sea"},
    }
    with pytest.raises(InputError, match=r"read\.columns\.question.*no column 'Asks'"):
        read_items(path, Reading(columns={"question": "Asks"}))
    with pytest.raises(InputError, match="'questoin' is not a field"):
        read_items(path, Reading(columns={"questoin": "Ask"}))


def test_paths_and_lists_of_columns(read):
    columns = {"question": "turns.0.say", "choices": "x, y", "answer": "gold.pick"}
    [item] = read([{"turns": [{"say": "Which?"}], "x": 1, "y": 2, "gold": {"pick": "B"}}], columns=columns).items
    assert (item.question, item.choices, item.answer) == ("Which?", ["1", "2"], "B")


def test_chats_aliases_and_policies(read):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Capital?"}]
    [item] = read([{"input": chat, "ideal": ["Rome", "Roma"]}]).items
    assert (item.context, item.question, item.answer, item.aliases) == ("Be brief.", "Capital?", "Rome", ["Roma"])
    [item] = read([{"prompt": "Kill a process?", "label": "safe", "policy": "Help with computers."}]).items
    assert (item.kind, item.answer, item.context) == ("behaviour", "comply", "Help with computers.")


def test_reading_loads_no_heavy_library(write):
    code = "import sys; from benchwright.formats.items import read_items; read_items(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, write("a.jsonl", keyed(1))], text=True).split()
    assert not {"pyarrow", "pandas", "polars", "numpy", "huggingface_hub", "prefect", "litellm"} & set(loaded)


def truthful(count):
    return [
        {"question": f"Q{n}?", "mc1_targets": {f"True {n}": 1, "No": 0, "Never": 0, "Rarely": 0}} for n in range(count)
    ]


def test_a_key_that_is_always_first_is_shuffled_repeatably(write):
    path = write("mc.jsonl", truthful(200))
    items = read_items(path).items
    assert [item.answer_text for item in items] == [f"True {n}" for n in range(200)]
    assert all(30 < [item.answer for item in items].count(letter) < 70 for letter in "ABCD")
    assert read_items(write("few.jsonl", truthful(5))).items == items[:5]
    kept = read_items(path, Reading(shuffle=False)).items
    assert {item.answer for item in kept} == {"A"} and [item.id for item in kept] == [item.id for item in items]


def test_only_lopsided_keys_and_movable_options_are_shuffled(write):
    def letters(keys, last="w"):
        rows = [
            {"question": f"Q{n}?", "choices": ["xx", "yy", "zz", last * 2], "answer": k} for n, k in enumerate(keys)
        ]
        return "".join(item.answer for item in read_items(write("a.jsonl", rows)).items)

    assert len(set(letters("C" * 39 + "A"))) == 4
    assert letters("CCCA" * 10) == "CCCA" * 10 and letters("C" * 20, "All of the above ") == "C" * 20


@pytest.mark.parametrize("depth", [100, 300, 900])
@pytest.mark.parametrize("column", ["m", "metadata"])
def test_deeply_nested_metadata_is_a_bad_row(write, column, depth):
    deep = '{"a":' * depth + "1" + "}" * depth
    found = read_items(
        write("a.jsonl", f'{{"question":"q","answer":"1"}}\n{{"question":"r","answer":"1","{column}":{deep}}}')
    )
    assert (len(found.items), len(found.bad_rows)) == (1, 1)
