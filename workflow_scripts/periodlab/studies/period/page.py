"""The facts that the page gives about the period study."""

from pathlib import Path
from typing import Any

import pandas as pd

from periodlab.config.study import Study
from periodlab.grammar.feature_names import full_name
from periodlab.llm.prompt_files import read_instruction
from periodlab.report.exhibits import Exhibits, rows
from periodlab.report.samples import SUMMARY_WORDS, Sample, middle, quotable, sample, side_by_side
from periodlab.studies.period.compare.populations import under_study
from periodlab.studies.period.compare.rank_texts import compared_texts
from periodlab.studies.period.compare.ranking import label_column, rank
from periodlab.studies.period.finding import Findings, Move
from periodlab.studies.period.sentences import Telling, faults, smallness

_CHANGES = 5


def facts(study: Study, exhibits: Exhibits, files: list[str]) -> dict[str, Any]:
    assert study.period
    period, read = study.period, exhibits.read
    scores, effects, calibration = (read(f"period/{name}") for name in ("scores", "effects", "calibration"))
    found = Findings.read(effects, read("period/paired"), read("period/across_workflows"))
    scale = rows(calibration.query("variant == 'primary' and level == 'author'"))[0]
    telling = Telling(scores, exhibits.labels, scale["period"], scale["modern"], period.inference.confidence)
    quoted = quotable(scores, [Path(file) for file in files if file.endswith("/manifest.csv")])
    novels, quality, excluded = read("period/quality"), read("period/quality_by_condition"), read("period/excluded")
    written = novels.groupby("workflow").agg(
        novels=("id", "size"),
        premises=("premise", "nunique"),
        conditions=("condition", lambda names: sorted(set(names))),
        prompt_tokens=("prompt_tokens", "sum"),
        completion_tokens=("completion_tokens", "sum"),
        unknown_usage=("unknown_usage", "sum"),
    )
    tested = effects.query("variant == 'primary' and scale == 'position' and p.notna()")
    ranked = _by_label(study, telling, scale, quoted) if period.compare or not found.moves else None
    if lead := found.lead:
        summary: dict[str, Any] = {
            "sentences": telling.summary(found) + (ranked["sentences"][:2] if ranked else []),
            "caveats": faults(texts := lead.texts(scores)) + smallness(texts, found.moves),
            "passages": _passages(found, lead, quoted),
            "changes": _changes(read("period/feature_moves"), lead),
        }
    else:
        assert ranked
        summary = ranked | {"sentences": telling.summary(found) + ranked["sentences"], "changes": []}
    return {
        "found": found,
        "telling": telling,
        "ranked": ranked,
        "summary": summary | {"caveats": telling.losses(excluded, period.control) + summary["caveats"]},
        "studied": {*scores["id"][under_study(scores)], *(ranked["ids"] if ranked else ())},
        "scale": scale,
        "undated": scores["year"].isna().all(),
        "failed_variants": rows(calibration[calibration["auc"].isna()].drop_duplicates("variant")),
        "imported": sorted(set(scores["workflow"][under_study(scores)]) - {each.name for each in period.workflows}),
        "excluded": excluded["left_out_of"].value_counts().to_dict(),
        "quality": quality.select_dtypes("number").sum().to_dict(),
        "openings": side_by_side(quoted[under_study(quoted)], period.control),
        "instructions": {
            condition.name: [read_instruction(path) for path in condition.prompts] for condition in period.conditions
        },
        "written": {row["workflow"]: row for row in rows(written.reset_index())},
        # None if nothing was tested.
        "intervals": sorted(set(tested["interval"].dropna())) if len(tested) else None,
    }


def _by_label(study: Study, telling: Telling, scale: dict[str, Any], quoted: pd.DataFrame) -> dict[str, Any]:
    """The summary of a comparison by label, with a passage from the first group and one from the last."""
    assert study.period
    comparison = study.period.comparison()
    texts = compared_texts(study.results / "period/scores.csv", comparison, study.stored_corpora())
    ranking, labels = rank(texts, comparison.by, telling.confidence), texts[label_column(texts, comparison.by)]
    scored = telling.scores[telling.scores["id"].isin(texts["id"][labels != ""])].dropna(subset="position")
    passages = []
    for name in dict.fromkeys([*ranking.groups["label"][:1], *ranking.groups["label"][-1:]]):
        own = quoted[quoted["id"].isin(texts["id"][labels.str.strip().str.casefold() == name.casefold()])]
        passages += [sample(middle(own), SUMMARY_WORDS, name)] if len(own) else []
    return {
        "by": comparison.by,
        "ids": scored["id"],
        "sentences": telling.by_label(ranking, scored, scale),
        "caveats": faults(scored) + smallness(scored, []),
        "passages": passages,
    }


def _passages(found: Findings, lead: Move, quoted: pd.DataFrame) -> list[Sample]:
    """Of several workflows, from the one with the median change."""
    moves = sorted(found.parts_of(lead), key=lambda move: move.position["difference"])
    texts = moves[len(moves) // 2].texts(quoted)
    return next(iter(side_by_side(texts, lead.control, SUMMARY_WORDS).values()), [])


def _changes(features: pd.DataFrame, lead: Move) -> list[str]:
    """The changes in grammar that do most to move the position the way that it went."""
    own = features[features["workflow"].isin(lead.workflows) & (features["condition"] == lead.condition)]
    means = own.groupby("feature")[["shift", "rate", "control_rate"]].mean()
    top = means.loc[
        (means["shift"] * lead.position["difference"]).loc[lambda shifts: shifts > 0].nlargest(_CHANGES).index
    ]
    more = top["rate"] > top["control_rate"]
    return [f"{'more' if more[name] else 'fewer'} {full_name(name)}" for name in top.index] if lead.clear else []
