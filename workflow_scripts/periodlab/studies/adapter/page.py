"""The facts that the page gives about the adapter study."""

import json
from typing import Any

from periodlab.config.study import Study
from periodlab.corpus.listing.authors import OWN_AUTHOR
from periodlab.report.exhibits import Exhibits, rows
from periodlab.report.samples import MAX_ROWS, quotable, sample
from periodlab.studies.period.finding import findings

# With fewer modern paragraphs or training pairs than these, the study is called a demonstration.
FEW_INPUTS = 100
FEW_PAIRS = 1000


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
    return {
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


def _join(study: Study, exhibits: Exhibits) -> dict[str, Any]:
    assert study.period and study.adapter
    control, condition = study.period.control, study.adapter.evaluation.join.condition
    scores, *tables = (exhibits.read(f"adapter/join/{name}") for name in ("scores", "effects", "across_workflows"))
    confidence = study.period.inference.confidence

    def against(name: str) -> list[Any]:
        effects, across = (table[table["control"] == name] for table in tables)
        return findings(effects, across, confidence)

    rewrites = scores.dropna(subset="source")
    folders = [study.results / folder for folder in ("novels", "adapter/rewritten")]
    manifests = [folder / f"{name}/manifest.csv" for name in set(rewrites["workflow"]) for folder in folders]
    texts = quotable(scores, manifests).set_index("id", drop=False)
    most = texts[texts["source"].isin(texts.index) & (texts["share_rewritten"] > 0)]
    most = most.sort_values("share_rewritten", ascending=False, kind="stable")
    return {
        "gains": [item for item in against(control) if item.condition == condition],
        "prompts": [item for item in against(condition) if item.overall],
        "novels": len(rewrites),
        "share": rewrites["share_rewritten"].mean(),
        "openings": {
            text["workflow"]: [sample(texts.loc[text["source"]]), sample(text)]
            for _, text in most.drop_duplicates("workflow").head(MAX_ROWS).iterrows()
        },
    }
