"""Openings of generated texts."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from periodlab.corpus.manifest import generated_texts
from periodlab.corpus.readers import read_document

WORDS, SUMMARY_WORDS = 130, 85
MAX_ROWS = 4
_MAX_CHARACTERS = 12 * WORDS
_SHORTEST_LINE = 14


@dataclass(frozen=True)
class Sample:
    id: str
    condition: str
    position: float | None
    paragraphs: list[str]
    year: float | None = None
    strangeness_ratio: float | None = None


def opening(file: Path, length: int = WORDS) -> list[str]:
    paragraphs, left = [], length
    for paragraph in read_document(file).body:
        words = paragraph.text.split()
        paragraphs.append(" ".join(words[:left])[:_MAX_CHARACTERS] + (" …" if len(words) > left else ""))
        # A line of dialogue takes up more of the page than its words do.
        if (left := left - max(len(words), _SHORTEST_LINE)) <= 0:
            break
    return paragraphs


def quotable(scores: pd.DataFrame, manifests: Iterable[Path]) -> pd.DataFrame:
    """The scored texts that a model wrote, in order of position, with their `file`."""
    texts = scores.dropna(subset="position").sort_values(["position", "id"])
    known = generated_texts(manifests)
    # An id that two corpora share has its corpus before it.
    found = [
        known.get((corpus, id_)) or known.get((corpus, id_.removeprefix(f"{corpus}/")))
        for corpus, id_ in zip(texts["corpus"], texts["id"], strict=True)
    ]
    return texts.assign(file=pd.Series([text and text.file for text in found], texts.index, object)).dropna(
        subset="file"
    )


def sample(text: pd.Series, words: int = WORDS, heading: str = "") -> Sample:
    place = [None if pd.isna(text[name]) else text[name] for name in ("year", "strangeness_ratio")]
    return Sample(text["id"], heading or text["condition"], text["position"], opening(text["file"], words), *place)


def side_by_side(texts: pd.DataFrame, control: str, words: int = WORDS) -> dict[str, list[Sample]]:
    """For each of a few workflows, the middle text of a condition, and its nearest counterpart in each other one."""
    samples = {}
    for workflow, own in list(texts.groupby("workflow"))[:MAX_ROWS]:
        conditions = sorted(set(own["condition"]), key=lambda name: (name != control, name))
        first = middle(own[own["condition"] == conditions[-1]])
        samples[str(workflow)] = [
            sample(_counterpart(own[own["condition"] == name], first), words) for name in conditions
        ]
    return samples


def middle(texts: pd.DataFrame) -> pd.Series:
    return texts.iloc[(len(texts) - 1) // 2]


def _counterpart(texts: pd.DataFrame, other: pd.Series) -> pd.Series:
    alike = (texts[texts[column] == other[column]] for column in ("id", "pair", "premise"))
    return middle(next((some for some in alike if len(some)), texts))
