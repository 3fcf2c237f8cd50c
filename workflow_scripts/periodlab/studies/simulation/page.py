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
from periodlab.stats.verdicts import verdict

# With smaller groups or shorter texts than these, the study is called a demonstration.
FEW_TEXTS = 30
SHORT_TOKENS = 1000
_SIDE_BY_SIDE = 3


def facts(study: Study, exhibits: Exhibits, files: list[str]) -> dict[str, Any]:
    assert study.simulation
    settings, folder, read = study.simulation, study.results / "simulation", exhibits.read
    groups, contrasts, texts = (read(f"simulation/{name}") for name in ("groups", "contrasts", "texts"))
    cells, confidence = groups[groups["level"] == "cell"], settings.comparisons.confidence
    # Pools of cells would count the same texts again.
    contrasts = contrasts[contrasts["first"].isin(cells["group"])]
    source = contrasts[contrasts["question"] == "source"]
    nearest = read("simulation/nearest").query("length == 'whole' and level == 'cell'").dropna(subset="own_rank")
    biographies = read("simulation/biographies") if settings.biographies else None
    return {
        "alike": {
            str(length): tally(own, confidence)
            for length, own in source[source["measure"] == "within"].groupby("length", sort=False)
        },
        "apart": tally(source.query("length == 'whole' and measure == 'separation'"), confidence),
        "prompts": tally(
            contrasts.query("length == 'whole' and measure == 'within' and question == 'prompt'"), confidence
        ),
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


def tally(contrasts: pd.DataFrame, confidence: float) -> dict[str, Any]:
    """Each contrast with its `verdict`, and the number that were tested and that have each."""
    listed, numbers = rows(contrasts), contrasts[["difference", "low", "high", "p_holm"]].to_numpy(float)
    for row, (difference, low, high, p) in zip(listed, numbers, strict=True):
        row["verdict"] = "too_few" if pd.isna(p) else verdict(difference, low, high, p, confidence)
    kinds = [row["verdict"] for row in listed]
    counts = {"above": kinds.count("higher"), "below": kinds.count("lower"), "borderline": kinds.count("borderline")}
    return {"rows": listed, "tested": len(kinds) - kinds.count("too_few"), **counts}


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
