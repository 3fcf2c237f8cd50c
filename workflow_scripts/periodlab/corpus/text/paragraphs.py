"""Finding the paragraphs of plain text, however its lines are laid out."""

import re

BLANK_LINES = re.compile(r"\n(?:[^\S\n]*+\n)++")
ENDS_SENTENCE = re.compile(r"[.!?:…—][\"'”’)*_]*\s*$")
INNER_SENTENCE_END = re.compile(r"[.!?][\"'”’]? +[\"'“‘]?[A-Z]")
# Few writers' paragraphs average half of this.
LONGEST_MEAN_PARAGRAPH = 3_000
WIDEST_WRAP = 100
LINES_EXAMINED = 300


def split_paragraphs(text: str) -> list[str]:
    """The layout is judged once for the whole text, so that rewrapping a text leaves its paragraphs as they were."""
    chunks = BLANK_LINES.split(text.strip())
    if len(chunks) > 10 and sum(chunk[:1].islower() for chunk in chunks) > len(chunks) / 2 and _is_double_spaced(text):
        chunks = BLANK_LINES.split(text.strip().replace("\n\n", "\n"))
    # Lines that are followed by another with no blank line between them.
    lines = [line for chunk in chunks for line in chunk.split("\n")[:-1]]
    if len(lines) > len(chunks):
        examined = lines[:: len(lines) // LINES_EXAMINED + 1]
        few_blanks = len(text) / len(chunks) > LONGEST_MEAN_PARAGRAPH or len(chunks) == 1
        # Prose runs on in lower case from line to line; verse and whole paragraphs do not.
        runs_on = sum(line.lstrip()[:1].islower() for line in examined) > len(examined) / 50
        if _share(ENDS_SENTENCE, examined) > 0.6 and not (runs_on and max(map(len, examined)) <= WIDEST_WRAP):
            # With blank lines too, and one sentence on each line, the lines are not paragraphs.
            if few_blanks or _share(INNER_SENTENCE_END, examined) > 0.3:
                chunks = text.split("\n")
        elif runs_on and (few_blanks or len(chunks) <= 5):
            chunks = [paragraph for chunk in chunks for paragraph in _unwrap(chunk.split("\n"), examined)]
    return [paragraph for chunk in chunks if (paragraph := chunk.strip())]


def _share(pattern: re.Pattern[str], lines: list[str]) -> float:
    return sum(pattern.search(line[-500:]) is not None for line in lines) / len(lines)


def _is_double_spaced(text: str) -> bool:
    lines = [line for line in text[:50_000].split("\n") if line.strip()]
    return text.count("\n\n", 0, 50_000) > 0.9 * len(lines) and _share(ENDS_SENTENCE, lines) < 0.5


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _unwrap(lines: list[str], examined: list[str]) -> list[str]:
    """Hard-wrapped text without blank lines: a paragraph starts at an indent or, lacking those, after a short line."""
    margin = min(map(_indent, examined))
    indented = sum(_indent(line) > margin for line in examined[1:]) > len(examined) / 100
    width = sorted(map(len, examined))[len(examined) * 9 // 10]
    paragraphs = [[lines[0]]]
    for line in lines[1:]:
        previous = paragraphs[-1][-1]
        if indented:
            starts = _indent(line) > margin
        else:
            next_word_fits = len(previous) + len(line.lstrip().partition(" ")[0]) < width
            may_be_heading = len(paragraphs[-1]) == 1 and not line.lstrip()[:1].islower()
            may_end = may_be_heading or len(previous) < width / 2 or ENDS_SENTENCE.search(previous[-20:])
            starts = next_word_fits and bool(may_end)
        if starts:
            paragraphs.append([])
        paragraphs[-1].append(line)
    return ["\n".join(paragraph) for paragraph in paragraphs]
