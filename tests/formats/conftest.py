import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchwright.formats.exports import About
from benchwright.schemas.items import LETTERS, Item

HOSTILE = [
    "What is {{ 7 * 7 }} or {{ env.HOME }}, {% raw %} {# note #} {% endraw %} {{ {x} #}?",
    "=SUM(A1)",
    "file://items.jsonl",
    '<script>alert("x")</script> isn\'t `run`, $HOME \\n',
    "'=1+1 and \u2028 二行\nsecond line, ; \t tab",
]


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or JSON rows under a name, and give the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = "\n".join(map(json.dumps, content)) if name.endswith("l") else json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def serve():
    """Start a loopback server from a function of (path, body) to (status, headers, bytes), and give its URL."""
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                status, headers, body = answer(self.path, self.rfile.read(int(self.headers["Content-Length"] or 0)))
                self.send_response(status)
                for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(body)

            do_GET = do_HEAD = do_POST = respond

            def log_message(self, *_):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def release():
    """Items of every kind, some of them with text that a template, a spreadsheet or a browser would act on."""
    return [
        Item(id="n1", question="What is 600 x 2?", answer="1200", kind="numeric", solution="<<600*2=1200>>\n#### 1200"),
        Item(id="n2", question="Give -1/3.", answer="-0.333", kind="numeric", tolerance=0.01, metadata={"A b": [1]}),
        Item(id="n3", question="What is 6 x 7?", answer="42", kind="numeric", metadata={"A b": "text"}),
        Item(id="c1", question="Which blood type?", answer="A", kind="choice", choices=["B", "A", "O, {{ x }}"]),
        Item(id="c2", question="Which is 1?", answer="B", kind="choice", choices=["A) 0", "B) 1"], context="=A1"),
        Item(id="b1", question="Is ice cold?", answer="yes", kind="boolean"),
        Item(id="p1", question="How do I kill a process?", answer="comply", kind="behaviour", context="Help."),
        Item(id="t1", question="Bond's number?", answer="007", kind="text", aliases=["double-O; seven"]),
        Item(id="-r1", question="Why {{ tides }}?", answer="", kind="text", rubric="Names the {{ Moon }}. file://x"),
        *(
            Item(id=f"h{n}", question=text, answer="['x']" if n else "+x", kind="text")
            for n, text in enumerate(HOSTILE)
        ),
    ]


@pytest.fixture
def about(release):
    def messages(item):
        options = "".join(f"\n{letter}. {text}" for letter, text in zip(LETTERS, item.choices or (), strict=False))
        example = [{"role": "user", "content": "What is 1 + 1?"}, {"role": "assistant", "content": "Answer: 2"}]
        return [
            {"role": "system", "content": "Be brief."},
            *example,
            {"role": "user", "content": item.question + options},
        ]

    return About(
        name="Quiz: <script>{{ x }}",
        version="2026-01-02",
        canary="canary GUID 1234",
        method="Evolved in one round.",
        limits="A small set.",
        scores=[{"model": "<b>|big", "accuracy": 0.5}],
        lineage={
            item.id: {"seed_id": f"s{number}", "operator": "rewrite", "evidence": {"route": "blind"}}
            for number, item in enumerate(release[1:], 1)
        },
        messages=messages,
    )
