import tracemalloc
from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics.pairwise import cosine_similarity

from periodlab.config.simulation import Comparisons
from periodlab.core.tables import read_table, write_rows
from periodlab.corpus.manifest import NO_FILE, Text, write_manifest
from periodlab.stats.jackknife import mean_of_pairs
from periodlab.studies.simulation.compare import similarity as module
from periodlab.studies.simulation.compare.compare_similarity import compare_similarity
from periodlab.studies.simulation.compare.similarity import Similarities
from periodlab.studies.simulation.compare.text_groups import Group, find_groups, read_texts
from periodlab.studies.simulation.embed.vectors import write_vectors
from tests.fixtures import definitions
from tests.fixtures.jobs import tables_of
from tests.fixtures.simulated_embeddings import SCENES, rejection_rates


def unit_length(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


@pytest.fixture
def scene():
    rng = np.random.default_rng(0)
    vectors, units = unit_length(rng.normal(1, 1, (60, 37))), rng.integers(0, 14, 60)
    groups = [Group(name, "cell", np.arange(*span)) for name, span in (("a", (0, 25)), ("b", (25, 55)), ("c", (9, 40)))]
    return vectors, units, groups


@pytest.mark.parametrize("numbers", [700, 2**23])
def test_means_and_spreads_match_every_pair_worked_out(scene, numbers, monkeypatch):
    monkeypatch.setattr(module, "_BLOCK_NUMBERS", numbers)
    vectors, units, (a, b, c) = scene
    found, cosines = Similarities(vectors, np.ones(60, bool), units, [a, b, c]), cosine_similarity(vectors)
    for first, second in ((a, a), (c, c), (a, b)):
        pairs = list(combinations(first.rows, 2) if first is second else product(first.rows, second.rows))
        values = [cosines[pair] for pair in pairs]
        expected = (len(values), np.mean(values), np.std(values, ddof=1))
        assert found.all_pairs(first, second) == pytest.approx(expected, abs=1e-5)
        apart = [cosines[i, j] for i, j in pairs if units[i] != units[j]]
        assert found.apart(first, second).value == pytest.approx(np.mean(apart), abs=1e-6)
    together = [cosines[i, j] for i, j in combinations(a.rows, 2) if units[i] == units[j]]
    assert found.together(a).value == pytest.approx(np.mean(together), abs=1e-6)


def test_the_jackknife_is_what_leaving_each_unit_out_gives(scene):
    vectors, units, groups = scene
    a, b, _ = groups

    def estimate(present):
        found = Similarities(vectors, present, units, groups)
        return found.apart(a, a) - found.apart(a, b)

    whole = estimate(np.ones(60, bool))
    changes = np.array([estimate(units != unit).value - whole.value for unit in range(14)])
    assert whole.error_and_freedom()[0] == pytest.approx(np.sqrt(13 / 14 * changes @ changes), rel=0.03)


def test_a_difference_of_plain_means_is_welchs_test():
    values, first = np.random.default_rng(1).normal(size=20) * np.repeat([1, 3], [13, 7]), np.arange(20) < 13
    one, other = (mean_of_pairs(values[s].sum(), s.sum(), values * s, 1.0 * s, s) for s in (first, ~first))
    welch = stats.ttest_ind(values[first], values[~first], equal_var=False)
    assert (one - other).p() == pytest.approx(welch.pvalue)
    assert (one - other).interval(0.9) == pytest.approx(tuple(welch.confidence_interval(0.9)))


@pytest.mark.parametrize("width", [4, 50])
def test_the_separation_of_pairs_is_scipys_sign_flip_test(width):
    rng = np.random.default_rng(2)
    vectors = unit_length(np.tile(rng.normal(size=(10, width)), (2, 1)) + rng.normal(size=(20, width)))
    a, b = Group("a", "cell", np.arange(10)), Group("b", "cell", np.arange(10, 20))
    found = Similarities(vectors, np.ones(20, bool), np.arange(20) % 10, [a, b]).separation_test(a, b, 20_000, rng)
    differences = vectors[:10].astype(float) - vectors[10:]
    exact = stats.permutation_test(
        [np.ones(10)], lambda signs: np.square(signs @ differences).sum(), permutation_type="samples",
        alternative="greater", vectorized=False,
    )  # fmt: skip
    assert found.p == pytest.approx(exact.pvalue, abs=0.015)


@pytest.mark.parametrize("name", ["books against chapters", "dated against undated"])
def test_a_true_null_is_rejected_about_one_time_in_twenty(name):
    for measure, rate in rejection_rates(SCENES[name], trials=400).items():
        assert 0.02 <= rate <= 0.085, measure


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Books and chapters whose openings vary alike; whole books are averages, and so look more alike."""
    folder, rng = tmp_path_factory.mktemp("tables"), np.random.default_rng(3)
    genres = {genre: rng.normal(size=40) + 2 for genre in ("crime", "sea")}
    lives, texts, entries = rng.normal(size=(12, 40)), [], []

    def add(text, centre, chunks):
        parts = unit_length(centre + 2 * rng.normal(size=(chunks, 40)))
        rest = {"after_100": unit_length(parts[1:].sum(axis=0))} if chunks > 1 else {}
        texts.append(text)
        entries.append({"tokens": 100 * chunks, "whole": unit_length(parts.sum(axis=0)), "first_100": parts[0], **rest})

    for genre, number in product(genres, range(40)):
        book = Text(f"{genre}{number}", NO_FILE, "books", f"{genre} {number}", year=1900 + number, genre=genre)
        add(book, genres[genre] + rng.normal(size=40), 10)
    for number in range(72):
        facts = {"genre": "crime", "model": "m", "persona": f"p{number % 12}"}
        year = 1950 if number < 36 else None
        add(
            Text(f"c{number}", NO_FILE, condition="complex", year=year, **facts),
            genres["crime"] + lives[number % 12],
            1,
        )
    for number, event in product(range(12), ("left", "stayed")):
        facts = {"genre": "crime", "model": "m", "persona": f"p{number}", "pair": str(number), "wording": event}
        if (number, event) != (0, "left"):
            centre = genres["crime"] + lives[number] + (event == "left") * genres["sea"]
            add(Text(f"{event}{number}", NO_FILE, condition="voyage", **facts), centre, 1)
    write_manifest(folder / "texts.csv", texts)
    shards = [folder / f"{shard}.npz" for shard in range(3)]
    for shard, part in zip(shards, (slice(0, None, 2), slice(1, None, 2), slice(0)), strict=True):
        write_vectors(shard, [text.id for text in texts[part]], entries[part], [100, 900])
    guesses = [{"persona": f"p{number}", "unmasked": number < 5 if number else None} for number in range(12)]
    write_rows(folder / "biographies.csv", ["persona", "unmasked"], guesses)
    settings = Comparisons(matched_tokens=[100, 900], opening_tokens=[100, 900])
    outputs = tables_of("compare_similarity", folder)
    compare_similarity(folder / "texts.csv", shards, [folder / "biographies.csv"], settings, outputs)
    return folder, entries


def contrast(tables, question, measure, length="whole", first="AI: crime / complex / m"):
    table = read_table(tables[0] / "contrasts.csv")
    table = table[table["first"].str.startswith(first)]
    (row,) = table.query("question == @question and measure == @measure and length == @length").to_dict("records")
    return row


def test_matching_lengths_removes_the_diversity_that_averaging_makes(tables):
    assert contrast(tables, "source", "within")["high"] < -0.2
    matched = contrast(tables, "source", "within", "100")
    assert abs(matched["difference"]) < 0.06


def test_a_null_comes_with_the_largest_difference_that_the_data_allow(tables):
    row = contrast(tables, "date", "within")
    assert row["p"] > 0.05
    assert row["at_most"] == max(-row["low"], row["high"]) < 0.1
    assert contrast(tables, "period", "within", first="human: sea")["second"] == "human: sea (from 1920)"


def test_planted_effects_are_found(tables):
    assert contrast(tables, "same biography", "within")["low"] > 0
    unmasked = contrast(tables, "unmasked", "within")
    assert (unmasked["first_units"], unmasked["second_units"]) == (4, 7)
    event = contrast(tables, "event", "separation", first="AI: crime / voyage")
    assert (event["first_units"], event["second_units"]) == (11, 11)
    assert event["p"] < 0.02
    nearest = read_table(tables[0] / "nearest.csv").query("prompt == 'complex'")
    assert set(nearest["nearest"]) == set(nearest["nearest_centre"]) == {"crime"}
    assert (nearest["low"] > 0).all()


def test_holm_adjusts_within_each_length_question_and_measure(tables):
    families = read_table(tables[0] / "contrasts.csv").dropna(subset="p").groupby(["length", "question", "measure"])
    assert families.size().max() > 1
    for _, family in families:
        assert list(family["p_holm"]) == pytest.approx(definitions.holm(family["p"]))


def test_openings_are_compared_with_the_whole_the_rest_and_other_books(tables):
    folder, entries = tables
    first, whole, rest = (
        np.array([entry[part] for entry in entries[:40]]) for part in ("first_100", "whole", "after_100")
    )
    (row,) = read_table(folder / "openings.csv").query("genre == 'crime'").to_dict("records")
    to_rests = cosine_similarity(first, rest)
    assert row["to_whole"] == pytest.approx(cosine_similarity(first, whole).diagonal().mean(), abs=1e-6)
    assert row["to_rest"] == pytest.approx(to_rests.diagonal().mean(), abs=1e-6)
    assert row["to_others"] == pytest.approx(to_rests[~np.eye(40, dtype=bool)].mean(), abs=1e-6)
    assert row["finds_own_book"] == (to_rests.argmax(axis=1) == np.arange(40)).mean()
    assert 0 < row["low"] < row["lead"] < row["high"]


def test_texts_share_a_unit_by_author_or_biography_and_not_by_model(tmp_path):
    authors = ["Austen, Jane", "Jane Austen", "", ""]
    texts = [Text(f"b{n}", NO_FILE, "books", author, genre="NA") for n, author in enumerate(authors)]
    personas = ["Jane Austen", "Jane Austen", "", ""]
    texts += [Text(f"c{n}", NO_FILE, author="m", model="m", persona=name) for n, name in enumerate(personas)]
    write_manifest(tmp_path / "texts.csv", texts)
    table = read_texts(tmp_path / "texts.csv")
    assert table["unit"].tolist() == [0, 0, 1, 2, 3, 3, 4, 5]
    assert [group.name for group in find_groups(table)] == ["human: NA", "AI: m"]


def test_ten_times_the_papers_texts_need_no_matrix_of_pairs():
    count, rng = 65_540, np.random.default_rng(4)
    vectors = unit_length(rng.normal(1, 1, (count, 16)))
    a, b = (Group("", "", rows) for rows in np.array_split(np.arange(count), 2))
    tracemalloc.start()
    found = Similarities(vectors, np.ones(count, bool), np.arange(count), [a, b])
    pairs, mean, _ = found.all_pairs(a, b)
    found.separation_test(a, b, 299, rng)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (pairs, mean) == (count**2 // 4, pytest.approx(found.apart(a, b).value))
    # One byte for each pair would be 4,300 MB.
    assert peak < 100e6
