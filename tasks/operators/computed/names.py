"""New first names for the made-up people of a story."""

import re
from random import Random

from rapidfuzz.distance import DamerauLevenshtein

from ....schemas.items import Item
from ....schemas.kinds import kind_of
from .layout import sentences


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# In each pair: the names that are recognised, and the names that replace them.
GROUPS = (
    (
        _names("""
        Aaron Adam Adrian Ahmed Alan Albert Alfred Allan Allen Andrew Andy Anthony Arnold Arthur Barry Ben Benjamin
        Benny Bernard Billy Bob Bobby Brad Brandon Brendan Brett Brian Bruce Bryan Caleb Carl Carlos Cedric Charles
        Christopher Cody Colin Connor Craig Dan Daniel Danny Darren Dave David Dennis Derek Donald Doug Dylan Ed Eddie
        Edward Eli Elijah Eric Ethan Evan Felix Fred Gary George Gerald Gordon Greg Gregory Hank Harold Harry Henry
        Howard Ian Isaac Ivan Jack Jacob Jake James Jared Jason Jeff Jeremy Jerome Jerry Jim Jimmy Joe Joel Joey John
        Johnny Jon Jonathan Jorge Jose Joseph Josh Joshua Juan Julian Justin Keith Ken Kenny Kevin Kyle Larry Leo Lewis
        Liam Louis Lucas Luis Luke Marco Marcus Mario Mark Martin Marvin Matt Matthew Michael Miguel Mike Nate Nathan
        Neil Nicholas Nick Noah Oliver Oscar Owen Paco Patrick Paul Pedro Pete Peter Phil Philip Ralph Randy Raymond
        Richard Rick Ricky Robert Roger Ron Ronald Roy Russell Ryan Samuel Scott Sean Seth Shawn Simon Stan Stanley
        Stephen Steve Steven Ted Theo Thomas Tim Timmy Timothy Toby Todd Tom Tommy Tony Travis Trevor Tyler Vincent
        Walter Wayne William Zach Zachary Zack
        """),
        _names("""
        Anders Arjun Bruno Dmitri Emeka Farid Goran Hamid Hiroshi Idris Javier Kenji Kofi Lorenzo Malik Mateo Nikhil
        Omar Pavel Rafael Rohan Stefan Tariq Tobias Vikram Yusuf
        """),
    ),
    (
        _names("""
        Abby Abigail Adele Alice Alicia Alisa Allison Alyssa Amanda Amelia Amy Andrea Angela Anita Ann Anna Anne Annie
        Ashley Ava Barbara Becky Bella Beth Betty Bianca Brenda Bridget Brittany Camille Carla Carly Carmen Carol
        Caroline Carolyn Carrie Catherine Cathy Cecilia Chloe Christina Christine Cindy Claire Clara Colleen Connie
        Cynthia Debby Debbie Deborah Debra Denise Diana Diane Donna Dora Doris Dorothy Elena Eliza Elizabeth Ella Ellen
        Ellie Elsa Emily Emma Erica Erin Eva Evelyn Faye Fiona Gina Gloria Greta Gretchen Gwen Haley Hannah Heidi Helen
        Irene Isabel Isabella Jackie Jan Jane Janet Janice Jen Jenna Jennifer Jenny Jessica Jill Joan Joanna Joanne
        Josie Judy Julia Julie Kaitlyn Kara Karen Kate Katherine Kathy Katie Katy Kayla Kimberly Kylie Laura Lauren
        Leah Leila Linda Lisa Liz Lori Lucy Lydia Maggie Mandy Marcy Margaret Maria Marie Marissa Martha Mary Maya Megan
        Melanie Melissa Meredith Mia Michelle Molly Monica Nancy Naomi Natalie Nicole Nina Nora Olivia Paige Pam
        Patricia Paula Polly Rachel Rebecca Rita Rosie Ruth Sally Samantha Sandra Sara Sarah Sharon Sheila Shirley
        Sophia Sophie Stacy Stella Stephanie Susan Susie Suzanne Suzy Sylvia Tanya Tara Teresa Tiffany Tina Valerie
        Vanessa Vicki Wanda Wendy Zoe
        """),
        _names("""
        Amara Anjali Beatriz Camila Dalia Esther Farah Fatima Giulia Helga Ingrid Imani Keiko Leticia Lucia Marisol
        Miriam Nadia Noemi Olga Priya Renata Svetlana Tamara Yasmin Zainab
        """),
    ),
    (
        _names("Alex Cameron Casey Charlie Chris Dana Jamie Jesse Jessie Kelly Kim Lee Riley Sam Sammy Terry Tracy"),
        _names("Avery Emery Finley Kai Kiran Noor Quinn Remy Rowan Sasha Skyler"),
    ),
)

