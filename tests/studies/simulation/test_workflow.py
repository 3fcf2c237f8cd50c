import os
import random
import subprocess
import sys

import pytest

from periodlab.layout import import_path
from tests.fixtures.fake_openai import FakeOpenAI
from tests.studies.simulation.test_writing import reply
from tests.workflow.study import Study

TOPICS = {"crime": "knife witness alibi inspector", "sea": "mast harbour gale anchor"}


def test_a_paid_study_runs_from_books_to_figures(tmp_path):
    rng, rows = random.Random(0), ["file,author,genre,year"]
    for number, genre in enumerate(["crime"] * 4 + ["sea"] * 3):
        words = rng.choices(f"the and of she with {TOPICS[genre]}".split(), k=150)
        (tmp_path / f"{number}.txt").write_text(" ".join(words) + ".\n")
        rows.append(f"{number}.txt,Author {'BCDEFGH'[number]},{genre},{1900 + number}")
    (tmp_path / "books.csv").write_text("\n".join(rows))
    row = {"genres": ["crime"], "models": ["m"], "chapters": 6, "max_tokens": 500}
    simulation = {
        "corpora": ["books"],
        "biographies": {"model": "m", "guesser": "m"},
        "design": [{"prompt": "complex", **row}, {"prompt": "basic", "style": "basic", **row}],
        "min_words": 20,
        "embedding": {"model": "sentence-transformers/all-MiniLM-L6-v2", "prefix": "{instruction} "},
        "comparisons": {"matched_tokens": [32], "opening_tokens": [32]},
    }
    with FakeOpenAI(reply) as api:
        model = {"name": "m", "model": "m", "backend": "openai_batch", "base_url": api.url, "billed": True}
        config = {"corpora": [{"name": "books", "manifest": "books.csv"}], "simulation": simulation}
        config |= {"models": [model | {"poll_seconds": 0.01}], "budget": {"max_tokens": 10**6}}
        study = Study(tmp_path, config)
        assert "check_budget" in study.run("simulation").rules
        assert len(api.billed) == 4 + 4 + 12
    assert study.table("simulation/groups").set_index("group")["texts"].to_dict() == {
        "human: crime": 4,
        "human: sea": 3,
        "group: books": 7,
        "AI: crime / basic / m": 6,
        "AI: crime / complex / m": 6,
        "AI: crime": 12,
    }
    assert (
        study.table("simulation/contrasts").query("question == 'source' and measure == 'separation'")["low"].min() > 0
    )
    assert study.table("simulation/lexical").query("word == 'rain'")["z"].max() < 0
    assert len(list(tmp_path.glob("results/simulation/figures/*.png"))) == 6


@pytest.mark.parametrize("exact_texts", [4096, 0])
def test_generated_texts_are_placed_on_a_map_that_they_do_not_shape(exact_texts):
    check = f"""
import numpy as np
from periodlab.studies.simulation.compare import projection
projection.EXACT_TEXTS, place = {exact_texts}, projection.place
rng = np.random.default_rng(0)
kinds = np.arange(12) % 2
vectors = (np.eye(5)[kinds] + 0.05 * rng.normal(size=(12, 5))).astype("float32")
vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
points, alone = place(vectors, np.arange(12) < 8), place(vectors[:8], np.ones(8, bool))
assert np.array_equal(points[:8], alone)
assert (kinds[np.linalg.norm(points[8:, None] - alone, axis=2).argmin(axis=1)] == kinds[8:]).all()
"""
    # Twelve points take less time uncompiled than compiling does.
    variables = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(import_path())}
    subprocess.run([sys.executable, "-c", check], env=variables, check=True)
