"""The job that draws the modern paragraphs to rewrite, and the real period paragraphs that stand beside them."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from periodlab.config.evaluation import Inputs
from periodlab.core.errors import Excluded, UserError
from periodlab.core.files import digest, stable_number, write_text
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.corpus.manifest import read_manifest
from periodlab.corpus.readers import read_document
from periodlab.corpus.readers.wikitext import detokenise, is_tokenised
from periodlab.corpus.text.normalise import normalise
from periodlab.studies.adapter.evaluation.excerpts import Excerpt
from periodlab.studies.adapter.evaluation.lexicon import Lexicon, later_than, letter_words, read_lexicon
from periodlab.studies.adapter.evaluation.vocabulary import read_vocabulary
from periodlab.studies.adapter.pairs.partition import read_partition
from periodlab.studies.adapter.pairs.passages import is_sound, tidy, verse_lines
from periodlab.studies.adapter.records import Target, read_records, write_records

# However few are rewritten, the judge is tested on this many if there are enough.
JUDGED = 500
_YEAR = re.compile(r"(?<![\d$£.,])(?:1\d|20)\d\d(?![.,]?\d)")


def draw_inputs(
    manifests: list[Path],
    partition: Path,
    targets: Path,
    vocabulary: Path,
    settings: Inputs,
    anachronisms: list[Path],
    excerpts: Path,
    lexicon: Path,
    screening: Path,
) -> None:
    """Write the paragraphs, the lexicon that was used, and how many paragraphs each rule turned away.

    `anachronisms` holds the user's list, if there is one.
    """
    known = read_vocabulary(vocabulary)
    years = [book.year for book in read_partition(partition) if book.year]
    if not (last_year := settings.last_year or max(years, default=0)) and settings.period_compatible:
        raise UserError("the adapter's books have no years; set `adapter.evaluation.inputs.last_year`")
    distinct = {excerpt.id: excerpt for excerpt in modern_paragraphs(manifests)}
    modern = sorted(distinct.values(), key=lambda excerpt: stable_number(settings.seed, excerpt.id))
    fates: Counter[str] = Counter()
    terms = read_lexicon(*anachronisms) if anachronisms else later_than(known)
    drawn: list[Excerpt] = []
    usable = "period-compatible" if settings.period_compatible else "usable"
    for excerpt in modern:
        fates[fate := obstacle(excerpt.text, settings, last_year, terms, known) or usable] += 1
        if fate == usable and len(drawn) < max(settings.count, JUDGED):
            text = tidy(excerpt.text, "prose")
            drawn.append(replace(excerpt, role="input" if len(drawn) < settings.count else "spare", text=text))
    if len(drawn) < 2:
        causes = ", ".join(f"{count:,} {fate}" for fate, count in fates.most_common()) or "no paragraphs"
        raise UserError(f"adapter.evaluation.inputs gives too few paragraphs ({causes}); add texts, or ease its limits")
    if len(drawn) < settings.count:
        print(f"inputs: {len(drawn):,} of the {settings.count:,} paragraphs asked for are {usable}")
    write_records(excerpts, [*_period_paragraphs(targets, settings), *drawn])
    write_text(lexicon, "".join(f"{term}\n" for term in terms.terms))
    write_rows(screening, ("fate", "paragraphs"), ({"fate": fate, "paragraphs": n} for fate, n in fates.most_common()))


def modern_paragraphs(manifests: Sequence[Path]) -> Iterator[Excerpt]:
    """Every prose paragraph of the listed texts that can be read."""
    for text in (text for manifest in manifests for text in read_manifest(manifest)):
        try:
            if text.excluded:
                raise Excluded(text.excluded)
            paragraphs = [paragraph.text for paragraph in read_document(text.file).body]
        except Excluded as reason:
            print(f"inputs: {text.id} is left out: {reason}")
            continue
        if is_tokenised("\n".join(paragraphs)):
            # Each of its lines is a paragraph or a heading.
            paragraphs = [detokenise(line.strip()) for paragraph in paragraphs for line in paragraph.split("\n")]
        for paragraph in paragraphs:
            if not verse_lines(paragraph):
                yield Excerpt(digest(paragraph.split())[:16], "input", text.id, "", paragraph, text.group)


def obstacle(paragraph: str, settings: Inputs, last_year: int, terms: Lexicon, known: Collection[str]) -> str:
    """The first reason why a paragraph is not period-compatible, or ""."""
    if not _fits(text := tidy(paragraph, "prose"), settings):
        return "too short or too long"
    if not settings.period_compatible:
        return ""
    if any(int(year) > last_year for year in _YEAR.findall(text)):
        return f"with a year after {last_year}"
    if not is_sound(paragraph, text):
        return "not whole sentences of plain prose"
    if terms.find(text):
        return "with a term of the lexicon"
    words = [word for word in letter_words(normalise(text)) if word.islower()]
    if sum(word not in known for word in words) > settings.max_unknown * len(words):
        return "with too many words that the period's books lack"
    return ""


def _fits(text: str, settings: Inputs) -> bool:
    return settings.min_words <= len(text.split()) <= settings.max_words


def _period_paragraphs(targets: Path, settings: Inputs) -> list[Excerpt]:
    found = [
        Excerpt(target.id, "period", target.book, target.author_key, target.text)
        for target in read_records(targets, Target)
        if target.set == "evaluation" and target.kind == "prose" and _fits(target.text, settings)
    ]
    if len(found) < 2:
        raise UserError(
            f"the evaluation set has {len(found)} prose paragraphs of {settings.min_words} to {settings.max_words} "
            "words; raise `adapter.targets.evaluation`, or match the lengths in `targets` and `evaluation.inputs`"
        )
    return found


if __name__ == "__main__":
    run_job(draw_inputs)
