"""Drawing items' and models' text changes nothing that it says, and lets nothing in it run."""

import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchwright.viewer.text import LONGEST, differences, drawn, preview
from support.pages import MARKUP

_OWN = {"p", "b", "code", "pre", "span", "mark", "div", "table", "thead", "tbody", "tr", "th", "td"}


class Shown(HTMLParser):
    """Parsing fails on a foreign tag or attribute, and on tags that cross."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self._open = "", [], []
        self.feed(str(html))
        assert not self._open

    def handle_starttag(self, tag, attrs):
        assert tag in _OWN or (tag.startswith("m") and "math" in (tag, *self._open))
        assert not {name for name, _ in attrs if name.startswith("on") or name in ("href", "src")}
        assert tag in ("th", "td") or "style" not in dict(attrs)
        self.tags.append(tag)
        self._open.append(tag)

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and 2**3**4, a_b_c",
        "She has $5 and he has $10, so $<<5+10=15>>15.",
        "It costs $2*3=$6, or 20$ for all.",
        "1. one\n1. one again\n#### 18",
        "    return x\n        # deeper",
        "[a link](javascript:alert(1)) ![x](http://example.com/x.png) <http://example.com> &lt; \\*",
        "$50% + x$ and $x^$",
        MARKUP,
        "a" * LONGEST + " $x$ <b>",
    ],
    ids=range(9),
)
def test_text_that_only_looks_like_markup_is_shown_as_written(text):
    shown = Shown(drawn(text))
    assert (shown.text.rstrip(), shown.tags) == (text, ["p"])


@pytest.mark.parametrize("formula", [r"$\frac{1}{2}$", r"\(\frac12\)", "\\[\n\\frac{1}{2}\n\\]", r"$$\frac{1}{2}$$"])
def test_mathematics_is_drawn(formula):
    shown = Shown(drawn(f"It is {formula}, for $5."))
    assert "mfrac" in shown.tags and shown.text.strip() == "It is 12, for $5."


def test_code_and_tables_are_drawn():
    page = drawn("```python\nif a < b:\n    pass\n```\n\n| x | y |\n|---|---|\n| 1 | $y^2$ |")
    assert "if a < b:\n    pass" in Shown(page).text and '<span class="t-k">if</span>' in page
    assert Shown(page).tags.count("td") == 2 and "msup" in Shown(page).tags


def test_a_formula_carries_no_tag_link_or_style():
    page = drawn(r"$\text{<img src=x onerror=y>} \href{javascript:x}{a} \style{position:fixed}{b} \phantom{c}$")
    assert "<img" in Shown(page).text and "mphantom" not in page


def test_the_words_that_differ_are_marked():
    old, new = differences("Ann has 3.5 red pears and $x^2$ figs.", "Ann has 4.5 big red pears and $x^3$ figs.")
    assert re.findall("<mark>([^<]+)", old) == ["3.5"] and re.findall("<mark>([^<]+)", new) == ["4.5 big"]
    assert '<mark><span class="formula"' in new
    assert differences("Ann has three pears", "How far is the moon") is None


_PARTS = [
    "$",
    "$$",
    "\\(",
    "\\)",
    "`",
    "```",
    "\n",
    "\n\n",
    "|",
    "|-|",
    "**",
    " ",
    "x",
    "1",
    "<i>",
    '"',
    "\x01",
    "\\text{",
    "}",
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(*[st.lists(st.sampled_from(_PARTS), max_size=12).map("".join)] * 3)
def test_any_text_gives_only_our_own_tags(shared, old, new):
    for page in (drawn(old + shared), preview(new + shared), *(differences(old + shared, shared + new) or ())):
        Shown(page)
