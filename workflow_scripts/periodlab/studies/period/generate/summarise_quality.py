"""The job that joins the workflows' quality tables and totals their faults by condition."""

from collections import defaultdict
from pathlib import Path

from periodlab.core.job import run_job
from periodlab.core.tables import read_cells, write_rows
from periodlab.studies.period.generate.quality import COLUMNS, COUNTS

TOTALS = ("workflow", "condition", "novels", "excluded", *COUNTS, "repetition")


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
