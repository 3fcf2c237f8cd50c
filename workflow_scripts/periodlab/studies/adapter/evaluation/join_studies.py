"""The job that sets rewritten control novels beside the prompted conditions, on the adapter study's scale."""

from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from periodlab.config.calibration import Calibration
from periodlab.config.dating import SHIPPED
from periodlab.config.inference import Inference
from periodlab.core.job import Files, run_job
from periodlab.core.tables import read_table, write_table
from periodlab.grammar.counts import concatenate, read_counts
from periodlab.studies.period.compare.compare_conditions import comparison_tables
from periodlab.studies.period.compare.place import place_tables
from periodlab.studies.period.compare.populations import under_study
from periodlab.studies.period.compare.ranking import rank

COMPARISONS = ("effects", "paired", "pairs", "across_workflows")


def comparisons(
    scores: pd.DataFrame, sources: dict[str, str], condition: str, control: str, settings: Inference
) -> dict[str, pd.DataFrame]:
    """Rewrites against their own sources, prompts against the control, and prompts against the rewrites.

    `sources` gives the id of each rewrite's source.
    """
    rewritten, prompted = scores["condition"] == condition, ~scores["condition"].isin([condition, control])
    own = scores["id"].map(sources).fillna(scores["id"])
    both = own.isin(own[rewritten]) & own.isin(own[~rewritten])
    designs = [
        (scores.assign(pair=own)[both], control),
        (scores[~rewritten], control),
        (scores[rewritten | prompted], condition),
    ]
    made = [comparison_tables(texts, against, settings, 1) for texts, against in designs if len(texts)]
    return {name: pd.concat([tables[name] for tables in made]) for name in COMPARISONS}


def arrival(scores: pd.DataFrame, control: str, confidence: float) -> pd.DataFrame:
    """Where each condition lies, on the stories that were rewritten. One that has none of them keeps all its own."""
    rewrites = scores.dropna(subset="source")
    stories = scores["workflow"] + "/" + scores["premise"]
    same = stories.isin(stories[rewrites.index]).mask(
        scores["condition"] == control, scores["id"].isin(rewrites["source"])
    )
    kept = scores[same | ~scores["condition"].isin(scores["condition"][same])]
    return rank(kept, "condition", confidence).groups.rename(columns={"label": "condition"})


def join(
    calibrating: Path,
    novels: Path,
    rewritten: Path,
    texts: list[Path],
    calibration: Calibration,
    condition: str,
    control: str,
    settings: Inference,
    tables: Files,
    dating: Path = SHIPPED,
) -> None:
    """Write scores, calibration, means, backdrop and arrival .csv, and each of COMPARISONS."""
    human, written, rewrites = map(read_counts, (calibrating, novels, rewritten))
    listed = pd.concat([read_table(path).assign(workflow=path.parent.name) for path in texts])
    studied = written.select(
        (under_study(written.texts) & written.texts["workflow"].isin(listed["workflow"])).to_numpy()
    )
    with threadpool_limits(1):
        placed = place_tables(concatenate([human, studied, rewrites]), calibration, [], dating)
    scores = placed.pop("variant_scores")
    sources = dict(zip(listed["id"], listed["source"], strict=True))
    compared = comparisons(scores[scores["workflow"].isin(listed["workflow"])], sources, condition, control, settings)
    placed["scores"] = placed["scores"].merge(listed[["id", "source", "share_rewritten"]], how="left", on="id")
    joined = placed["scores"][under_study(placed["scores"]) & placed["scores"]["workflow"].isin(listed["workflow"])]
    placed["arrival"] = arrival(joined.filter(regex="^(?!label:)"), control, settings.confidence)
    for name, table in (placed | compared).items():
        write_table(tables.named(name), table)


if __name__ == "__main__":
    run_job(join)
