"""The facts that the page gives about the period study."""

from pathlib import Path
from typing import Any

from periodlab.config.study import Study
from periodlab.llm.prompt_files import read_instruction
from periodlab.report.exhibits import Exhibits, rows
from periodlab.report.samples import quotable, side_by_side
from periodlab.studies.period.finding import findings, size


def facts(study: Study, exhibits: Exhibits, files: list[str]) -> dict[str, Any]:
    assert study.period
    period, read = study.period, exhibits.read
    scores, effects, calibration = (read(f"period/{name}") for name in ("scores", "effects", "calibration"))
    found = findings(effects, read("period/across_workflows"), period.inference.confidence)
    means = read("period/means").query("variant == 'primary' and subset == 'all'")
    groups = means[means["workflow"].isna()].sort_values("position", ascending=False)
    studied = scores.dropna(subset=["workflow", "condition"])
    manifests = [Path(file) for file in files if file.endswith("/manifest.csv")]
    novels, quality = read("period/quality"), read("period/quality_by_condition")
    written = novels.groupby("workflow").agg(
        novels=("id", "size"),
        premises=("premise", "nunique"),
        conditions=("condition", lambda names: sorted(set(names))),
        prompt_tokens=("prompt_tokens", "sum"),
        completion_tokens=("completion_tokens", "sum"),
        unknown_usage=("unknown_usage", "sum"),
    )
    tested = effects.query("variant == 'primary' and scale == 'position' and p.notna()")
    return {
        "findings": found,
        "size": size(scores, found),
        "uncompared": sorted(set(effects["note"][effects["condition"].isna() & effects["workflow"].notna()])),
        "scale": rows(calibration.query("variant == 'primary' and level == 'author'"))[0],
        "failed_variants": rows(calibration[calibration["auc"].isna()].drop_duplicates("variant")),
        "groups": rows(groups[~groups["group"].isin(period.calibration.groups())]),
        "outside": studied["outside"].fillna(False).astype(bool).sum(),
        "imported": sorted(set(studied["workflow"]) - {workflow.name for workflow in period.workflows}),
        "excluded": read("period/excluded")["left_out_of"].value_counts().to_dict(),
        "quality": quality.select_dtypes("number").sum().to_dict(),
        "openings": side_by_side(quotable(scores, manifests), period.control),
        "instructions": {
            condition.name: [read_instruction(path) for path in condition.prompts] for condition in period.conditions
        },
        "written": {row["workflow"]: row for row in rows(written.reset_index())},
        # None if nothing was tested.
        "intervals": sorted(set(tested["interval"].dropna())) if len(tested) else None,
    }
