"""The job that maps the human texts with UMAP, and then places the generated ones on that map."""

import warnings
from importlib import import_module
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from periodlab.core.job import run_job
from periodlab.core.tables import write_table
from periodlab.studies.simulation.compare.text_groups import read_texts
from periodlab.studies.simulation.embed.vectors import read_vectors

MIN_TEXTS = 8
NEIGHBOURS = 15
# Below this UMAP takes every distance, a pair at a time, and a matrix product gives the same many times faster.
EXACT_TEXTS = 4096
COLUMNS = ["id", "source", "group", "genre", "prompt", "model", "x", "y"]


def place(vectors: NDArray[np.float32], human: NDArray[np.bool_]) -> NDArray[np.float64]:
    """A point for each unit vector. Only human texts shape the map; with too few of those, every point is NaN."""
    points = np.full((len(vectors), 2), np.nan)
    if human.sum() >= MIN_TEXTS:
        # The first import compiles for most of a minute; numba keeps the result beside the package.
        umap = import_module("umap")
        neighbours = min(NEIGHBOURS, int(human.sum()) - 1)
        metric, books, generated = "cosine", vectors[human], vectors[~human]
        if len(books) < EXACT_TEXTS:
            metric = "precomputed"
            books, generated = [np.maximum(1 - rows @ books.T, 0) for rows in (books, generated)]
            np.fill_diagonal(books, 0)
        reducer = umap.UMAP(n_neighbors=neighbours, metric=metric, random_state=0, n_jobs=1, compatibility_layout=True)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*precomputed metric")
            points[human] = reducer.fit_transform(books)
            if len(generated):
                points[~human] = reducer.transform(generated)
    return points


def project(texts: Path, vectors: list[Path], table: Path) -> None:
    """Write each text's labels and its point on the map."""
    listed = read_texts(texts)
    points = place(read_vectors(vectors, listed["id"].tolist(), "whole").values, listed["model"].eq("").to_numpy())
    write_table(table, listed.assign(x=points[:, 0], y=points[:, 1])[COLUMNS])


if __name__ == "__main__":
    run_job(project)
