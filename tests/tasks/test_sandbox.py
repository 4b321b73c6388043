from concurrent.futures import ThreadPoolExecutor

import pytest

from benchwright.tasks.sandbox import LIMITS_NOTE, Outcome, run_program


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("answer = 1\nprint('working')\nprint(6 * 7)\nprint()\n3", "42"),
        ("answer = 7 / 2\n3", "3.5"),
        ("answer = 0", "0"),
        ("x = 4\nx > 5", "False"),
        ("str = 5\nanswer = [str, 'é']", "[5, 'é']"),
        ("def main():\n    print(2)\nif __name__ == '__main__':\n    main()", "2"),
        ("import sys\nprint(1)\nprint(2, file=sys.stderr)", "1"),
        ("import random\nrandom.seed(1)\nrandom.randint(1, 100)", "18"),
        ("import time\ntime.sleep(1000)\n1", "1"),
        ("from decimal import Decimal\nDecimal('0.1') + Decimal('0.2')", "0.3"),
        ("x = 1\r\nprint(x)\r\n", "1"),
        ("x = 1", None),
        ("", None),
    ],
)
def test_value(source, value, capfd):
    outcome = run_program(source)
    assert (outcome.status, outcome.value) == ("ok", value)
    assert capfd.readouterr() == ("", "")


FAILURES = {
    "error": [
        "x = (",
        "1 / 0",
        "print(apples)",
        "[].push(1)",
        "import math\nmath.nope",
        "print(1)\nassert 0",
        "'\ud800'",
    ],
    "limit": [
        "while True: pass",
        "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
        "x = []\nwhile True: x.append('a' * 100_000)",
        "9 ** 9 ** 9",
        "print(10 ** 5000)",
        "def f(): return f()\nf()",
        "while True: print('a' * 1000)",
        "'a' * 1_000_000",
        "x = [1]\nfor _ in range(60): x = [x, x]\nx",
        "x = 1\n" * 20_000,
    ],
    "unsupported": [
        "from fractions import Fraction",
        "import heapq",
        "import numpy",
        "def f():\n    yield 1",
        "vars()",
        "exit()",
        "'a'.maketrans",
        "import sys\nsys.exit(0)",
        "class A(int): pass",
    ],
    "forbidden": [
        "open('notes.txt').read()",
        "try:\n    open('notes.txt')\nexcept OSError:\n    print(1)",
        "import os\nos.getenv('HOME')",
        "import socket",
        "import urllib.request",
        "import time\ntime.time()",
        "import datetime\ndatetime.date.today()",
        "import random\nrandom.random()",
        "input()",
    ],
}


@pytest.mark.parametrize(
    ("status", "source"),
    [pytest.param(status, s, id=ascii(s[:40])) for status, sources in FAILURES.items() for s in sources],
)
def test_failure_is_classed_and_leaves_the_sandbox_working(status, source, capfd):
    outcome = run_program(source, seconds=0.2)
    assert (outcome.status, outcome.value) == (status, None), outcome.detail
    assert outcome.detail
    assert run_program("1 + 1") == Outcome("ok", "2")
    assert capfd.readouterr() == ("", "")


def test_a_program_writes_no_file(tmp_path):
    assert run_program(f"open({str(tmp_path / 'out')!r}, 'w').write('x')").status == "forbidden"
    assert not list(tmp_path.iterdir())


def test_programs_share_nothing_across_threads_or_calls():
    with ThreadPoolExecutor(8) as threads:
        values = [outcome.value for outcome in threads.map(run_program, (f"answer = {n}" for n in range(300)))]
    assert values == [str(n) for n in range(300)]
    assert run_program("pass").value is None


def test_every_module_that_the_note_offers_is_there():
    modules = LIMITS_NOTE.split("import only ")[1].split(", with")[0].replace(" and ", ", ")
    assert run_program(f"import {modules}\n1") == Outcome("ok", "1")
