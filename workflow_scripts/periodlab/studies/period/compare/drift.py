"""Position along each text, and along the mean text of each group and condition."""

from typing import Any

import numpy as np
import pandas as pd
from statsmodels.stats.weightstats import DescrStatsW

from periodlab.core.tables import NOT_APPLICABLE
from periodlab.grammar.counts import Counts
from periodlab.stats.arrays import Floats
from periodlab.stats.scale import Scale
from periodlab.studies.period.compare.populations import KEYS, ORDER, keyed

SEGMENTS = 5
_CHAPTER_COLUMNS = ["id", *KEYS, "chapter", "offset", "tokens", "position", "trend", "note"]
_MEAN_COLUMNS = [*KEYS, "texts", "offset", "position", "low", "high", "trend", "trend_low", "trend_high", "note"]


def segment_means(edges: Floats, positions: Floats) -> Floats:
    """The mean position in each equal part of a text, where a block stands for the stretch between its two edges."""
    area = np.append(0, np.cumsum(positions * np.diff(edges)))
    return np.asarray(np.diff(np.interp(np.linspace(0, 1, SEGMENTS + 1), edges, area)) * SEGMENTS)


def drift_tables(counts: Counts, scale: Scale, scores: pd.DataFrame, confidence: float) -> dict[str, pd.DataFrame]:
    """Drift by text and by population. Each text's blocks average to its position in `scores`."""
    blocks = counts.blocks.groupby("id").indices if scale.part == "all" else {}
    offsets, numbers = counts.blocks["offset"].to_numpy(float), counts.blocks["chapter"].to_numpy()
    chapters: list[tuple[Any, ...]] = []
    curves = {}
    for text in keyed(scores)[["id", *KEYS, "position"]].to_dict("records"):
        own = np.asarray(blocks.get(text["id"], []), dtype=np.intp)
        own = own[counts.block[own, 0] > 0]
        if len(own) < 2:
            continue
        positions, tokens = scale.position(counts.block[own]), counts.block[own, 0].astype(float)
        # This moves only a calibration text, to its out-of-fold position.
        positions += text["position"] - np.average(positions, weights=tokens)
        edges = np.concatenate([[0], offsets[own][1:], [1]])
        along = (edges[:-1] + edges[1:]) / 2
        # The least-squares change from start to end, with blocks weighted by length.
        slope = np.polyfit(along, positions, 1, w=np.sqrt(tokens))[0]
        curves[text["id"]] = np.append(segment_means(edges, positions), slope)
        # A text without headings is shown in equal parts instead.
        sections = numbers[own] if np.ptp(numbers[own]) else (along * SEGMENTS).astype(int)
        _, first, section = np.unique(sections, return_index=True, return_inverse=True)
        sums = [np.bincount(section, tokens * values) for values in (1, along, positions)]
        chapters += [
            (*(text[key] for key in ("id", *KEYS)), int(name), at / n, int(n), total / n, slope, "")
            for name, n, at, total in zip(numbers[own][first], *sums, strict=True)
        ]

    means: list[tuple[Any, ...]] = []
    for (workflow, condition, group), members in keyed(scores[scores["id"].isin(curves)]).groupby(ORDER):
        # Texts by one author, or from one premise, are not independent.
        cluster = members["premise" if workflow else "author_key"]
        values = pd.DataFrame([curves[name] for name in members["id"]], members.index)
        values = values.groupby([cluster, members["id"].where(cluster == "", "")]).mean()
        sample = DescrStatsW(values.to_numpy())
        limits = sample.tconfint_mean(1 - confidence) if len(values) > 1 else np.full((2, SEGMENTS + 1), np.nan)
        *segments, whole = zip(sample.mean, *limits, strict=True)
        names = (group, workflow, condition, len(members))
        means += [(*names, (i + 0.5) / SEGMENTS, *part, *whole, "") for i, part in enumerate(segments)]

    reason = "no text has two or more counted blocks" if scale.part == "all" else "blocks are not counted as narration"
    none = [{"note": f"{NOT_APPLICABLE}{reason}"}]
    return {
        "drift": pd.DataFrame(chapters or none, columns=_CHAPTER_COLUMNS),
        "drift_means": pd.DataFrame(means or none, columns=_MEAN_COLUMNS),
    }
