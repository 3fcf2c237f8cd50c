import numpy as np
import pytest

from periodlab.config.simulation import Comparisons, Lexical
from periodlab.core.job import Files
from periodlab.core.tables import read_table, write_rows, write_table
from periodlab.corpus.manifest import NO_FILE, Text, write_manifest
from periodlab.report.exhibits import Exhibits
from periodlab.report.plotting import Tables
from periodlab.studies.simulation.compare.compare_similarity import compare_similarity
from periodlab.studies.simulation.compare.compare_words import compare_words
from periodlab.studies.simulation.compare.projection import COLUMNS
from periodlab.studies.simulation.compare.text_groups import read_texts
from periodlab.studies.simulation.compare.word_file import write_word_counts
from periodlab.studies.simulation.embed.vectors import write_vectors
from periodlab.studies.simulation.figures import plot_simulation as figures
from tests.fixtures.jobs import figure_files, tables_of

FIGURES = "similarity genres contrasts openings map lexical"


def study(folder, prompts):
    """The tables of two human genres, and of chapters in each genre under each prompt, which overuse `whisper`."""
    rng, texts = np.random.default_rng(0), []
    for genre in ("sea", "war"):
        texts += [Text(f"{genre}{n}", NO_FILE, "fic", f"{genre} {n}", year=1950 + n, genre=genre) for n in range(10)]
        for prompt in prompts:
            labels = {"genre": genre, "condition": prompt, "model": "m"}
            texts += [Text(f"{genre}{prompt}{n}", NO_FILE, persona=f"{genre}{n // 2}", **labels) for n in range(16)]
    write_manifest(manifest := folder / "texts.csv", texts)
    guesses = [{"persona": f"{genre}{n}", "unmasked": n % 2 == 0} for genre in ("sea", "war") for n in range(7)]
    write_rows(biographies := folder / "biographies.csv", ["persona", "unmasked"], guesses)

    centres = [[text.genre == "sea", text.genre == "war", bool(text.model), 1] for text in texts]
    vectors = (centres + rng.normal(0, 0.2, (3, len(texts), 4))).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True)
    entries = [
        {"tokens": np.array(200), "whole": a, "first_64": b, "after_64": c} for a, b, c in zip(*vectors, strict=True)
    ]
    write_vectors(shard := folder / "vectors.npz", [text.id for text in texts], entries, [64])
    settings, tables = Comparisons(matched_tokens=[64], opening_tokens=[64]), tables_of("compare_similarity", folder)
    compare_similarity(manifest, [shard], [biographies], settings, tables)

    with (counts := folder / "counts.bin").open("wb") as stream:
        vocabulary = {}
        for text in texts:
            uses = {f"word{rank}": 1 + rng.poisson(100 / rank) for rank in range(1, 60)}
            write_word_counts(stream, vocabulary, text.id, uses | {"whisper": 30 if text.model else 1})
    compare_words(manifest, counts, Lexical(), folder / "lexical.csv")
    # Two dimensions of the vectors stand in for UMAP's, which takes a minute to compile.
    write_table(folder / "projection.csv", read_texts(manifest).assign(x=vectors[0, :, 0], y=vectors[0, :, 2])[COLUMNS])
    return Files([*tables, folder / "lexical.csv", folder / "projection.csv"])


def reasons(folder, tables):
    figures.plot(tables, figure_files(folder / "simulation/figures", FIGURES))
    return {name: Exhibits(folder, {}).figure(f"simulation/figures/{name}")["reason"] for name in FIGURES.split()}


def test_the_figures_show_the_tables(tmp_path):
    files = study(tmp_path, ["basic", "complex"])
    assert not any(reasons(tmp_path, files).values())

    within = read_table(tmp_path / "similarity.csv").query("kind == 'within' and length == 'whole'")
    axes = figures.plot_similarity(Tables(files)).axes[0]
    x, y = axes.lines[0].get_data()
    names = [axes.get_yticklabels()[round(row)].get_text() for row in y]
    assert len(names) == 6 and list(x) == pytest.approx(list(within.set_index("first")["apart"][names]))

    for axes in figures.plot_lexical(Tables(files)).axes:
        assert axes.texts[-1].get_text() == "whisper  100%"


def test_without_chapters_the_figures_that_need_them_give_the_reason(tmp_path):
    found = reasons(tmp_path, study(tmp_path, []))
    assert {name for name, reason in found.items() if reason} == {"genres", "lexical"}
