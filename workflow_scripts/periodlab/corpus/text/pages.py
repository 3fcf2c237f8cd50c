"""Takes page numbers and running heads out of printed text, and joins the sentences that they cut.

A line goes only on evidence that it belongs to the page: it interrupts a sentence, or it recurs at the page's edge.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from periodlab.corpus.text.document import HEADING
from periodlab.corpus.text.headings import QUOTATION_MARKS, is_label, is_title_case
from periodlab.corpus.text.paragraphs import ENDS_SENTENCE
from periodlab.corpus.text.removal import Removed
from periodlab.corpus.text.sentences import ABBREVIATIONS

PAGE_BREAK = "\f"
LONGEST_HEAD = 80
# In letters. A shorter line that recurs with a number may be a heading, as `Day 2` is.
SHORTEST_SURE_HEAD = 9
# Page breaks fall in mid-sentence more often than not; headings never do.
MIN_SHARE_CUTTING = 0.2
# From so many page breaks on, a text is taken for a scan, whose heads may be misspelt.
MIN_PAGES = 5

_TITLES = tuple(f" {word}." for word in ABBREVIATIONS)
_ROMAN = r"(?-i:(?=[ivxl]{2}|[vx])l?x{0,3}(?:i[vx]|v?i{0,3}))"
PAGE_NUMBER = re.compile(
    rf"[-–—\[({{<|*_\s]*(?:(?:page|pg|p)\.?\s*)?(?:\d{{1,4}}|{_ROMAN})(?:\s*(?:of|/)\s*\d{{1,4}})?[-–—\])}}>|*_\s]*"
    r"|digiti[sz]ed\s+by(?:\s+\S+){0,2}",
    re.IGNORECASE,
)
_MID_SENTENCE = re.compile(r"^[a-z]+\W? |, [a-z]+$|,$")
_BARE_NUMBER = re.compile(r"[(*_]*\w+\W?[)*_]*")
_EDGE_NUMBER = re.compile(r"^[\[(]?\d{1,4}[\])]?\s+(?:[|/·•–—-]\s+)?|\s+(?:[|/·•–—-]\s+)?[\[(]?\d{1,4}[\])]?$")
# A quick first test: a digit at either end, or no long word in lower case.
_MAY_BE_MARK = re.compile(r"[\[(]?\d|(?![a-z]+\s+[a-z])(?!.*?\s[a-z]{5})|.*+(?:(?<=\d)|(?<=\d[\])]))")
_CAPITALS = r"[A-Z][A-Z'’.,-]+(?: {1,3}(?:[A-Z]{1,2} {1,3})?[A-Z][A-Z'’.,-]+){0,9}"
_RUN_IN_HEAD = re.compile(rf"(?<!\S)(?:(\d{{1,4}}) +({_CAPITALS})|({_CAPITALS}) +(\d{{1,4}}))(?!\S) *")
_NUMBER_BY_CAPITALS = re.compile(r"[0-9](?: +[A-Z]{2}|(?<=[A-Z]{2} \d)|(?<=[A-Z]\. \d)|(?<=  \d))")


@dataclass
class _Line:
    """A line that may belong to the page and not to the text."""

    text: str
    # Its letters, by which it is known again; none for a page number.
    key: str
    numbered: bool
    titled: bool
    # It is in capitals, or has a blank line above it.
    stands_out: bool
    # The sentence above it is unfinished, and the one below starts in lower case.
    interrupts: bool = False
    # It interrupts, or the full line above it ends without a stop.
    cuts: bool = False


def without_pages(text: str, removed: Removed) -> tuple[str, int]:
    """The text, and the number of page breaks that were found in it."""
    if PAGE_BREAK in text:
        text = re.sub(r"\n?\f\n?", "\n\f\n", text)
    lines = text.split("\n")
    filled = [index for index, line in enumerate(lines) if line == PAGE_BREAK or (line and not line.isspace())]
    gone = _page_lines(lines, filled)
    for place in sorted(gone):
        removed.add("page marks", lines[filled[place]])
    if gone:
        text = "".join(_closed_up(lines, filled, gone))
    text, run_in = _without_run_in_heads(text, removed)
    return text, sum(place - 1 not in gone for place in gone) + run_in


def with_sentences_joined(paragraphs: list[str]) -> list[str]:
    """In a scan, a blank line in mid-sentence is the end of a page or a column."""
    joined: list[list[str]] = []
    for paragraph in paragraphs:
        if joined and _interrupted(joined[-1][-1], paragraph):
            joined[-1].append(paragraph)
        else:
            joined.append([paragraph])
    return ["\n".join(parts) for parts in joined]


def _page_lines(lines: list[str], filled: list[int]) -> set[int]:
    """The places in `filled` of the form feeds, page numbers and running heads."""
    texts = [lines[index].strip() for index in filled]

    def examine(place: int) -> _Line:
        text = texts[place]
        words = "" if PAGE_NUMBER.fullmatch(text) else _EDGE_NUMBER.sub("", text)
        stands_out = words.isupper() or not place or filled[place] > filled[place - 1] + 1
        return _Line(text, re.sub(r"[\W\d_]", "", words.lower()), words != text, is_title_case(words), stands_out)

    short = [place for place, text in enumerate(texts) if len(text) <= LONGEST_HEAD and _MAY_BE_MARK.match(text)]
    examined = {place: examine(place) for place in short if not texts[place].startswith((HEADING, *QUOTATION_MARKS))}
    suspects = {place: line for place, line in examined.items() if line.numbered or line.titled or not line.text}
    for first, last in _runs(sorted(suspects)):
        if first and last + 1 < len(texts):
            interrupts = _interrupted(texts[first - 1], texts[last + 1])
            for place in range(first, last + 1):
                suspects[place].interrupts = interrupts
                suspects[place].cuts = interrupts or _stops_short(texts[first - 1])

    gone = _breaks_and_numbers(suspects)
    beside = {place + step for place in gone for step in (-1, 1)}.intersection(range(len(texts))) - gone
    numbers = {place for place, line in suspects.items() if line.text.isdigit()}
    beside |= {
        place
        for place, line in suspects.items()
        if line.titled and len(line.key) >= SHORTEST_SURE_HEAD and numbers & {place - 1, place + 1}
        # A stanza's number may stand above a refrain.
        if not line.text.endswith(("!", "?", ",", ";"))
    }
    # A head may be spread across the page.
    brief = (place for place in beside if len(texts[place].replace("  ", "")) <= LONGEST_HEAD)
    edges = {place: suspects.get(place) or examine(place) for place in brief}
    gone |= _running_heads(suspects | edges, beside, texts) | _facing_heads(suspects)
    if sum(suspects[place].cuts for place in gone.intersection(suspects)) >= MIN_PAGES:
        apart = beside | {place for place in suspects if filled[place] > filled[place - 1] + 1}
        gone |= {
            place
            for place, line in suspects.items()
            if line.text.isupper()
            and (
                (line.interrupts and place in apart) or (line.numbered and (line.interrupts or not is_label(line.text)))
            )
        }
    return gone | {place for place in numbers if gone & {place - 1, place + 1}}


def _breaks_and_numbers(suspects: dict[int, _Line]) -> set[int]:
    """Form feeds and page numbers. Bare numbers may instead be those of chapters."""
    alone = {place: line for place, line in suspects.items() if not line.text or PAGE_NUMBER.fullmatch(line.text)}
    bare = [line.cuts for line in alone.values() if _BARE_NUMBER.fullmatch(line.text)]
    paged = sum(bare) >= MIN_SHARE_CUTTING * len(bare)
    feeds = {place + step for place, line in alone.items() if not line.text for step in (-1, 1)}
    return {
        place
        for place, line in alone.items()
        if paged or line.interrupts or place in feeds or not _BARE_NUMBER.fullmatch(line.text)
    }


def _running_heads(suspects: dict[int, _Line], beside_a_break: set[int], texts: list[str]) -> set[int]:
    alike = defaultdict(list)
    for place, line in sorted(suspects.items()):
        if line.key and not line.text.startswith(QUOTATION_MARKS) and (line.interrupts or not is_label(line.text)):
            alike[line.key].append(place)
    heads = set()
    uses = Counter(texts if beside_a_break else ())
    for key, places in alike.items():
        group = [suspects[place] for place in places]
        titled = group[0].titled and any(line.stands_out for line in group)
        text = group[0].text
        unlike_prose = text.isupper() or not (ENDS_SENTENCE.search(text) or _MID_SENTENCE.search(text))
        # A transcriber's `[12]` may stand before any line of prose, and a model may repeat one.
        numbered = {line.text for line in group if line.numbered and (line.titled or line.text[0] != "[")}
        pages = [int(re.sub(r"\D", "", number[0])) for line in group if (number := _EDGE_NUMBER.search(line.text))]
        at_edges = beside_a_break.intersection(places)
        share = MIN_SHARE_CUTTING * len(group)
        if (
            ((len(numbered) >= 3 or (numbered and titled)) and sum(line.cuts for line in group) >= share)
            # Among short paragraphs few sentences are cut.
            or (len(numbered) >= max(3, 0.8 * len(group)) and len(key) >= SHORTEST_SURE_HEAD and _rising(pages))
            or (titled and len(group) >= 3 and sum(line.interrupts and line.stands_out for line in group) >= 1 + share)
            or (unlike_prose and len(at_edges) >= max(3, len(group) / 2, 0.7 * uses[text]))
        ):
            # The same words may also be a line of the story.
            heads |= at_edges | {place for place in places if suspects[place].numbered or suspects[place].stands_out}
        elif titled:
            heads |= {place for place in at_edges if suspects[place].interrupts and suspects[place].stands_out}
    return heads


def _facing_heads(suspects: dict[int, _Line]) -> set[int]:
    """A left-hand page has its number before the head, and the next page has the next number after it."""
    numbered = [
        (place, number.start() == 0, int(re.sub(r"\D", "", number[0])))
        for place, line in sorted(suspects.items())
        if line.key and line.titled and not is_label(line.text) and (number := _EDGE_NUMBER.search(line.text))
    ]
    facing = (pair for pair in pairwise(numbered) if pair[0][1] != pair[1][1] and pair[0][2] + 1 == pair[1][2])
    return {place for pair in facing for place, _, _ in pair}


def _rising(pages: list[int]) -> bool:
    return sum(a < b for a, b in pairwise(pages)) >= 0.8 * (len(pages) - 1)


def _runs(places: list[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each run of consecutive numbers."""
    starts = [index for index, place in enumerate(places) if not index or places[index - 1] != place - 1]
    return ((places[start], places[end - 1]) for start, end in pairwise([*starts, len(places)]))


