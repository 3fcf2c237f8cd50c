"""Places files on a saved scale, and says what moves each one."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from periodlab.config.features import Features
from periodlab.core.errors import UserError
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.corpus.fetch.obtain import hashed
from periodlab.corpus.listing.named import named_texts
from periodlab.corpus.manifest import LABEL
from periodlab.corpus.text import removal
from periodlab.grammar.measure_texts import Counted, count_files
from periodlab.grammar.method import describe_method, require_same_method
from periodlab.stats.scale import MIN_NARRATION, Scale

_EXPLANATIONS = {
    "toward_period": "towards {period}",
    "toward_modern": "towards {modern}",
    "still_modern": "furthest from {period}, in standard deviations",
}
_COLUMNS = (
    *("file", "words", "pas", "position", "low", "high"),
    *("sampled_words", "whole", "dialogue", "outside", *_EXPLANATIONS, "excluded", *removal.COLUMNS),
)
# More files than this make explanations crowd out the table; the CSV always has them.
_EXPLAIN_UP_TO = 5


def score(
    paths: list[str], scale: Path, features: Features, store: Path, threads: int, csv: Path | None, text: str = ""
) -> None:
    """`text` names the column of stories in any table among `paths`."""
    fitted = Scale.load(scale)
    require_same_method(fitted.method, describe_method(features), scale)
    with TemporaryDirectory() as scratch:
        texts = list(map(hashed, named_texts(list(map(Path, paths)), text, Path(scratch))))
        counted = count_files(texts, features, store, threads, "score")
    labels = [{_label_column(name): value for name, value in one.labels.items()} for one in texts]
    rows = [{"file": one.id, **_scores(item, fitted)} for one, item in zip(texts, counted, strict=True)]
    if csv:
        columns = dict.fromkeys([*_COLUMNS, *(name for cells in labels for name in cells)])
        write_rows(csv, list(columns), (row | cells for row, cells in zip(rows, labels, strict=True)))
    print(*_printed_table(rows, fitted), sep="\n")
    if all(row.get("excluded") for row in rows):
        raise UserError("no file could be scored")


def _label_column(name: str) -> str:
    return LABEL + name if name in _COLUMNS else name


def _scores(counted: Counted, scale: Scale) -> dict[str, Any]:
    if counted.excluded:
        return {"excluded": counted.excluded}
    narration, speech = counted.counts.sum(axis=0)
    blocks = counted.counts[:, 0] if scale.part == "narration" else counted.counts.sum(axis=1)
    total = blocks.sum(axis=0)
    if scale.part == "narration" and total[0] < MIN_NARRATION:
        return {"excluded": f"under {MIN_NARRATION} words of narration, which is all that this scale reads"}
    low, high = scale.interval(blocks, scale.record["settings"]["seed"])
    return {
        "words": counted.words,
        "pas": float(scale.pas(total)),
        "position": float(scale.position(total)),
        "low": None if math.isnan(low) else low,
        "high": None if math.isnan(high) else high,
        "sampled_words": counted.sampled_words,
        "whole": counted.whole,
        "dialogue": float(speech[0] / (narration[0] + speech[0])),
        **removal.account(counted.removed, counted.words),
        "outside": bool(scale.outside(total)),
        **{
            name: ", ".join(f"{feature} {value:+.2f}" for feature, value in ranked)
            for name, ranked in scale.explain(total).items()
        },
    }


def _printed_table(rows: Sequence[dict[str, Any]], scale: Scale) -> Iterator[str]:
    ends = {"period": scale.period_label, "modern": scale.modern_label}
    legend = "Position 0 is the mean author of {modern}, and 1 of {period}. Low and high bound a 95% interval.\n"
    yield legend.format(**ends)
    names = [repr(row["file"])[1:-1] if not row["file"].isprintable() else row["file"] for row in rows]
    width = max(map(len, ["file", *names]))
    yield f"{'file':<{width}} {'words':>9} {'pas':>7} {'position':>9} {'low':>6} {'high':>6}"
    for name, row in zip(names, rows, strict=True):
        if "excluded" in row:
            yield f"{name:<{width}}  left out: {row['excluded']}"
            continue
        low, high = ("-" if row[key] is None else f"{row[key]:.2f}" for key in ("low", "high"))
        flag = "  unlike any calibration text, so this means little" if row["outside"] else ""
        yield f"{name:<{width}} {row['words']:>9,} {row['pas']:>7.3f} {row['position']:>9.2f} {low:>6} {high:>6}{flag}"
        if warning := removal.warning(row):
            yield f"    {warning}; --show --removed prints them"
        if len(rows) <= _EXPLAIN_UP_TO:
            yield from (f"    {title.format(**ends)}: {row[key]}" for key, title in _EXPLANATIONS.items() if row[key])


if __name__ == "__main__":
    run_job(score)
