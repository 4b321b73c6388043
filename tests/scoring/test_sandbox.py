import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchwright.scoring import sandbox
from benchwright.scoring.sandbox import ProgramResult, run_program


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
        ("from fractions import Fraction\nFraction(1, 3) + Fraction(1, 6)", "1/2"),
        ("import heapq, graphlib, cmath\npow(7, -1, 1000)", "143"),
        ("def f():\n    yield 1\nx = list(f())\ndel x[0]\nx", "[]"),
        ("from datetime import datetime\ndatetime.strptime('5 March 2024', '%d %B %Y').date()", "2024-03-05"),
        ("from dataclasses import dataclass\n@dataclass\nclass A:\n    x: int\nA(1)", "A(x=1)"),
        ("import sys\nprint(3)\nsys.exit(0)", "3"),
        ("import os\nos.getenv('PATH', 'unset')", "unset"),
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
        "import numpy",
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
    "forbidden": [
        "open('notes.txt').read()",
        "import os\nos.fork()",
        "import subprocess\nsubprocess.run(['true'])",
        "import datetime\ndatetime.datetime.now()",
        "import random\nrandom.Random().random()",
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
    assert run_program("1 + 1") == ProgramResult("ok", "2")
    assert capfd.readouterr() == ("", "")


def test_a_program_reaches_no_file(tmp_path):
    (secret := tmp_path / "secret").write_text("x")
    mode = secret.stat().st_mode
    for attempt in ("open(path).read()", "open(path + '2', 'w')", "os.remove(path)", "os.chmod(path, 0o777)"):
        assert run_program(f"import os\npath = {str(secret)!r}\n{attempt}").status == "forbidden"
    assert run_program(f"import os\nos.listdir({str(tmp_path)!r})").status == "forbidden"
    assert list(tmp_path.iterdir()) == [secret] and secret.stat().st_mode == mode


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_a_program_reaches_no_loopback_port(kind):
    with socket.socket(type=getattr(socket, kind)) as own:
        own.bind(("127.0.0.1", 0))
        own.setblocking(False)
        if kind == "SOCK_STREAM":
            own.listen()
        source = f"import socket\ns = socket.socket(type=socket.{kind})\ns.connect({own.getsockname()})\ns.send(b'x')"
        assert run_program(source).status == "forbidden"
        with pytest.raises(BlockingIOError):
            own.accept() if kind == "SOCK_STREAM" else own.recv(1)


def test_a_program_signals_no_process():
    assert run_program(f"import os\nos.kill({os.getpid()}, 0)").status == "forbidden"


def test_programs_share_nothing_and_order_their_sets_alike():
    source = "import math\nmath.n = getattr(math, 'n', 0) + 1\nmath.n, set('abcdefgh')"
    with ThreadPoolExecutor(8) as threads:
        (value,) = {outcome.value for outcome in threads.map(run_program, [source] * 40)}
    assert value.startswith("(1, ")


def test_without_a_sandbox_nothing_is_run(monkeypatch, tmp_path):
    monkeypatch.setattr(sandbox, "sandbox_fault", lambda: "no Landlock")
    assert run_program(f"open({str(tmp_path / 'out')!r}, 'w')") == ProgramResult("unavailable", detail="no Landlock")
    assert not list(tmp_path.iterdir())
