"""Comparing an answer with a key, from the whole list down to each value."""
# SymPy's classes have no usable types.
# pyright: reportOperatorIssue=false, reportCallIssue=false, reportArgumentType=false

import re
from dataclasses import dataclass
from typing import Any

import sympy
from math_verify import verify

from .expressions import WORDS, Unreadable, agree, read_expression, same_function
from .reals import real_set
from .spelling import distinct_capitals, letters_in, renamed, tidy
from .structure import bracketed, members_of, name_and_value, paired, rising, split_outside

_DOMAIN = r"(?:arbitrary |real |positive |natural )*(?:integer|real|constant|number)s?"
_SET = r"\\in ?(?:\\mathbb ?\{?)?[ZRN]\}?(?:\^\{?[*+]\}?)?"
# What ends an answer and says only what its parameter ranges over, as `k ∈ Z` does.
_RANGE = re.compile(
    rf"(?:[,;]? \(?(?:for (?:all|every|any|each|some)|where|with) |[,;] ?\(?| ?\()(?:{_DOMAIN} )?([A-Za-z])"
    rf"(?: ?{_SET}| is an[y ]* ?{_DOMAIN}| is a {_DOMAIN})?\)?$"
)
_OPEN_ENDED = re.compile(r"\\[lc]?dots|\.\.\.|…|cases|mod|forall|exists")
_UNIT = re.compile(
    r"(.*?[\d})i]) ?(«.*»|(?<=[^i] )(?:[A-Za-z]{4,}|[cmk]m|[km]g|ft|in|sq)(?: [A-Za-z]+)*(?: ?\^\{\d\})?)"
)
_NO_UNIT = re.compile(r"(?i)illion|thousand|hundred|dozen|squared|cubed|\b(?:or|not|pi|[ap]\.?m|BCE?|less|more|half)\b")
_REALS = re.compile(r"[<>≤≥≠]|\\(?:cup|mathbb\{R\})")


