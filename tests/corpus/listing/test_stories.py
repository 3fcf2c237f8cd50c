import json
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from periodlab.config.corpora import Corpus
from periodlab.config.features import Sample
from periodlab.core.errors import UserError
from periodlab.corpus.fetch.collect import collect
from periodlab.corpus.listing.named import named_texts
from periodlab.corpus.listing.sources import input_files, list_texts, stories_of
from periodlab.corpus.manifest import read_manifest
from periodlab.corpus.readers import read_document
from periodlab.corpus.sample import sample_file
from periodlab.corpus.show import show
from tests.fixtures.books import invented_novel, write_book

STORIES = ["\n\n".join(invented_novel(150, seed)[0][1]) for seed in range(3)]
TABLE = pd.DataFrame({"Model": ["m1", "m1", "m2"], "prompt": "Write a story; make it long, and sad.", "story": STORIES})
RECORDS = TABLE.to_dict("records")


def dump(value):
    return lambda path: path.write_text(json.dumps(value, indent=1))


WRITERS = {
    "a.csv": partial(TABLE.to_csv, index=False),
    "indexed.csv": TABLE.to_csv,
    "excel.csv": partial(TABLE.to_csv, index=False, sep=";", encoding="cp1252", lineterminator="\r\n"),
    "titled.csv": lambda path: path.write_text("Stories, 2024\n\n" + TABLE.to_csv(index=False, sep=";")),
    "escaped.tsv": partial(TABLE.replace("\n", r"\\n", regex=True).to_csv, index=False, sep="\t"),
    "a.xlsx": partial(TABLE.to_excel, index=False),
    "a.parquet": TABLE.to_parquet,
    "a.jsonl": partial(TABLE.to_json, orient="records", lines=True),
    "lines.json": partial(TABLE.to_json, orient="records", lines=True),
    **{f"{shape}.json": partial(TABLE.to_json, orient=shape) for shape in ("records", "columns", "index", "split")},
    "wrapped.json": dump({"version": 2, "stories": RECORDS}),
    "lists.json": dump(TABLE.to_dict("list")),
    "paragraphs.json": dump([record | {"story": record["story"].split("\n\n")} for record in RECORDS]),
}


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listed(name, **settings):
    return stories_of(Corpus(name="made", table=name, **settings))


@pytest.mark.parametrize("name", WRITERS)
def test_a_table_in_any_format_gives_its_stories_and_labels(name):
    WRITERS[name](Path(name))
    assert [(story, text.model, text.labels["prompt"]) for text, story in listed(name)] == [
        (record["story"], record["Model"], record["prompt"]) for record in RECORDS
    ]


def test_one_column_needs_only_its_header():
    TABLE[["story"]].to_csv("a.csv", index=False)
    dump(STORIES)(Path("a.json"))
    assert [story for name in ("a.csv", "a.json") for _, story in listed(name)] == STORIES * 2
    TABLE.to_csv("a.csv", header=False)
    with pytest.raises(UserError, match="has no header"):
        listed("a.csv")


def test_a_chat_gives_the_assistants_turns():
    chat = [{"role": "user", "content": STORIES[0] * 5}, {"role": "assistant", "content": STORIES[1]}]
    dump([{"messages": chat, "meta": {"seed": 7}}])(Path("a.json"))
    ((text, story),) = listed("a.json")
    assert (story, text.labels["meta.seed"]) == (STORIES[1], "7")
    assert len(text.labels["messages.user"]) < 320


def test_columns_that_could_be_meant_are_listed():
    TABLE.assign(rewrite=STORIES[::-1]).to_csv("a.csv")
    with pytest.raises(UserError, match=r"prose in `story` \(\d+ words\), `rewrite` .*--text"):
        listed("a.csv")
    assert [story for _, story in listed("a.csv", text="Rewrite")] == STORIES[::-1]
    with pytest.raises(UserError, match=r"no column 'stroy' \(did you mean 'story'"):
        listed("a.csv", text="stroy")


@pytest.mark.parametrize(
    ("table", "listing"),
    [
        (TABLE.assign(story=""), "in `prompt` "),
        (pd.DataFrame({"human": STORIES, "gpt": STORIES[::-1]}), "in `human` .*`gpt`"),
    ],
)
def test_prompts_or_one_of_two_voices_are_never_taken_on_a_guess(table, listing):
    table.to_csv("a.csv", index=False)
    with pytest.raises(UserError, match=listing):
        listed("a.csv")


def test_a_torn_line_is_named():
    Path("a.jsonl").write_text(f"{json.dumps(RECORDS[0])}\n\n{json.dumps(RECORDS[1])[:90]}")
    with pytest.raises(UserError, match=r"a\.jsonl, line 3: not valid JSON"):
        listed("a.jsonl")


def test_a_study_reads_each_row_as_it_reads_a_file():
    TABLE.assign(story=[STORIES[0], "", STORIES[2]], id="prompt 1", date="yesterday").to_csv("tales.csv", index=False)
    corpus = Corpus(name="made", table="tales.csv", group_by="model", authors="all_different")
    collect(corpus, Path("store"), Path("manifest.csv"))
    texts = read_manifest(Path("manifest.csv"))
    assert [(text.id, text.group, text.excluded) for text in texts] == [
        ("tales-2", "m1", ""),
        ("tales-3", "m1", "empty: its `story` is empty"),
        ("tales-4", "m2", ""),
    ]
    assert [(text.labels, text.author) for text in texts] == [(text.labels, text.author) for text in list_texts(corpus)]
    assert [paragraph.text for paragraph in read_document(texts[2].file).body] == STORIES[2].split("\n\n")
    assert input_files(corpus) == [Path("tales.csv")]


def test_a_named_table_that_lists_files_is_a_manifest(tmp_path):
    Path("a.txt").write_text(STORIES[0])
    Path("list.csv").write_text("file,note\na.txt,a long note on where this book was found")
    (text,) = named_texts([Path("list.csv")], "", tmp_path)
    assert (text.file, list(text.labels)) == (Path("a.txt"), ["file", "note"])


@pytest.mark.parametrize("words", [600, 20_000])
def test_show_prints_exactly_what_is_measured(capsys, words):
    path, sample = write_book(Path("a.txt"), invented_novel(4_000, 0)), Sample(words=words)
    show([path], "", sample, "measured")
    printed, said = capsys.readouterr()
    passages = [passage.text for block in sample_file(path, sample).blocks for passage in block.passages]
    assert printed.split() == " ".join(passages).split()
    assert ("a sample of 6" if words == 600 else "all 4,") in said
    show([path], "", sample, "removed")
    assert capsys.readouterr().out == "[headings] Chapter 1\n[headings] Chapter 2\n"


def test_show_prints_a_text_that_is_too_short_and_says_so(capsys):
    Path("a.txt").write_text("It rained.\n\nIt stopped.")
    show([Path("a.txt")], "", Sample(), "measured")
    printed, said = capsys.readouterr()
    assert printed == "It rained.\nIt stopped.\n"
    assert "gets no score: too short" in said
