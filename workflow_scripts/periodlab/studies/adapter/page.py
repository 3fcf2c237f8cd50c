"""The facts that the page gives about the adapter study."""

import json
from typing import Any

from periodlab.config.study import Study
from periodlab.corpus.listing.authors import OWN_AUTHOR
from periodlab.report.exhibits import Exhibits, rows
from periodlab.report.samples import MAX_ROWS, quotable, sample
from periodlab.stats.verdicts import Verdict, verdict
from periodlab.studies.adapter.finding import QUESTION, arrival_sentence
from periodlab.studies.period.finding import Findings
from periodlab.studies.period.sentences import Telling

# With fewer modern paragraphs or training pairs than these, the study is called a demonstration.
FEW_INPUTS = 100
FEW_PAIRS = 1000
# Fewer paragraphs than this give too narrow an interval to judge by.
MIN_PARAGRAPHS = 10


def facts(study: Study, exhibits: Exhibits, files: list[str]) -> dict[str, Any]:
    folder, read = study.results / "adapter", exhibits.read
    systems = {row["system"]: row for row in rows(read("adapter/evaluation"))}
    trained = {row["adapter"]: row for row in rows(read("adapter/adapters"))}
    contrasts = rows(read("adapter/contrasts").query("measure == 'position'"))
    made = {
        name for name in ("dropped.csv", "published.json", "join/scores.csv") if (folder / name).as_posix() in files
    }
    books = read("adapter/partition")
    dropped = read("adapter/dropped").groupby("reason")["count"].sum().to_dict() if "dropped.csv" in made else {}
    for own, name in ((systems.values(), "position_shift"), (contrasts, "difference")):
        for row in own:
            row["verdict"] = by_interval(row, name, systems["modern"]["passages"])
    return {
        "QUESTION": QUESTION,
        "systems": systems,
        "trained": trained,
        "contrasts": {(row["system"], row["against"]): row for row in contrasts},
        "judge": rows(read("adapter/judge"))[0],
        "gate": {row["fault"]: row for row in rows(read("adapter/gate")) if row["part"] == "gate"},
        "authors": books.groupby("set")["author_key"].nunique().to_dict(),
        "unsigned": int((books["author_key"].str.startswith("book:") & (books["author"] != OWN_AUTHOR)).sum()),
        "few_inputs": systems["modern"]["passages"] < FEW_INPUTS,
        "few_pairs": "main" in trained and trained["main"]["pairs"] < FEW_PAIRS,
        "dropped": sorted(dropped.items(), key=lambda item: -item[1]),
        "entailment": json.loads((folder / "entailment.json").read_bytes()),
        "published": json.loads((folder / "published.json").read_bytes()) if "published.json" in made else None,
        "join": _join(study, exhibits) if "join/scores.csv" in made else None,
    }


def by_interval(row: dict[str, Any], name: str, paragraphs: int) -> Verdict:
    """These comparisons have no test besides their interval."""
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    if low is None or paragraphs < MIN_PARAGRAPHS:
        return "too_few"
    return verdict(row[name], low, high, float(low <= 0 <= high), 0.95)


def _join(study: Study, exhibits: Exhibits) -> dict[str, Any]:
    assert study.period and study.adapter
    control, condition = study.period.control, study.adapter.evaluation.join.condition
    scores, *tables = (
        exhibits.read(f"adapter/join/{name}") for name in ("scores", "effects", "paired", "across_workflows")
    )
    ends = study.period.calibration.period.title(), study.period.calibration.modern.title()
    telling = Telling(scores, exhibits.labels, *ends, study.period.inference.confidence)
    gains = Findings.read(
        *(table[(table["control"] == control) & (table["condition"] == condition)] for table in tables)
    )
    prompts = Findings.read(*(table[table["control"] == condition] for table in tables))
    rewrites = scores.dropna(subset="source")
    folders = [study.results / folder for folder in ("novels", "adapter/rewritten")]
    manifests = [folder / f"{name}/manifest.csv" for name in set(rewrites["workflow"]) for folder in folders]
    texts = quotable(scores, manifests).set_index("id", drop=False)
    most = texts[texts["source"].isin(texts.index) & (texts["share_rewritten"] > 0)]
    most = most.sort_values("share_rewritten", ascending=False, kind="stable")
    return {
        "answer": arrival_sentence(rows(exhibits.read("adapter/join/arrival")), condition, control, telling),
        "gains": telling.summary(gains) if gains.lead else [],
        "prompts": prompts.averages or prompts.moves,
        "novels": len(rewrites),
        "share": rewrites["share_rewritten"].mean(),
        "openings": {
            text["workflow"]: [sample(texts.loc[text["source"]]), sample(text)]
            for _, text in most.drop_duplicates("workflow").head(MAX_ROWS).iterrows()
        },
    }
