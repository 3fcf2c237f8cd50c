"""Openings of generated texts."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from periodlab.corpus.manifest import generated_texts
from periodlab.corpus.readers import read_document

WORDS = 130
MAX_ROWS = 4
_MAX_CHARACTERS = 12 * WORDS


@dataclass(frozen=True)
class Sample:
    id: str
    condition: str
    position: float | None
    paragraphs: list[str]


def opening(file: Path) -> list[str]:
    paragraphs, left = [], WORDS
    for paragraph in read_document(file).body:
        words = paragraph.text.split()
        paragraphs.append(" ".join(words[:left])[:_MAX_CHARACTERS] + (" …" if len(words) > left else ""))
        if (left := left - len(words)) <= 0:
            break
    return paragraphs


def quotable(scores: pd.DataFrame, manifests: Iterable[Path]) -> pd.DataFrame:
    """The scored texts of conditions that a model wrote, in order of position, with their `file`."""
    texts = scores.dropna(subset=["workflow", "condition", "position"]).sort_values(["position", "id"])
    known = generated_texts(manifests)
    # An id that two corpora share has its corpus before it.
    found = [
        known.get((corpus, id_)) or known.get((corpus, id_.removeprefix(f"{corpus}/")))
        for corpus, id_ in zip(texts["corpus"], texts["id"], strict=True)
    ]
    return texts.assign(file=pd.Series([text and text.file for text in found], texts.index, object)).dropna(
        subset="file"
    )


def sample(text: pd.Series) -> Sample:
    return Sample(text["id"], text["condition"], text["position"], opening(text["file"]))


def side_by_side(texts: pd.DataFrame, control: str) -> dict[str, list[Sample]]:
    """For each of a few workflows, the middle text of a condition, and its nearest counterpart in each other one."""
    samples = {}
    for workflow, own in list(texts.groupby("workflow"))[:MAX_ROWS]:
        conditions = sorted(set(own["condition"]), key=lambda name: (name != control, name))
        first = _middle(own[own["condition"] == conditions[-1]])
        samples[str(workflow)] = [sample(_counterpart(own[own["condition"] == name], first)) for name in conditions]
    return samples


def _middle(texts: pd.DataFrame) -> pd.Series:
    return texts.iloc[(len(texts) - 1) // 2]


def _counterpart(texts: pd.DataFrame, other: pd.Series) -> pd.Series:
    alike = (texts[texts[column] == other[column]] for column in ("id", "pair", "premise"))
    return _middle(next((some for some in alike if len(some)), texts))