def _interrupted(above: str, below: str) -> bool:
    return below[0].islower() and not ENDS_SENTENCE.search(above[-20:]) and not above.startswith(HEADING)


def _stops_short(line: str) -> bool:
    return len(line) > 30 and (line[-1].islower() or line[-1] in "-¬") and not line.startswith(HEADING)


def _closed_up(lines: list[str], filled: list[int], gone: set[int]) -> Iterator[str]:
    done, indent = 0, ""
    openings = [line for above, line in pairwise(lines) if not above and len(line) > LONGEST_HEAD / 2]
    uses_indents = 2 * sum(line[0].isspace() for line in openings) > len(openings)
    for first, last in _runs(sorted(gone)):
        start = filled[first - 1] + 1 if first else 0
        end = filled[last + 1] if last + 1 < len(filled) else len(lines)
        yield "\n".join(lines[done:start]).lstrip(indent).rstrip()
        above, below = (lines[start - 1].strip(), lines[end].strip()) if first and end < len(lines) else ("", "")
        goes_on = below[:1].islower() or _stops_short(above) or above.endswith((",", ";", *_TITLES))
        goes_on |= uses_indents and len(above) > LONGEST_HEAD / 2 and bool(below) and not lines[end][0].isspace()
        if goes_on and below and not (above[0] == HEADING or below[0] == HEADING or is_label(below) or is_label(above)):
            yield " "
            indent = " \t"
        else:
            yield "\n\n" if end - start > last - first + 1 else "\n"
            indent = ""
        done = end
    yield "\n".join(lines[done:]).lstrip(indent)


def _without_run_in_heads(text: str, removed: Removed) -> tuple[str, int]:
    """Where a scan's lines were run together, its heads stand in mid-sentence, as in `the sta- 12 THE MILL. ble`."""
    if not _NUMBER_BY_CAPITALS.search(text, 0, 100_000):
        return text, 0
    alike = defaultdict(list)
    for match in _RUN_IN_HEAD.finditer(text):
        if not is_label(match[0]):
            alike[re.sub(r"\W", "", match[2] or match[3])].append(match)
    heads = set()
    for key, matches in alike.items():
        pages = [int(match[1] or match[4]) for match in matches]
        # Left-hand pages have their number before the head, and right-hand ones after it.
        on_both_sides = len({match.lastindex for match in matches}) == 2
        inside = sum(text[match.end() : match.end() + 1].islower() for match in matches) >= len(pages) / 3
        if len(key) > 4 and _rising(pages) and inside and (on_both_sides or len(pages) >= MIN_PAGES):
            heads |= {match.start() for match in matches}
    if not heads:
        return text, 0
    text = _RUN_IN_HEAD.sub(
        lambda match: removed.add("page marks", match[0]) if match.start() in heads else match[0], text
    )
    return text, len(heads)
