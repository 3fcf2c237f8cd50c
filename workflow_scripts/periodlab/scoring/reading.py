"""All that a page shows of one text, and the rows in which its lines are saved."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from periodlab.corpus.readers import read_document
from periodlab.corpus.text.repetition import LOOPING, RUN_WORDS
from periodlab.grammar.concordance import Concordance, Excerpt, Line
from periodlab.grammar.dating.model import Dating
from periodlab.scoring.later_words import later_lines
from periodlab.scoring.scored import Scored
from periodlab.scoring.shading import Shading, shade
from periodlab.scoring.verdict import Verdict, judge
from periodlab.stats.scale import Scale
from periodlab.studies.adapter.evaluation.lexicon import Lexicon

LINE_COLUMNS = (
    "file",
    "feature",
    "heading",
    "paragraph",
    "percent",
    "voice",
    "left",
    "hit",
    "right",
    "sentence",
    "whole",
)
# A page shows this many texts in full.
MOST_READ = 10

Lines = Mapping[str, list[Line]]


@dataclass(frozen=True)
class Reading:
    scored: Scored
    verdict: Verdict
    excerpts: list[Excerpt]
    shading: Shading
    # By feature, for all that the verdict names.
    lines: Lines
    # By term.
    later: Lines
    # Of a text that loops, its commonest run of words and how often that comes.
    loop: tuple[str, int] | None


def concordance_of(scored: Scored) -> Concordance:
    assert scored.counted.hits
    return Concordance(read_document(scored.text.file), scored.counted.hits, scored.counted.offsets)


def read_closely(scored: Scored, scale: Scale, dating: Dating, lexicon: Lexicon | None) -> Reading:
    verdict, concordance = judge(scored, scale, dating), concordance_of(scored)
    return Reading(
        scored,
        verdict,
        list(concordance.excerpts()),
        shade(concordance.hits, scored.counts(scale.part), scale),
        {feature: concordance.lines(feature) for feature in verdict.features()},
        later_lines(concordance, lexicon) if lexicon else {},
        _commonest_run(concordance.paragraphs) if scored.cells["repetition"] > LOOPING else None,
    )


def _commonest_run(paragraphs: list[str]) -> tuple[str, int]:
    """Of equals the first, which is where the passage starts."""
    words = " ".join(paragraphs).split()
    runs = Counter(" ".join(words[at : at + RUN_WORDS]) for at in range(len(words)))
    return runs.most_common(1)[0]


def line_rows(name: str, feature: str, lines: Iterable[Line], whole: bool) -> Iterator[dict[str, object]]:
    """`whole` says that all of the text was searched."""
    for place, *cells in lines:
        yield dict(zip(LINE_COLUMNS, (name, feature, *place, *cells, whole), strict=True))
