"""Recognises the assistant's own voice: lead-ins, offers, notes on the story, and markers such as a word count.

Most of it is known by an assistant's turn of phrase together with a word for the piece of writing. Either alone is
common in fiction.
"""

import re


def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("'", "['’]"), re.IGNORECASE)


OPENING_QUOTES = "\"“'‘«"
MAX_CHATTER_WORDS = 100

_PIECE = r"(?:chapter|story|novel|passage|section|scene|part|draft|continuation|version|excerpt|text|outline|summary)s?"
_NOTE_NAMES = (
    r"(?:(?:chapter|story|plot|brief|short|updated)(?: \d+)? )*(?:summary|synopsis|outline|recap)(?: of [\w ]{1,30})?"
    r"|(?:chapter|story) (?:plan|notes?|state)|(?:the )?(?:story|text) so far(?: ends)?|author's notes?"
    r"|(?:key|main) (?:themes|characters|events|elements)(?: (?:of|in) [\w ()]{1,30})?|tone (?:&|and) \w+"
    r"|notes? (?:on|for) (?:the|this) (?:chapter|story|reader)"
)
NOTES_FOLLOW = pattern(rf"(?:{_NOTE_NAMES}|characters|themes):?$")
_NOTE = pattern(
    rf"(?:{_NOTE_NAMES}|title|premise|setting|genre|characters|themes?|next chapter|(?:\w+ )?word count)[*_]*:"
)
_MARK = (
    r"(?:to be continued|(?:the )?end of (?:the )?(?:chapter|part|novel|story|book)(?: [\w-]+)?"
    r"(?:,? (?:of )?(?:chapter|part) [\w-]+)?|continued in (?:the next )?(?:chapter|part)(?: [\w-]+)?"
    r"|(?:total |final |approx\w*\.? )?word ?count\b[^.!?]{0,60}|(?:about |approx\w*\.? |~)?\d[\d,]* words)"
)
_MARKER = pattern(rf"\W*(?:{_MARK}(?: in [\w ]{{1,30}})?|(?:the )?end|finis?|continued)\W*$")
_BARE_MARKER = pattern(rf"\W*{_MARK}\W*$")
_LAST_MARKER = pattern(rf"(?<=[.!?…\"”’])\s+(?:[*_(\[]*{_MARK}|[*_(\[]*(?-i:The End|THE END))[*_)\].…!]*$")
_LAST_LINE = pattern(r"^[*_]*(?:final|opening) line[*_]*:[*_]*")
_ASSENT = r"(?:sure|certainly|of course|absolutely|okay|ok|alright|understood|great)(?: thing)?[,.!]+"
_LEAD_IN = pattern(
    rf"(?:{_ASSENT} )?(?:(?:here's|here is|here are|below is|the following is) (?:[^ .!?:]+ ){{0,5}}?\W*{_PIECE}\b"
    rf"(?! of (?!the (?:novel|story|book|first|next|last)|your|chapter|\d))"
    rf"|(?:I'd|I would|I'll|I am|I'm)(?: be)? (?:happy|glad|delighted) to (?:write|continue|help)\b[^.!:]*?\b{_PIECE}\b"
    rf"|(?:let's|let me|I'll|I will) (?:now )?(?:continue|write|begin|start|dive into) (?:with )?"
    rf"(?:the|this|your|our)? ?(?:next |first |final )?(?:chapter|novel|story(?= from| where|[:.!]))"
    rf"|continuing (?:the story|from where|(?:with )?chapter))[^.!:]*(?:[.!:]+\s*|$)"
    rf"|{_ASSENT}(?: here (?:you go|it is)[.!:]*)?$"
)
# Without one of these, "Here is the story as I heard it." is a narrator's.
_UNMISTAKABLE = pattern(rf"^{_ASSENT}|\b(?:chapter|novel|continu\w+|draft|revised|your|words|happy to)\b|:\s*$")
_ASSENTS = pattern(_ASSENT)
_NAMES_THE_TASK = pattern(r"\b(?:chapter|continu\w+|draft|revised|your|words|happy to)\b")
_QUESTION = (
    r"(?:(?:please )?let me know (?:if|what|how|whether|when) (?:you|this|there|I)"
    r"|would you like me to|(?:do you )?want me to|feel free to|I hope (?:you (?:enjoy|like)|this|that)"
    r"|if you(?:'d| would)? (?:like|want),? (?:me to|I can)"
    r"|(?:shall|should) I (?:continue|proceed|go on|move on))"
)
_ASKS_THE_USER = pattern(rf"[*_(\[]*{_QUESTION}")
_OFFER = pattern(
    rf"\W*(?:{_QUESTION}|(?:please )?note(?: that|:)|I(?:'ve| have) (?:kept|written|tried|aimed|used|maintained))"
)
_ABOUT_THE_WORK = pattern(
    r"\b(?:chapters?|(?:the|this|your) novel|continuation|draft|rewrite|revis(?:e|ions?)|word count|\d+[ -]words?"
    r"|your (?:request|story|needs)"
    r"|(?:the|this) (?:story|scene|passage|narrative|tone|style|plot)|adjustments?|expand|feedback"
    r"|(?:me to|I|to) (?:continue|proceed)|any (?:changes|edits)|this helps|(?:further|more) (?:help|assistance)"
    r"|like more|anything else)\b"
)
_COMMENTARY = pattern(
    r"\W*(?:in (?:this|the (?:next|first|previous|last|final)) (?:chapter|part|section|installment), (?!I\b|we shall)"
    r"|(?:(?:this|the) (?:\w+ )?(?:chapter|novel|story|passage|scene|section|continuation|narrative)|chapter \w+) "
    r"(?:also |will )?(?:introduces?|explores?|sets? (?:up|the)|establishes|focus(?:es)? on|follows|delves?"
    r"|highlights?|revolves|cent(?:er|re)s|takes place|is set in)\b"
    r"|(?:this|the) (?:novel|scene|passage) (?:ends|concludes|begins|opens|continues) with\b"
    r"|in this (?:passage|scene|story|novel|excerpt), (?:the (?:narrator|author|reader|protagonist)|we see)\b"
    r"|as the (?:story|novel|narrative|plot|scene) (?:unfolds|progresses|continues)\b"
    r"|(?:chapter|part) \d+ (?:of [\"“]|of the novel|(?:opens|begins|starts|ends|continues|picks up)\b)"
    r"|this is the \w+ (?:chapter|section|part) of the (?:novel|chapter)|as the reader enters"
    r"|this (?:passage|chapter|text|excerpt) is (?:written|set|in plain)|the narrative (?:builds|unfolds|shifts)"
    r"|the story (?:ends|concludes|unfolds|opens|begins)\b[^.]*\b(?:the reader|themes?|exploration|protagonist)\b"
    r"|(?:this|the) chapter (?:ended with|(?!was|has|is)\w+s)\b)"
)
_ASIDE = re.compile(r"[*_]*[(\[].*[)\]][*_.]*")