@dataclass
class Comparison:
    tolerance: float
    any_order: bool
    """The question asks for all solutions, so a list is a set."""
    question: str
    in_doubt: bool = False
    """Something was met that a judge might accept, so a difference proves nothing."""

    def answers(self, key: str, answer: str) -> bool:
        key, answer = distinct_capitals(*self._with_same_parameter(tidy(key), tidy(answer)))
        if _REALS.search(key) or _REALS.search(answer):
            try:
                return self._reals(key, answer)
            except Unreadable:
                self.in_doubt = True
        (wanted, key_form), (given, form) = members_of(key), members_of(answer)
        if len(wanted) != len(given):
            return False
        if len(wanted) == 1:
            return self._member(wanted[0], given[0])
        if "(" in (key_form, form) and "{" in (key_form, form):
            return False
        names, own = ([name_and_value(member)[0] for member in members] for members in (wanted, given))
        if all(own) and all(names):
            return paired(wanted, given, self._member)
        if all(map(self._member, wanted, given)):
            return True
        unknowns = any(len({re.sub(r"_.*", "", name) for name in each if name}) > 1 for each in (names, own))
        if "(" in (key_form, form) or not paired(wanted, given, self._member):
            return False
        is_set = self.any_order or key_form == "{" or re.search(r"\\pm| or ", f"{key} {answer}")
        if not unknowns and (is_set or all(own) or all(names)):
            return True
        raise Unreadable  # Only a judge can tell whether the order matters.

    def _with_same_parameter(self, key: str, answer: str) -> tuple[str, str]:
        """Without the range of a free parameter, and with the key's letter for it: `kπ, k ∈ Z` is `nπ`."""
        texts, free, domains = [], set(), set()
        for text in (key, answer):
            found = _RANGE.search(text)
            if found and re.search(r"\\in|[a-z]{3}", found[0]) and found[1] in letters_in(text[: found.start()]):
                text, free = text[: found.start()], free | {found[1]}
                domains.add(tuple(bool(re.search(sign, found[0])) for sign in ("integer|Z", r"positive|natural|N|\^")))
                if domains & {(True, True), (False, True)} and f"({found[1]})" not in text:
                    return key, answer  # A narrower range is a part of the answer.
            texts.append(text)
        if len(domains) > 1:
            return key, answer
        key, answer = texts
        own, other = (letters_in(name_and_value(one)[1]) - letters_in(two) for one, two in (texts, texts[::-1]))
        if len(own) == len(other) == 1:
            self.in_doubt, (new,), (old,) = True, own, other
            turns = own | other <= set("kmn") and re.search(rf"{new} ?\\pi|\\pi ?{new}", key)
            constant = re.search(rf"^[a-z]\((?!{new})[a-z]\) ?=|\+ ?C$", key)
            asked = set(re.findall(r"(?<![A-Za-z\\'])[A-Za-z](?![A-Za-z])", self.question))
            is_free = self.question and (turns or constant or free) and not ((own | other) - free) & asked
            if is_free and f"({new})" not in key:
                answer = renamed(answer, old, new)
        return key, answer

    def _member(self, key: str, answer: str) -> bool:
        (name, wanted), (own, given) = name_and_value(key), name_and_value(answer)
        left, equals, right = wanted.partition("=")
        if equals and "=" not in answer:
            self.in_doubt = True
            # The key restates what is asked, as `a + b = 7` does, or works it out.
            asked = left.replace(" ", "") in tidy(self.question).replace(" ", "") and "equation" not in self.question
            return bool(asked or not letters_in(left)) and self._value(right.rpartition("=")[2], answer)
        if name and own and name != own:
            variables = [re.fullmatch(r"(\w)\((\w)\)", each) for each in (name, own)]
            if variables[0] and variables[1] and variables[0][1] == variables[1][1]:
                return self._value(wanted, renamed(given, variables[1][2], variables[0][2]))
            return self._value(key, answer)
        if ("=" in wanted and "=" in answer) or ("=" in given and "=" in key):
            return self._value(key, answer)
        if "=" in given and not read_expression(given.partition("=")[0]).free_symbols:
            given = given.rpartition("=")[2]
        return self._value(wanted, given)

    def _value(self, key: str, answer: str) -> bool:
        key, answer = key.strip(), answer.strip()
        if re.sub("[ «»]", "", key) == re.sub("[ «»]", "", answer):
            return True
        if "≈" in key + answer:
            return any(self._value(one, answer.strip("≈").partition("≈")[0]) for one in key.strip("≈").split("≈"))
        chains = [rising(text) for text in (key, answer)]
        if len(chains[0]) == len(chains[1]) > 3:
            return all(map(self._value, *chains)) if chains[0][1::2] == chains[1][1::2] else False
        terms = [split_outside(text, ":") for text in (key, answer)]
        if len(terms[0]) == len(terms[1]) > 2:
            return all(map(self._value, *([f"({term})/({each[0]})" for term in each] for each in terms)))
        wanted, given = bracketed(key), bracketed(answer)
        if wanted and given and wanted[0] == given[0] and len(wanted[1]) == len(given[1]):
            if wanted[0] == "{}":
                return paired(wanted[1], given[1], self._value)
            return all(map(self._value, wanted[1], given[1]))
        return not (wanted or given) and self._expression(key, answer)

    def _expression(self, key: str, answer: str) -> bool:
        units = [_UNIT.fullmatch(text) for text in (key, answer)]
        names = [re.sub("[ «».]", "", unit[2]) for unit in units if unit]
        if len(set(names)) > 1 or (len(names) == 1 and any(unit and _NO_UNIT.search(unit[2]) for unit in units)):
            raise Unreadable
        key, answer = (unit[1] if unit else text for unit, text in zip(units, (key, answer), strict=True))
        if re.search(r"\d_", key + answer):
            raise Unreadable  # Math-Verify would drop the base of 101_2.
        bare = [text.rstrip("°% ") for text in (key, answer)]
        if self._equal(*bare):
            return True
        scaled = [re.sub(r"(.+)°$", r"(\1)\\pi/180", re.sub(r"(.+)%$", r"(\1)/100", text)) for text in (key, answer)]
        if key.endswith("%") and not answer.endswith("%"):
            scaled = [bare[0], rf"100\cdot({answer})"]
        return key[-1:] != answer[-1:] and scaled != bare and self._equal(*scaled)

    def _equal(self, key: str, answer: str) -> bool:
        wanted, given = read_expression(key), read_expression(answer)
        if not all(isinstance(value, sympy.Expr) and value.is_number for value in (wanted, given)):
            if isinstance(wanted, sympy.Eq) != isinstance(given, sympy.Eq):
                self.in_doubt = True
                return False
            if verify(wanted, given, float_rounding=12, timeout_seconds=None):
                return agree(wanted, given)
            return same_function(wanted, given, whole="integer" in self.question)
        if wanted == given or not (wanted.is_finite and given.is_finite):
            return wanted == given
        gap, size = abs((wanted - given).evalf(60)), abs(wanted.evalf(60))
        self.in_doubt |= "." in key + answer and bool(gap < size / 200)  # One of the two may be rounded.
        # A key such as 30.52 was rounded, and an exact value that rounds to it is right.
        rounded = re.fullmatch(r"-?\d*\.(\d{2,})", key.strip())
        if rounded and len(key.strip().lstrip("-0.").replace(".", "")) >= 3 and "." not in answer:
            return bool(gap < sympy.Rational(1, 2 * 10 ** len(rounded[1])) or gap <= self.tolerance)
        slack = 1e-12 if "." in key + answer else 1e-55
        return bool(gap <= max(self.tolerance * (1 + 1e-12), slack * size) or (not size and gap < 1e-100))

    def _reals(self, key: str, answer: str) -> bool:
        (name, wanted), (own, given) = real_set(key), real_set(answer)
        if name and own and name != own:
            return False

        def same(one: Any, other: Any) -> bool:
            if isinstance(one, sympy.Interval) and isinstance(other, sympy.Interval):
                ends = zip(one.args[:2], other.args[:2], strict=True)
                return one.args[2:] == other.args[2:] and all(a == b or sympy.simplify(a - b) == 0 for a, b in ends)
            return one == other

        return paired(*(each.args if isinstance(each, sympy.Union) else [each] for each in (wanted, given)), same)


def compare(key: str, answer: str, tolerance: float, any_order: bool, question: str) -> bool | None:
    try:
        comparison = Comparison(tolerance, any_order, question)
        if comparison.answers(key, answer):
            return True
        both = re.sub("«.*?»", "", f"{tidy(key)} {tidy(answer)}")
        return None if comparison.in_doubt or WORDS.search(both) or _OPEN_ENDED.search(both) else False
    except Exception:  # SymPy raises errors of many classes for what it cannot compare.
        return None
