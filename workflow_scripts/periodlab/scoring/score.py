"""The job behind `score`: places texts on a saved scale, and prints and saves what was asked for."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from periodlab.config.features import Features
from periodlab.core.errors import UserError
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows, write_table
from periodlab.corpus.fetch.obtain import hashed
from periodlab.corpus.listing.named import named_texts
from periodlab.corpus.manifest import Text
from periodlab.corpus.show import until_pipe_closes
from periodlab.grammar.dating.model import Dating
from periodlab.grammar.feature_names import SOUGHT, word_of
from periodlab.grammar.measure_texts import Counted, count_files
from periodlab.grammar.method import describe_method, require_same_method
from periodlab.report.phrases import counted, listed
from periodlab.scoring import terminal
from periodlab.scoring.labels import group_texts
from periodlab.scoring.later_words import phrase_lines
from periodlab.scoring.outputs import Outputs, is_ours
from periodlab.scoring.reading import LINE_COLUMNS, MOST_READ, Lines, Reading, concordance_of, line_rows, read_closely
from periodlab.scoring.request import Request
from periodlab.scoring.scored import COLUMNS, Scored, label_columns, score_texts
from periodlab.scoring.verdict import flagged, judge
from periodlab.scoring.wording import PARSED, any_parsed, named
from periodlab.stats.scale import Scale
from periodlab.studies.adapter.evaluation.lexicon import read_lexicon

if TYPE_CHECKING:
    from periodlab.studies.period.compare.ranking import Ranking

# Of more texts than a page can show in full, it shows this many of those whose scores mislead.
_FLAGGED_READ = 3
# Printed when a file has them all.
_LINES_SHOWN = 20


@dataclass(frozen=True)
class _Counter:
    features: Features
    store: Path
    threads: int

    def __call__(self, texts: Sequence[Text], hits: bool) -> list[Counted]:
        # Progress is no part of the answer.
        with redirect_stdout(sys.stderr):
            return count_files(texts, self.features, self.store, self.threads, "score", hits)


def score(
    paths: list[Path], request: Request, scale: Path, dating: Path, features: Features, store: Path, threads: int
) -> None:
    fitted, years, outputs = Scale.load(scale), Dating.load(dating), request.outputs
    require_same_method(fitted.method, describe_method(features), scale)
    if request.whole:
        features = features.model_copy(update={"sample": features.sample.model_copy(update={"words": sys.maxsize})})
    count = _Counter(features, store, threads)
    with TemporaryDirectory() as scratch:
        texts = _texts(paths, request.text, Path(scratch))
        grouping = group_texts(texts, request.by, request.pair) if request.by else None
        # Hits come from the same parse as the counts.
        hits = bool(request.lines or (outputs.page and len(texts) <= MOST_READ))
        scored = score_texts(texts, count(texts, hits), fitted, years)
        kept = [one for one in scored if not one.excluded]
        asked = {one.text.id: _lines(one, request.lines) for one in kept if request.lines}
        readings = _readings(kept, count, fitted, years, request.lexicon) if outputs.page else []

    ranking, pairing = None, grouping.note if grouping else ""
    if grouping and kept:
        from periodlab.scoring.comparison import compare

        ranking = compare(scored, grouping)
    _save(outputs, scored, fitted, ranking)
    if outputs.lines and kept:
        write_rows(outputs.lines, LINE_COLUMNS, _line_rows(kept, asked, readings))
    if outputs.page and outputs.lines and kept:
        from periodlab.scoring.page import Page

        page = Page(fitted, years, scored, readings, asked, ranking, pairing, request.lexicon, outputs.lines.name)
        page.write(outputs.page, scale.parent / "maps")

    if not kept:
        reasons = "\n".join(terminal.note_lines(scored)).strip().partition("\n")[2]
        raise UserError(f"no text could be scored:\n{reasons}")
    if request.lines and not outputs.page:
        print(*_printed_lines(kept, asked, request.lines, saved=bool(outputs.lines)), sep="\n", flush=True)
        sys.stderr.writelines(f"{line}\n" for line in terminal.note_lines([one for one in scored if one.excluded]))
        if any_parsed(request.lines):
            print(terminal.wrapped(PARSED))
        sampled = [one.text.id for one in kept if not all(_all_searched(one, feature) for feature in request.lines)]
        if sampled:
            which = listed(sampled if len(sampled) <= 3 else [*sampled[:2], f"{len(sampled) - 2:,} other long texts"])
            print(f"Only a sample of {which} was searched; --whole reads every word.", file=sys.stderr)
    elif len(scored) == 1:
        print(*terminal.verdict_lines(kept[0].text.id, judge(kept[0], fitted, years)), sep="\n")
    else:
        table = (
            terminal.ranking_lines(ranking, pairing, fitted, years) if ranking else terminal.table_lines(scored, fitted)
        )
        print(*table, *terminal.note_lines(scored), sep="\n")
    if files := outputs.files():
        print("\n" + terminal.wrapped(f"Wrote {', '.join(map(str, files.values()))}"))


def _texts(paths: list[Path], column: str, scratch: Path) -> list[Text]:
    """Without the pages and tables that `score` has left in a folder of texts."""
    asked = set(paths)

    def is_output(text: Text) -> bool:
        return text.file.suffix.lower() in (".csv", ".htm", ".html") and text.file not in asked and is_ours(text.file)

    if not (texts := [text for text in named_texts(paths, column, scratch) if not is_output(text)]):
        raise UserError("there are no texts there, only what `score` wrote")
    return [hashed(_without_scores(text)) for text in texts]


def _without_scores(text: Text) -> Text:
    """A table of scores lists files, so users add a label to it and score it again. Its `year` is then no date."""
    if not {"pas", "year_low"} <= text.labels.keys():
        return text
    return replace(text, labels={name: cell for name, cell in text.labels.items() if name not in COLUMNS})


def _lines(scored: Scored, features: Sequence[str]) -> Lines:
    concordance = concordance_of(scored)
    return {
        key: phrase_lines(concordance, word_of(key)) if key.startswith(SOUGHT) else concordance.lines(key)
        for key in features
    }


def _all_searched(scored: Scored, feature: str) -> bool:
    return scored.counted.whole or feature.startswith(SOUGHT)


def _readings(kept: list[Scored], count: _Counter, scale: Scale, dating: Dating, lexicon: Path | None) -> list[Reading]:
    chosen = kept if len(kept) <= MOST_READ else flagged(kept)[:_FLAGGED_READ]
    if chosen and not chosen[0].counted.hits:
        parsed = count([one.text for one in chosen], hits=True)
        chosen = [replace(one, counted=again) for one, again in zip(chosen, parsed, strict=True)]
    terms = read_lexicon(lexicon) if lexicon and chosen else None
    return [read_closely(one, scale, dating, terms) for one in chosen]


def _save(outputs: Outputs, scored: Sequence[Scored], scale: Scale, ranking: "Ranking | None") -> None:
    if outputs.scores:
        rows = [one.cells | label_columns(one.text) for one in scored]
        write_rows(outputs.scores, list(dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)])), rows)
    if outputs.counts:
        columns = ["tokens", *scale.features]
        counts = ({} if one.excluded else dict(zip(columns, one.counts().tolist(), strict=False)) for one in scored)
        write_rows(outputs.counts, ["file", "words", *columns], map(dict.__or__, (one.cells for one in scored), counts))
    if ranking and outputs.ranking and outputs.tests:
        write_table(outputs.ranking, ranking.groups)
        write_table(outputs.tests, ranking.tests)


def _line_rows(kept: list[Scored], asked: dict[str, Lines], readings: list[Reading]) -> Iterator[dict[str, object]]:
    read = {reading.scored.text.id: reading for reading in readings}
    for one in kept:
        name, reading = one.text.id, read.get(one.text.id)
        for feature, lines in {**asked.get(name, {}), **(reading.lines if reading else {})}.items():
            yield from line_rows(name, feature, lines, _all_searched(one, feature))
        for term, lines in reading.later.items() if reading else ():
            yield from line_rows(name, f"later:{term}", lines, whole=True)


def _printed_lines(kept: list[Scored], asked: dict[str, Lines], features: list[str], saved: bool) -> Iterator[str]:
    for feature in features:
        room = _LINES_SHOWN if saved else sys.maxsize
        for one in kept:
            if (lines := asked[one.text.id][feature]) and room > 0:
                yield terminal.wrapped(f"{one.text.id}: {counted(len(lines), 'line')} for {named(feature)}")
                yield from (*terminal.concordance_lines(lines[:room]), "")
                room -= len(lines)
        found = [len(lines[feature]) for lines in asked.values()]
        within = f"in {sum(map(bool, found)):,} of {counted(len(kept), 'text')}"
        yield f"In all, {counted(sum(found), 'line')} for {named(feature)}, {within}."


if __name__ == "__main__":
    with until_pipe_closes():
        run_job(score)
