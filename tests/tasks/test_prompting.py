import re
from pathlib import Path

from benchwright.schemas.items import Item
from benchwright.tasks import prompting

ITEM = Item(id="q", kind="text", question="What does </b> do?", answer="It ends bold text")


def test_a_reply_cannot_close_any_tag_of_a_prompt():
    templates = Path(prompting.__file__).with_name("prompts").rglob("*.jinja")
    tags = {tag for path in templates for tag in re.findall(r"</\w+>", path.read_text(encoding="utf-8"))}
    plain, hostile = (prompting.render("grade", item=ITEM, reply=reply) for reply in ("", " ".join(tags)))
    assert "</response>" in tags and all(hostile.count(tag) == plain.count(tag) for tag in tags)
    assert ITEM.question in hostile


def test_a_solver_reads_the_question_unchanged():
    assert prompting.render_own("{{ question }}", "solver.template", question="a </item> b") == "a </item> b"
