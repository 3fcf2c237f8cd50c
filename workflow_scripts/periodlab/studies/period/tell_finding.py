"""The job that prints one workflow's finding as soon as its novels are counted."""

from pathlib import Path

from threadpoolctl import threadpool_limits

from periodlab.config.calibration import Calibration
from periodlab.config.inference import Inference
from periodlab.core.files import write_text
from periodlab.core.job import Files, run_job
from periodlab.core.tables import read_table
from periodlab.grammar.counts import concatenate, read_counts
from periodlab.report.phrases import paragraphs
from periodlab.studies.period.compare.compare_conditions import comparison_tables
from periodlab.studies.period.compare.place import place_tables
from periodlab.studies.period.compare.populations import under_study
from periodlab.studies.period.finding import Findings
from periodlab.studies.period.sentences import Telling, faults


def tell_finding(
    novels: Files,
    calibrating: Path,
    dating: Path,
    calibration: Calibration,
    control: str,
    settings: Inference,
    labels: dict[str, str],
    pending: int,
    finding: Path,
) -> None:
    """`pending` counts the other workflows' comparisons. Holm's p allows for them, and the report's is no larger."""
    human, own = read_counts(calibrating), read_counts(novels.named("counts"))
    with threadpool_limits(1):
        counts = concatenate([human.select(~under_study(human.texts).to_numpy()), own])
        placed = place_tables(counts, calibration, [], dating)
    tables = comparison_tables(placed["variant_scores"], control, settings, 1, pending)
    found = Findings.read(tables["effects"], tables["paired"], tables["across_workflows"])
    scores, ends = placed["scores"], (calibration.period.title(), calibration.modern.title())
    telling = Telling(scores, labels, *ends, settings.confidence)
    said = [str(sentence) for sentence in telling.summary(found)]
    said += telling.losses(read_table(novels.named("excluded")), control) + faults(scores[under_study(scores)])
    if pending and found.lead and found.lead.verdict == "borderline":
        said.append("The report's p may be smaller, once the other comparisons have been made.")
    write_text(finding, text := paragraphs(said))
    if said and control:
        print(f"\n{text}", flush=True)


if __name__ == "__main__":
    run_job(tell_finding)
