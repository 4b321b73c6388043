"""The turns of phrase that decide whether a sentence commits to an answer."""

import re


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


# Words that may stand between a marker and its value.
FILLER = _cue(
    r"(?:[\s:=≈~\"'(\[{>#→,—–•]|-(?= )|(?:is|be|it's|it is|that|therefore|thus|then|so|hence|clearly|definitely|simply"
    r"|indeed|obviously|certainly|actually|really|still|just|only|exactly|precisely|probably|most likely|likely|about"
    r"|around|roughly|approximately|approx\.?|equal to|again|now|I think|I believe|I'd say|of course"
    r"|in fact)(?![\w-]))*"
)
NEGATION_BEFORE = _cue(
    r"(?:\b(?<!no )(?<!without )(?<!without a )(?:not|never|neither|nor|cannot|other than"
    r"|anything but|except|unlike|no longer"
    r"|doubt|hardly|far from|nowhere near"
    r"|rul(?:es?|ed|ing) out|eliminat\w+|exclud\w+|reject\w*|discard\w*|avoid)|rather than|instead of"
    r"|n't|≠|!=|\\neq?|不是)"
    r"(?:[ (\[\"'⟦]|\b(?:be|equal|to|the|an?|option|choice|answer|quite|think|believe|say|that's|that|it's|it|is"
    r"|case|this|statement|claim|possibly|pick|choose|select|get|have|at all|even|(?!only)\w+ly)\b)*$"
)
# Unlike a negation, these put the whole rest of their clause at a distance.
DOUBT_BEFORE = _cue(
    r"\b(?:unlikely|(?<!no )(?<!a )(?<!without )doubt|(?:wrong|incorrect) (?:answer|to)|mistake to"
    r"|if (?:it|the \w+) were"
    r"|(?:some|many|people|others|you might|one might)(?: \w+){0,2} (?:say|think|pick|choose|guess|believe|expect"
    r"|assume))\b(?:(?!\b(?:but|so|and)\b)[^,;:])*$"
)
WRONG_AFTER = _cue(
    r"[ )\]\"'⟧]*(?:\w+ )?(?:(?:is|are|was|were|would be|can be|seems?|looks?|must be) "
    r"(?:\w+ly |also |both |all |just )?"
    r"(?:wrong|incorrect|tempting|unlikely|doubtful|impossible|out\b|ruled out|eliminated|too \w+"
    r"|a (?:\w+ )?(?:distractor|misconception|trap|mistake|slip)|a (?:poor|bad) "
    r"|not (?:right|correct|it\b|the (?:\w+ )?answer))|(?:isn't|can't be|cannot be) (?:right|correct|it\b|the answer))"
    r"|[ )\]]*(?:does(?:n't| not) (?:work|fit)|[:(–—-] ?(?:wrong|incorrect|no\W*$)|\? no\b|[✗✘❌])"
)
ALTERNATIVE_BEFORE = _cue(
    r"(?:\b(?:or(?! rather)|maybe|perhaps|possibly|alternatively|otherwise|and another|if not|but also|versus|vs"
    r"|или|oder|ou|(?:could|might|may) (?:\w+ ){0,3}be)\b\W+(?:\w+\W+){0,3}|(?:或者?|还是|または)\W*)$"
)
ALTERNATIVE_AFTER = _cue(
    r"\W*(?:\w+ )?(?:(?:is|seems|looks) (?:also|equally|just as|possible|plausible)"
    r"|(?:could|might|may|would) (?:also|be (?:right|correct|too)|work)|(?:also )?works too|also (?:works|fits))"
)
SECOND_GUESS = _cue(
    r"\W*(?:or\b|alternatively|(?:but |though |although )?(?:then again|maybe|perhaps|possibly"
    r"|(?:it|that|(?:the )?answer) (?:could|might|may) (?:\w+ ){0,3}be)\b)"
)
GIVING_UP = _cue(
    r"(?:\bcan ?not|\bcan't|\bcouldn't|\bunable to|\bimpossible to|\bnot possible to|\bno way to|\bhard to"
    r"|\b(?:nobody|no one) can) (?:really |possibly )?(?:be )?"
    r"(?:tell|say|decide|choose|determine|know|solve|answer|settle|work (?:it )?out|calculate|compute|figure|pick|help"
    r"|assist|confirm|verify|discuss|provide|do that|give (?:an?|you))"
    r"|\bI (?:do not|don't) know|\bno idea\b|\bbeats me\b|\bI give up\b|\b(?:not enough|insufficient) (?:info|data)"
    r"|n't enough info|\b(?:it|that|answer) depends\b(?! on (?:the fact|how you round))|\bequally (?:likely|plausible)"
    r"|\b(?:not sure|unsure|unclear|uncertain) (?:whether|if|which|what)\b|(?:'m|\bam) torn\b|\btorn between"
    r"|\bcould go either way"
    r"|\bneed more (?:info|context|detail)|\b(?:is|are) (?:missing|not given|unknown)\W*$|\btoss-up"
    r"|\bis ambiguous|\bI(?:'d| would)? need [^.]{1,60} to (?:answer|solve|say|tell)\b"
)
# Faults found with the question, which decline it unless the reply goes on to a conclusion.
COMPLAINT = _cue(
    r"\b(?:question|problem|passage|text|it|you)(?: as \w+)? (?:(?:is|seems|appears)(?: to be)? (?:incomplete|missing"
    r"|unanswerable|unclear|ill-posed|flawed|cut off)|(?:(?:does|do|did|has|have)(?: not|n't)|never) (?:say|said|tell"
    r"|told|give|state|specif|provide|mention))|(?:\bnot|n't|never) (?:given|stated|specified|provided)\b"
    r"|\bplease (?:provide|clarify|specify)|\bno (?:\w+ )?(?:answer|solution)|\bimpossible to\b"
)
# The rest of a sentence after one of these explains the answer and is no part of it.
EXPLANATION = _cue(
    r"\b(?:because|since|given that|due to|assuming|although|(?:even )?though|even if|whereas|provided that"
    r"|as (?:it|the|there|we|they))\b"
    r"|[,;(] ?(?:as|which|where|while|with|but|for|after|if|when|i\.e\.|e\.g\.)(?!\w)|;|因为"
)
CONCLUSION = _cue(
    r"\b(?:(?<!think )so(?! far| that| many| much)|therefore|thus|hence|in conclusion|overall|in short|which means"
    r"|(?:that|which|this) leaves"
    r"|leaving(?= us| only)|in the end|ultimately)\b|所以|因此|∴"
)
ASIDE = _cue(
    r"\W*(?:(?:(?:quick|sanity|double|to|let me|let's|let us|we can|you can|as a)[ -]){0,2}(?:check|verif|confirm)"
    r"|note\b|n\.b\.|p\.s\.|proof\b|(?:this|that)(?: is|'s) because|because\b|for (?:reference|comparison|example)"
    r"|by the way|source\b|see\b|if you(?:'d| need| want| have any| meant?| would))|\(.*\)\W*$"
)
COURTESY = _cue(
    r"\W*(?:(?:I )?hope\b|let me know|feel free|thank|good luck|happy to|glad\b|is there anything|would you like"
    r"|(?:great|good|nice) question|(?:let me|let's) (?:think|see|work|solve)[a-z -]*\W*$"
    r"|(?:sure|ok|okay|certainly|of course|hmm+|well|done|easy|alright)\W*$)|\W*$"
)
_WRONG = (
    r"(?:that|this|it)(?:(?:'s| is| was)(?: \w+ly)? (?:wrong|incorrect|not (?:right|correct|it)"
    r"|an? (?:slip|mistake|error))"
    r"| (?:can't be|cannot be|isn't|doesn't (?:seem|look)) (?:right|correct))"
)
# Without "wait" or the like, "that is wrong" may be said of another option.
REJECTION = _cue(rf"(?:(?:but|no|however),? )?{_WRONG}\b")
RETRACTION = _cue(
    rf"\b(?:(?:wait|hmm+|actually|oh|sorry|hold on)\W{{1,3}}(?:no\W{{1,3}})?{_WRONG}|scratch that|ignore that"
    r"|I take (?:that|it) back|I (?:made an? (?:\w+ )?(?:mistake|error)|was wrong|mis(?:read|counted|calculated)"
    r"|retract"
    r"|withdraw|need to (?:redo|start (?:again|over)))|my (?:mistake|bad)|correction(?=:)|oops"
    r"|(?:wait|actually|hold on|hang on|second thoughts?)\W{1,3}no(?= ?[^\w ]|$)|no\W{1,3}wait)\b"
)
RECONSIDERING = _cue(
    r"(?:^|[\n.!?,;:(—–-] ?|\b(?:but|hmm|oh|no) )(?:wait|actually|hmm+(?=,? (?:but|no)\b)|sorry(?! for)|hold on"
    r"|hang on|(?:edit|update)(?=:)"
    r"|on (?:second thoughts?|reflection|rereading|closer \w+)|I meant?|make (?:that|it)|or rather|rechecking"
    r"|recounting|(?:I|that|this) (?:forg[eo]t|miss|overlook|ignor|neglect|le(?:ft|aves) out)\w*"
    r"|well(?=, (?:no|yes)\W*$)|no(?=, (?:it's |it is )?(?:[\d(]|\w+\W*$))"
    r"|(?:let me|let's) (?:re-?(?:do|count|calculate|consider|think|compute)|correct|fix))\b"
)
# How a second thought puts a new answer in place of the first.
REPLACEMENT = _cue(
    r"=|: \S+$|\b(?:(?:it|that)(?:'s| is| was)|be|so|gets?|gives?|makes?|leaves?|total|instead|there are|answer)\b"
)
CONFIRMATION = _cue(
    r"(?<!not )\b(?:checks out|confirm\w*|as (?:required|expected)|(?:matches|holds|stands|works|fine)\W*$"
    r"|(?:that's|is|was|yes,) (?:indeed )?(?:right|correct)\W*$)|[✓✔✅]"
)
_TAG_ANSWER = _cue(r"(?:yes|no),? (?:it|s?he|they|we|you|I|there|that) \w+(?: not)?$")
_DANGLING = _cue(
    r"(?:\b(?:the|(?-i:an?)|is|are|was|be|to|of|and|or|but|so|that|which|means|that it"
    r"|(?:and|so|which|because|since) (?:it|they|he|she)|we|then|by|with|from|if|because|equals"
    r"|gives|get|plus|minus|(?<!\d )times|whether|have|has|had|were|did|been|need|must|should|would|will|next"
    r"|in|into|on|at|for|as|than|about|between|when|while|since|although|though|whereas|unless|until"
    r"|after|before|however|therefore|thus|hence|its|their|his|our|could|might|can|does(?: not)?|(?<=\d )x)"
    r"|\b(?:we|I) (?:must|should|will|then|now|need to|have to) \w+|[,:=+×*/(-])\s*$"
)
UNFINISHED = _cue(
    r"\W*(?:(?:next|now|then|finally|after that),? (?:(?:we|I|you)(?:'ll| will| still)? (?:need|have to|must|should)"
    r"|(?:we|I)(?:'ll| will)|let)|(?:starting|beginning) with\b[^,]*$"
    r"|let(?: me|'s) (?:consider|compute|calculate|find|look|\w+ \w+ first)|(?:we|I) still (?:need|have to))"
)
# After one of these, a lone capital with a full stop was an option's letter and not an initial.
_OPENERS = (
    "It|Its|The|This|That|These|Those|There|They|He|She|We|My|So|But|Or|And|However|Therefore|Thus|Hence|Then|Now|If|In"
    "|On|Of|As|Between|Among|Both|Only|Neither|No|Not|Since|Because|While|Although|Though|Why|Let|Options?|Choice|Wait"
    "|Actually|Sorry|Hmm|Oops|Maybe|Perhaps"
)
_BREAK = re.compile(
    r"\s*\n\s*|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Dr|St|Mt|Ms|Jr|Rs|vs"
    r"|sq)\.)(?<!Mrs\.)(?<!pprox\.)(?<!\b[ie]\.[eg]\.) +"
    rf"|(?<=\b[A-Z]\.)(?<!^[A-Z]\.) (?=(?:{_OPENERS})\b)"
    r"|(?<=\b[A-Z]\.) (?=[A-Z] (?:is|was|would|does|fails|looks|seems)\b)",
    re.MULTILINE,
)


def sentences(text: str) -> list[str]:
    """`text` in sentences and lines; an initial or an abbreviation ends neither."""
    return [part for part in _BREAK.split(text.strip()) if part]


def sentences_after(rest: str) -> list[str]:
    """The sentences of what follows a marker. There, "A." may end one, as it cannot at the start of a line."""
    said = sentences("> " + rest.lstrip(" :\n"))
    return [said[0][2:], *said[1:]] if said[0][2:] else said[1:]


def dangles(sentence: str) -> bool:
    """Whether `sentence` stops at a word that needs another. "Yes, it can" is whole."""
    return bool(_DANGLING.search(sentence[-20:])) and not _TAG_ANSWER.match(sentence)


def main_clause(sentence: str) -> str:
    """`sentence` up to the point where it starts to explain itself."""
    found = EXPLANATION.search(sentence, 1)
    return sentence[: found.start()] if found else sentence


def after_filler(text: str) -> int:
    """Where the words that merely lead up to a value end."""
    found = FILLER.match(text)
    return found.end() if found else 0
