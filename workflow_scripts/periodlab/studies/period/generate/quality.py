"""What each novel asked for, delivered and met on the way, and the job that totals this by condition."""

from collections import defaultdict
from dataclasses import fields
from pathlib import Path
from typing import get_args

from periodlab.core.job import run_job
from periodlab.core.tables import read_cells, write_rows
from periodlab.corpus.text.normalise import normalise_paragraphs
from periodlab.corpus.text.repetition import repetition
from periodlab.llm.replies.faults import words_in
from periodlab.studies.period.generate.briefs import Labels
from periodlab.studies.period.generate.novel import Event, Novel, Status

COUNTS = (
    "requested_words",
    "delivered_words",
    "requested_passages",
    *(f"{status}_passages" for status in get_args(Status)),
    *get_args(Event),
)
COLUMNS = (*(field.name for field in fields(Labels)), "model", "seed", *COUNTS, "repetition", "excluded")
TOTALS = ("workflow", "condition", "novels", "excluded", *COUNTS, "repetition")


def quality_row(novel: Novel) -> dict[str, object]:
    paragraphs = [paragraph for passage in novel.passages for paragraph in passage.paragraphs]
    words = words_in(paragraphs)
    statuses = [passage.status for passage in novel.passages]
    return {
        **vars(novel.labels),
        "model": novel.model,
        # In hexadecimal with a prefix, or a spreadsheet would round it.
        "seed": hex(novel.seed),
        "requested_words": novel.requested_words,
        "delivered_words": len(words),
        "requested_passages": novel.requested_passages,
        **{f"{status}_passages": statuses.count(status) for status in get_args(Status)},
        **{event: novel.tally[event] for event in get_args(Event)},
        "repetition": round(repetition(normalise_paragraphs(paragraphs)), 4) if words else None,
        "excluded": novel.excluded,
    }


def summarise(quality: list[Path], table: Path, by_condition: Path) -> None:
    """Write a row for each novel to `table`, and one for each workflow and condition to `by_condition`."""
    rows = [row for path in quality for row in read_cells(path)]
    arms: defaultdict[tuple[str, str], list[dict[str, str]]] = defaultdict(list)
    for row in rows:
        arms[row["workflow"], row["condition"]].append(row)
    totals = [{"workflow": arm[0], "condition": arm[1], **_total(novels)} for arm, novels in arms.items()]
    write_rows(table, COLUMNS, rows)
    write_rows(by_condition, TOTALS, totals)
    for total in totals:
        if total["failed_passages"] or total["excluded"]:
            print(
                "{workflow}, {condition}: {failed_passages} of {requested_passages} passages failed, and {excluded} "
                "of {novels} novels are left out; see {file}".format(**total, file=by_condition)
            )


def _total(novels: list[dict[str, str]]) -> dict[str, object]:
    counts = {column: sum(int(novel[column]) for novel in novels) for column in COUNTS}
    repeated = sum(float(novel["repetition"] or 0) * int(novel["delivered_words"]) for novel in novels)
    return {
        "novels": len(novels),
        "excluded": sum(bool(novel["excluded"]) for novel in novels),
        **counts,
        "repetition": round(repeated / counts["delivered_words"], 4) if counts["delivered_words"] else None,
    }


if __name__ == "__main__":
    run_job(summarise)
