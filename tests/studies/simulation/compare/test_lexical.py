import math
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from periodlab.config.simulation import Lexical
from periodlab.core.errors import UserError
from periodlab.core.tables import read_table
from periodlab.corpus.manifest import Text, write_manifest
from periodlab.corpus.readers.brown import detag
from periodlab.studies.simulation.compare.compare_words import compare_words
from periodlab.studies.simulation.compare.count_words import count_words, word_counts

WORD = r"[^\W\d_]+(?:'[^\W\d_]+)*"
COMMON = ["the", "and", "not", "she", "with", "null", "harbour", "lamp", "didn't", "cold", "road"]


def study(folder, kinds):
    rng, texts, prose = random.Random(0), [], {}
    for (group, genre, model), extra in kinds.items():
        for number in range(4):
            words = rng.choices(COMMON + extra, k=300) + ["Zed"] * 30 * (number == 0 and bool(model))
            name = f"{group}-{genre}-{number}"
            (file := folder / f"{name}.txt").write_text(" ".join(words) + ".\n")
            texts.append(Text(name, file, group, genre=genre, model=model))
            prose.setdefault((group, genre), []).append(file.read_text())
    return texts, prose


def count(folder, texts):
    write_manifest(folder / "books.csv", texts)
    count_words(
        [folder / "books.csv"],
        50,
        1,
        *(folder / name for name in ("counts", "texts.csv", "excluded.csv", "removed.csv")),
    )


@pytest.mark.parametrize("strength", [10, 5000])
def test_fightin_words_matches_the_formula_on_scikit_learns_counts(tmp_path, strength):
    kinds = {("fic", "sea", ""): ["rope"], ("fic", "war", ""): ["gun", "the"], ("non", "law", ""): ["rope", "act"]}
    texts, prose = study(tmp_path, kinds | {("ai", "sea", "m"): ["not", "not", "hum"]})
    count(tmp_path, texts)
    settings = Lexical(background=["fic"], prior_words=strength, min_count=25)
    compare_words(tmp_path / "texts.csv", tmp_path / "counts", settings, tmp_path / "lexical.csv")
    table = read_table(tmp_path / "lexical.csv").set_index("word")

    split = CountVectorizer(token_pattern=WORD).build_analyzer()
    human, model, background = (
        Counter(split(" ".join(prose[key]))) for key in (("fic", "sea"), ("ai", "sea"), ("fic", "war"))
    )
    assert set(table.index) == {*COMMON, "rope", "hum", "zed"}
    for word, z in table["z"].items():
        a = strength * max(background[word], 0.5) / background.total()
        odds = [(side[word] + a) / (side.total() + strength - side[word] - a) for side in (human, model)]
        assert z == pytest.approx(
            math.log(odds[0] / odds[1]) / math.sqrt(1 / (human[word] + a) + 1 / (model[word] + a))
        )
    assert table.loc["not", "z"] < -2
    assert table.loc["zed", ["model_spread", "model_top_share", "human_spread"]].tolist() == [0.25, 1, 0]
    assert table.loc["hum", "model_spread"] == 1


def test_without_another_genre_the_prior_is_both_sides(tmp_path):
    count(tmp_path, study(tmp_path, {("fic", "sea", ""): [], ("ai", "sea", "m"): []})[0])
    compare_words(tmp_path / "texts.csv", tmp_path / "counts", Lexical(min_count=1), tmp_path / "lexical.csv")
    table = read_table(tmp_path / "lexical.csv")
    assert table["prior"].sum() == pytest.approx(10_000)
    assert set(table["background_words"]) == {0}


def test_copies_of_books_and_unusable_files_are_listed_but_a_models_repeats_stay(tmp_path):
    texts, _ = study(tmp_path, {("fic", "sea", ""): [], ("ai", "sea", "m"): []})
    for copy, original in ((1, 0), (5, 4)):
        texts[copy].file.write_text(texts[original].file.read_text())
    texts[2].file.write_text("The sea was cold.")
    count(tmp_path, texts)
    reasons = read_table(tmp_path / "excluded.csv").set_index("id")["reason"].to_dict()
    assert reasons == {"fic-sea-1": "duplicate of fic-sea-0", "fic-sea-2": "too short: 4 words, and min_words is 50"}
    assert len(read_table(tmp_path / "texts.csv")) == 6
    with pytest.raises(UserError, match=r"no human text can be measured \(fic-sea-2: too short"):
        count(tmp_path, [texts[2], *texts[4:]])


@given(st.text("aBé'-.1_ \n"))
def test_words_are_counted_as_one_pattern_would_count_them(text):
    assert word_counts(text) == Counter(CountVectorizer(token_pattern=WORD).build_analyzer()(text))


def test_brown_files_become_prose():
    tagged = (
        "\n\n\tChapter/nn-hl 2/cd-hl \n\n\n\t``/`` Who/wps called/vbd ''/'' ?/. ?/.\n"
        "She/pps paid/vbd 1/2/cd (/( no/at more/ap )/) ;/. ;/.\nhe/pps didn't/dod* ./.\n\n\n\tIt/pps rained/vbd ./.\n"
    )
    assert detag(tagged) == "“Who called?” She paid 1/2 (no more); he didn't.\n\nIt rained.\n"