# On their own these usually mean a figure of scripture, history or fiction, so they change only in arithmetic.
FAMOUS = frozenset(
    _names("""
    Aaron Adam Alice Arthur Catherine Charles Daniel David Diana Dorothy Edward Elijah Elizabeth Elsa Emma Harry Helen
    Henry Isaac Jacob Joseph Joshua Louis Luke Mario Mark Mary Matthew Noah Oscar Paul Peter Ruth Samuel William
    """)
)


_REPLACEMENTS = {name: new for known, new in GROUPS for name in known}
_CALENDAR = re.compile(r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|I|TV")
_NAME_MATTERS = re.compile(
    r"\b(?:names?|spell\w*|alphabet\w*|initials?|rhym\w+|vowels?|consonants?|syllables?|anagram|letters? (?:in|of)"
    r"|(?:first|last|many) letters?)\b",
    re.IGNORECASE,
)
_KNOWN_STORY = re.compile(
    r"\b(?:bibl\w+|gospel|apostle|disciple|prophet|saint|king|queen|prince\w*|emperor|throne|president|novel|poem|myth\w*"
    r"|character|cartoon|sitcom|series|episode|rhyme|tale|famous\w*|hurricane|according|century|born|wrote|reign\w*)\b",
    re.IGNORECASE,
)


def new_names(item: Item, rng: Random) -> Item | None:
    """Rename people known by a common first name alone, keeping each name's gender so that pronouns still fit."""
    story = f"{item.context or ''}\n{item.question}"
    if kind_of(item).tests_conduct or _NAME_MATTERS.search(story):
        return None
    texts = [story, *(item.choices or ()), *(item.aliases or ()), item.answer, item.solution or "", item.rubric or ""]
    everything = "\n".join(texts)
    names = [word for word in dict.fromkeys(re.findall(r"\w+", story)) if word in _REPLACEMENTS]
    if not names or not (_is_arithmetic(item, story) or _is_made_up(item, story, names)):
        return None
    renamed: dict[str, str] = {}
    for name in names:
        free = [new for new in _REPLACEMENTS[name] if new not in everything and new not in renamed.values()]
        if free and _stands_alone(name, story, everything):
            renamed[name] = rng.choice(free)
    if not renamed:
        return None
    # "James' hat" needs an s once the name no longer ends in one.
    pattern = re.compile(rf"\b({'|'.join(renamed)})\b((?<=s)['’](?= ))?")

    def rename(text: str) -> str:
        return pattern.sub(lambda match: renamed[match[1]] + (f"{match[2]}s" if match[2] else ""), text)

    fields = item.model_dump(include={"question", "context", "answer", "solution", "rubric", "choices", "aliases"})
    return item.model_copy(
        update={
            field: rename(value) if isinstance(value, str) else [rename(text) for text in value]
            for field, value in fields.items()
            if value
        }
    )


def _is_arithmetic(item: Item, story: str) -> bool:
    """Whether the answer is worked out from quantities that the story gives."""
    if kind_of(item).is_number and re.search(r"\d\s*[-+*/x×]\s*[$(\d.]", item.solution or ""):
        return True
    figures = (kind_of(item).is_number or bool(item.choices)) and bool(re.search(r"\d", item.answer_text))
    return figures and len(re.findall(r"\b\d{1,3}\b", story)) >= 2 and not _KNOWN_STORY.search(story)


def _is_made_up(item: Item, story: str, names: list[str]) -> bool:
    """Whether the item first tells of its people and then asks, with no other proper noun to tie them to the world."""
    opening = sentences(story)[0]
    tells = re.match(rf"(?:(?:When|After|While|If|Since|Because) )?(?:{'|'.join(names)})\b", opening)
    asks_later = opening != story.strip() or "," in opening
    proper = re.findall(r"(?<=[\w,;] )[A-Z]\w*", "\n".join([story, *(item.choices or ())]))
    options = item.choices or [item.answer] * (not kind_of(item).closed)
    proper += [option for option in options if option.istitle()]
    return bool(
        tells
        and asks_later
        and not FAMOUS.intersection(names)
        and not _KNOWN_STORY.search(story)
        and all(word in names or _CALENDAR.fullmatch(word) for word in proper)
    )


def _stands_alone(name: str, story: str, everything: str) -> bool:
    """False for part of a longer name ("St. John", "John Lennon") and for one that is also spelt another way."""
    title = r"(?:\b(?:the|an?|St\.?|Saint|San|Lake|Mount|Fort|Port|King|Queen|Pope)|[\w,] [A-Z]\w+) "
    if re.search(rf"{title}{name}\b|\b{name}(?:['’]s)?[ -](?:[A-Z]|of [A-Z]|the [A-Z]|\d+:\d)", story):
        return False
    return not any(
        word != name and _same_person(word, name) for word in re.findall(r"[^\W\d_]+", everything) if len(word) > 2
    )


def _same_person(word: str, name: str) -> bool:
    if word.lower() == name.lower():
        return True
    shortened = word.startswith(name) or name.startswith(word)
    return word.istitle() and word[0] == name[0] and (shortened or DamerauLevenshtein.distance(word, name) == 1)
