from collections import Counter
from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.config.evaluation import Inputs
from periodlab.core.errors import UserError
from periodlab.core.tables import write_rows
from periodlab.corpus.manifest import Text, write_manifest
from periodlab.corpus.readers.wikitext import detokenise, is_tokenised
from periodlab.studies.adapter.evaluation.draw_inputs import draw_inputs, obstacle
from periodlab.studies.adapter.evaluation.excerpts import Excerpt
from periodlab.studies.adapter.evaluation.lexicon import Lexicon, invented_archaisms, later_than, read_lexicon
from periodlab.studies.adapter.evaluation.vocabulary import count_vocabulary, read_vocabulary
from periodlab.studies.adapter.pairs.books import Book
from periodlab.studies.adapter.records import Target, read_records, write_records
from tests.fixtures.real_novels import book

OLD = "The mill stood by the river, and the miller's wife kept a horse in the yard."


@pytest.mark.parametrize(
    ("tokenised", "prose"),
    [
        ("A well @-@ kept mill cost $ 1 @,@ 200 @.@ 50 ( 5 % ) .", "A well-kept mill cost $1,200.50 (5%)."),
        ("He didn 't say \" no \" ; it was the boys ' mill .", "He didn't say \"no\"; it was the boys' mill."),
        ("Ann 's ' Swift ' sailed at 9 : 30 , in 1801 – 02 .", "Ann's 'Swift' sailed at 9:30, in 1801–02."),
    ],
)
def test_wikitext_becomes_prose(tokenised, prose):
    assert detokenise(tokenised) == prose
    assert not is_tokenised(prose)


@given(st.text("ab1 @-,.'\"()$"))
def test_detokenising_loses_only_spaces_and_joiners(text):
    assert [c for c in detokenise(text) if c not in " @"] == [c for c in text if c not in " @"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_users_list_matches_whole_terms(tmp_path, encoding):
    lines = ["# later words", "", "World War  # and so on", "world war ii", "e-mail", "C++", "C#", "US", '"Pokémon",']
    (tmp_path / "list.txt").write_bytes("\r\n".join(lines).encode(encoding))
    text = "Tell us, c, of the US: world war II, a world warden, E-mail, C++, C# and pokémon."
    found = read_lexicon(tmp_path / "list.txt").find(text)
    assert found == ["us", "world war ii", "e mail", "c + +", "c #", "pokémon"]


def test_the_shipped_lexicon_finds_later_words_alone():
    lexicon = later_than({"radio"})
    assert lexicon.find("Okay, the radio said that my laptop was on the train.") == ["okay", "laptop"]
    assert not any(lexicon.find(book(name)) for name in ("austen-persuasion", "carroll-alice"))


def test_invented_archaisms():
    known = {"exist", "run", "carry", "make", "saith", "goeth", "go", "teeth", "walk", "cool"}
    text = "It existeth, runneth, carrieth, goeth and maketh teeth; thou walkest, Elizabeth, the coolest."
    assert invented_archaisms(text, "It maketh.", known) == ["existeth", "runneth", "carrieth", "walkest"]


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ("It was built in 1899.", ""),
        ("It was built in the 1950s.", "year after 1900"),
        ("It was built with a Steam Turbine.", "lexicon"),
        ("It was rebranded, downsized and outsourced.", "books lack"),
        ("It was built in", "whole sentences"),
        (OLD * 3, "too long"),
    ],
)
def test_the_rule_of_compatibility(ending, reason):
    known = set(f"{OLD} it was built with miller s river yard".lower().split())
    settings = Inputs(min_words=10, max_words=40)
    found = obstacle(
        f"{OLD} {OLD} {ending}"[len(OLD) * (len(ending) > 25) :].strip(),
        settings,
        1900,
        Lexicon(["steam turbine"]),
        known,
    )
    assert reason in found
    assert bool(found) == bool(reason)


def draw(folder, **settings):
    books = []
    for name, text in (("adapter", OLD), ("evaluation", "The zebra was in the yard with the horse.")):
        (folder / f"{name}.txt").write_text(f"{text}\n\n" * 400)
        books.append(Book(name, "", "", "", name, name, "", 1900, folder / f"{name}.txt"))
    write_rows(folder / "partition.csv", [field.name for field in fields(Book)], map(vars, books))
    count_vocabulary(folder / "partition.csv", folder / "words.json")
    write_records(folder / "targets.jsonl", [Target(n, "b", "a", "evaluation", "prose", OLD) for n in "12"])
    lines = [
        f" The miller 's wife kept a {thing} by the river , and {n} stood by the mill in the yard . \n"
        for n in range(20)
        for thing in ("horse", "laptop")
    ]
    (folder / "wiki.txt").write_text("".join([" \n = Mills = \n \n", *lines, lines[0]]))
    write_manifest(folder / "manifest.csv", [Text("wiki", folder / "wiki.txt")])
    inputs = [folder / name for name in ("partition.csv", "targets.jsonl", "words.json")]
    outputs = [folder / name for name in ("excerpts.jsonl", "lexicon.txt", "screening.csv")]
    draw_inputs([folder / "manifest.csv"], *inputs, Inputs(**{"min_words": 10} | settings), [], *outputs)
    return read_records(outputs[0], Excerpt)


def test_inputs_are_prose_without_later_words_and_a_larger_count_keeps_them(tmp_path: Path):
    few, more = ([one.text for one in draw(tmp_path, count=n) if one.role == "input"] for n in (2, 4))
    assert (len(set(more)), more[:2]) == (4, few)
    assert all(text.startswith("The miller's wife kept a horse by the river, and") for text in more)
    assert "laptop" in (tmp_path / "lexicon.txt").read_text().split()
    words = Counter(read_vocabulary(tmp_path / "words.json"))
    assert (words["the"], words["zebra"]) == (1600, 0)


def test_unscreened_inputs_keep_their_later_words(tmp_path):
    assert sum("laptop" in one.text for one in draw(tmp_path, period_compatible=False)) == 20


def test_too_few_inputs_are_refused_with_the_causes(tmp_path):
    with pytest.raises(UserError, match="too short or too long"):
        draw(tmp_path, min_words=30)
