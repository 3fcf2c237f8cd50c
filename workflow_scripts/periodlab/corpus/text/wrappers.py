"""Takes what a chat puts round a story out of texts that were made elsewhere.

A novelist may also write "this chapter begins with", so far less goes here than from the replies of our own models.
"""

import re

from periodlab.corpus.text.chatter import bare_lead_in, is_marker, is_offer, without_sign_off
from periodlab.corpus.text.document import HEADING
from periodlab.corpus.text.removal import Removed

# Wrappers are trusted on less evidence within so many paragraphs of either end.
EDGE = 3
LONGEST_WRAPPER = 600

_TAG = re.compile(r"<(/?)([A-Za-z][\w-]{0,30})(?: [\w-]+=[^<>\n]{0,100})?>")
_NOT_STORY = re.compile(
    r"think(?:ing)?|thoughts?|reasoning|scratchpad|plan(?:ning)?|outline|summary|notes?|words|word[_-]?count", re.I
)
_SPECIAL_TOKEN = re.compile(r"<\|\w{1,30}\|>")
# A quick first test: how lead-ins, offers and markers begin.
_LIKELY = re.compile(
    r"[\W_]{0,4}(?:here|below|sure|certainly|of course|absolutely|ok|alright|understood|great|continu|let|please|would"
    r"|do you|want|feel|i hope|i.d |i.ll|i will|i am (?:ha|gl|de)|i.m |if you|shall|should|\d|~|about|approx|total"
    r"|final|word|to be|end of|the (?:end|following))",
    re.IGNORECASE,
)


def without_tags(text: str, removed: Removed) -> str:
    """Drop paired tags such as `<story>`, and with their content those such as `<think>` and `<words>`."""
    if "<" not in text:
        return text
    text = removed.cut("chat", _SPECIAL_TOKEN, text)
    opened: dict[str, re.Match[str]] = {}
    # The start and end of each stretch that goes, and what stands in its place.
    cuts: list[tuple[int, int, str]] = []
    for tag in _TAG.finditer(text):
        name = tag[2].lower()
        if not tag[1]:
            opened[name] = tag
        elif (opening := opened.pop(name, None)) and _NOT_STORY.fullmatch(name):
            ends_paragraph = text.startswith("\n", tag.end()) and _follows_a_stop(text, opening.start())
            cuts.append((opening.start(), tag.end(), "\n" * ends_paragraph))
        elif opening:
            before, after = (
                (f"\n\n{HEADING}", "\n\n") if name == "title" else ("\n\n", "\n\n") if name == "p" else ("", "")
            )
            cuts += [(*opening.span(), before), (*tag.span(), after)]
    pieces, done = [], 0
    for start, end, replacement in sorted(cuts):
        if start >= done:
            removed.add("chat", _TAG.sub(" ", text[start:end]))
            pieces += [text[done:start], replacement]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _follows_a_stop(text: str, at: int) -> bool:
    return text[max(0, at - 5) : at].rstrip().endswith(tuple('.!?"”'))


def without_chat(paragraphs: list[str], removed: Removed) -> list[str]:
    """Drop lead-ins, offers and word counts: near either end, and anywhere once the text has shown itself a chat's."""
    edges = {*range(EDGE), *range(len(paragraphs) - EDGE, len(paragraphs))}
    found: dict[int, str] = {}
    is_chat = False
    for index, paragraph in enumerate(paragraphs):
        if paragraph[0] in "\"“‘'" or not (index in edges or _LIKELY.match(paragraph)):
            continue
        line = " ".join(paragraph.split())
        bare = line.strip("*_ ")
        lead_in, assents = bare_lead_in(bare[:LONGEST_WRAPPER], first=index == 0)
        if lead_in:
            found[index] = bare[len(lead_in) :].strip()
            is_chat |= assents or index == 0
        elif len(line) < LONGEST_WRAPPER and (is_marker(bare) or is_offer(bare)):
            found[index] = ""
            is_chat |= index in edges and not is_marker(bare)
        elif index == len(paragraphs) - 1 and (story := without_sign_off(line[-LONGEST_WRAPPER:])):
            tail = line[-LONGEST_WRAPPER:].partition(story)[2].strip()
            if tail and (is_offer(tail) or is_marker(tail)):
                found[index] = line.removesuffix(tail).rstrip()
    kept = []
    for index, paragraph in enumerate(paragraphs):
        if index in found and (is_chat or index in edges):
            removed.add("chat", " ".join(paragraph.split()).replace(found[index], "", 1))
            paragraph = found[index]
        if paragraph:
            kept.append(paragraph)
    return kept
