"""The facts that the page gives about the simulation study."""

import json
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import pandas as pd

from periodlab.config.study import Study
from periodlab.corpus.manifest import generated_texts
from periodlab.report.exhibits import Exhibits, rows
from periodlab.report.samples import MAX_ROWS, Sample, opening

# With smaller groups or shorter texts than these, the study is called a demonstration.
FEW_TEXTS = 30
SHORT_TOKENS = 1000
_SIDE_BY_SIDE = 3


def facts(study: Study, exhibits: Exhibits, files: list[str]) -> dict[str, Any]:
    assert study.simulation
    settings, folder, read = study.simulation, study.results / "simulation", exhibits.read
    groups, contrasts, texts = (read(f"simulation/{name}") for name in ("groups", "contrasts", "texts"))
    cells, alpha = groups[groups["level"] == "cell"], round(1 - settings.comparisons.confidence, 9)
    # Pools of cells would count the same texts again.
    contrasts = contrasts[contrasts["first"].isin(cells["group"])]
    source = contrasts[contrasts["question"] == "source"]
    nearest = read("simulation/nearest").query("length == 'whole' and level == 'cell'").dropna(subset="own_rank")
    biographies = read("simulation/biographies") if settings.biographies else None
    return {
        "alike": {
            str(length): tally(own, alpha)
            for length, own in source[source["measure"] == "within"].groupby("length", sort=False)
        },
        "apart": tally(source.query("length == 'whole' and measure == 'separation'"), alpha),
        "prompts": tally(contrasts.query("length == 'whole' and measure == 'within' and question == 'prompt'"), alpha),
        "nearest": rows(nearest),
        "genres": int((groups["level"] == "human genre").sum()),
        "human": int(texts["model"].isna().sum()),
        "generated": int(texts["model"].notna().sum()),
        "cells": len(cells),
        "largest": cells["texts"].max(),
        "median_tokens": cells["median_tokens"].median(),
        "few": bool(cells["texts"].max() < FEW_TEXTS),
        "short": bool(cells["median_tokens"].median() < SHORT_TOKENS),
        "excluded": len(read("simulation/excluded")),
        "biographies": None if biographies is None else _biographies(biographies),
        "embedding": json.loads((folder / "embedding_model.json").read_bytes()),
        "openings": _openings(folder / "texts.csv"),
    }


def tally(contrasts: pd.DataFrame, alpha: float) -> dict[str, Any]:
    """Each contrast with the `sign` that its adjusted test supports, or None if it has no test; and their counts."""
    listed = rows(contrasts)
    for row in listed:
        clear = row["p_holm"] is not None and row["p_holm"] < alpha
        row["sign"] = None if row["p_holm"] is None else clear * (1 if row["difference"] > 0 else -1)
    signs = [row["sign"] for row in listed]
    return {"rows": listed, "tested": len(signs) - signs.count(None), "above": signs.count(1), "below": signs.count(-1)}


def _biographies(table: pd.DataFrame) -> dict[str, int]:
    guessed = table["unmasked"].dropna()
    failed = int(table["fault"].notna().sum())
    return {"total": len(table), "failed": failed, "guessed": len(guessed), "unmasked": int(guessed.sum())}


def _openings(manifest: Path) -> dict[str, list[Sample]]:
    """The first text of each of a few prompts and models, in each of a few genres."""
    texts = sorted(generated_texts([manifest]).values(), key=attrgetter("genre", "model", "condition", "id"))
    samples = {}
    for genre, own in islice(groupby(texts, attrgetter("genre")), MAX_ROWS):
        firsts = [next(cell) for _, cell in islice(groupby(own, attrgetter("model", "condition")), _SIDE_BY_SIDE)]
        samples[genre] = [
            Sample(text.id, ", ".join(filter(None, [text.condition, text.model])), None, opening(text.file))
            for text in firsts
        ]
    return samples