def is_chatter(bare: str) -> bool:
    """Whether a paragraph, less its emphasis marks, is wholly the assistant's."""
    if bare[0] in OPENING_QUOTES:
        return False
    if _MARKER.match(bare) or _NOTE.match(bare.lstrip("([-• ")) or _COMMENTARY.match(bare):
        return True
    aside = _ASIDE.fullmatch(bare) or (_OFFER.match(bare) and len(bare.split()) <= MAX_CHATTER_WORDS)
    return bool(aside and _ABOUT_THE_WORK.search(bare))


def without_lead_in(line: str, first: bool) -> str:
    """A short paragraph that opens with a lead-in goes whole, unless the story starts after its colon."""
    lead_in = _LEAD_IN.match(line)
    if not lead_in or not _UNMISTAKABLE.search(lead_in[0]) or not (first or line.endswith(":")):
        return line
    introduces = lead_in[0].rstrip().endswith(":") and not re.search(r"[*\d]", lead_in[0][-4:]) and line[-1] != ":"
    return line[lead_in.end() :] if introduces or len(line.split()) > MAX_CHATTER_WORDS // 2 else ""


def without_sign_off(line: str) -> str:
    if not re.search('["“”]', line):
        for sentence in re.finditer(r"(?<=[.!?] )[A-Z(]", line):
            rest = line[sentence.start() :]
            if _OFFER.match(rest) and is_chatter(rest):
                line = line[: sentence.start()].rstrip()
                break
    return _LAST_MARKER.sub("", _LAST_LINE.sub("", line)).strip()


def bare_lead_in(line: str, first: bool) -> tuple[str, bool]:
    """The lead-in that opens a line, if no narrator would write it there, and whether it says yes to a request."""
    lead_in = _LEAD_IN.match(line)
    if not lead_in:
        return "", False
    assents = bool(_ASSENTS.match(lead_in[0]))
    if _ASSENTS.fullmatch(lead_in[0]):
        return (lead_in[0], True) if first and "!" in lead_in[0] else ("", False)
    if not (assents or (_UNMISTAKABLE.search(lead_in[0]) and (first or _NAMES_THE_TASK.search(lead_in[0])))):
        return "", False
    rest = line[lead_in.end() :]
    goes_on = len(rest.split()) < MAX_CHATTER_WORDS // 2 and (rest.endswith(":") or is_offer(rest))
    return line if goes_on else lead_in[0], assents


def is_offer(bare: str) -> bool:
    """Whether a paragraph asks the user what to do next with the story."""
    return bool(_ASKS_THE_USER.match(bare) and _ABOUT_THE_WORK.search(bare)) and not re.search('["“”]$', bare)


def is_marker(bare: str) -> bool:
    """Whether a paragraph is only a word count, or says that a chapter ends or is to be continued."""
    return bool(_BARE_MARKER.match(bare))
