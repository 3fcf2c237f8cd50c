from dataclasses import fields
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.config.adapter import Modernising, PairTable
from periodlab.config.rewriting import Entailment, Facts
from periodlab.core.errors import UserError
from periodlab.core.tables import read_cells, write_rows
from periodlab.corpus.text.document import Document, Paragraph
from periodlab.studies.adapter.pairs.books import Book
from periodlab.studies.adapter.pairs.gate_pairs import gate_pairs
from periodlab.studies.adapter.pairs.locators import cut, locator_of
from periodlab.studies.adapter.pairs.pair_entries import read_entries
from periodlab.studies.adapter.pairs.pair_tables import read_pair_tables
from periodlab.studies.adapter.records import Dropped, Pair, read_records, write_records
from tests.fixtures.real_novels import book

TARGET = '"I shall not lend my boat," said the miller; "for it is but newly painted."'
SOURCE = '"I won\'t lend my boat," the miller said. "It was just painted."'
FACTS = Facts(entailment=Entailment(model="cross-encoder/nli-deberta-v3-xsmall"))


@given(st.sampled_from(["", "I shall not go. ", "Preface.\n"]), st.sampled_from([" ", "\n", "  "]), st.booleans())
def test_a_locator_outlasts_another_editions_setting(before, space, curly):
    printed = TARGET.replace('"I', "“I").replace('."', ".”") if curly else TARGET
    document = Document((Paragraph(f"{before}{printed.replace(' ', space)} He went in.", False, 1),))
    right, wrong = locator_of(TARGET), locator_of(TARGET.replace("boat", "coat"))
    assert cut(document, [(right, "prose"), (wrong, "prose")]) == {right: TARGET}


def brought(folder, books, table, **settings):
    listed = []
    for name, (text, own) in books.items():
        (folder / f"{name}.txt").write_text(text)
        listed.append(Book(name, "", "", "", name, own, "", 1850, folder / f"{name}.txt"))
    write_rows(folder / "partition.csv", [field.name for field in fields(Book)], map(vars, listed))
    read_pair_tables([PairTable(table=table, **settings)], folder / "partition.csv", folder / "pairs.jsonl")
    return read_records(folder / "pairs.jsonl", Pair)


def test_a_pair_follows_its_book_into_its_set(tmp_path, capsys):
    books = {name: (f"It was late. {TARGET}\n", name) for name in ("adapter", "judge", "evaluation")}
    rows = [{"Source": SOURCE, "Book": name, "Locator": locator_of(TARGET)} for name in [*books, "absent"]]
    rows += [{"Source": "Hi.", "Book": "adapter", "Locator": locator_of("Good day.")}]
    rows += [{"Source": "Bye.", "Target": "Farewell.", "Kind": "Verse"}]
    write_rows(table := tmp_path / "table.csv", ("Source", "Target", "Book", "Locator", "Kind"), rows)
    assert [(pair.set, pair.kind, pair.text) for pair in brought(tmp_path, books, table)] == [
        ("adapter", "prose", TARGET),
        ("adapter", "verse", "Farewell."),
        ("evaluation", "prose", TARGET),
    ]
    said = capsys.readouterr().out
    assert all(why in said for why in ("1 by the judge's", "1 from absent", "1 not found in adapter"))
    assert [pair.text for pair in brought(tmp_path, books, table, count=1, held_out=0)] == [TARGET]


def test_every_shipped_locator_finds_its_passage(tmp_path):
    entries = read_entries(table := Path("resources/pairs/novels.csv"))
    books = {name: (book(name), "adapter") for name in {entry.book for entry in entries}}
    assert len(brought(tmp_path, books, table)) == len(entries) == 1800
    assert not any(entry.target for entry in entries)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target\n", "has no pairs"),
        ("source,target\na,b\nc,\n", "row 3: it has no `target`"),
        ("source,target\n,b\n", "`source` is empty"),
        ("source,book,locator\na,emma,page 4\n", "no `target`"),
        ("source,target,kind\na,b,poem\n", "prose or verse"),
    ],
)
def test_a_faulty_table_is_named(tmp_path, text, message):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        read_entries(tmp_path / "table.csv")


@pytest.fixture(scope="module")
def gated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gated")

    def run(sources, joined=(), unusable=0, ablation=False):
        target = "The miller, being very angry, refused to lend his two boats."
        files = [folder / name for name in ("made", "unusable", "joined", "pairs", "dropped")]
        write_records(files[0], [Pair("t", "adapter", "prose", "formal", source, target) for source in sources])
        write_records(files[1], [Dropped("adapter", "prose", "formal", "plan", "looping", "")] * unusable)
        write_records(files[2], joined)
        gate_pairs(*files[:3], Modernising(), FACTS, folder / "store", "cpu", *files[3:], ablation)
        return read_records(files[3], Pair), read_cells(files[4])

    return run


FAITHFUL = "The miller was really mad and refused to lend his two boats."
FALSE = ["The miller was happy and lent his two boats.", "The miller was really mad and refused to lend his six boats."]
HELD_OUT = Pair("h", "evaluation", "prose", "formal", "Hi.", "Good day.")


def test_an_unfaithful_modernisation_is_dropped(gated):
    pairs, dropped = gated([FAITHFUL, *FALSE], [HELD_OUT])
    assert [pair.source for pair in pairs] == [FAITHFUL, "Hi."]
    assert [(row["step"], row["example"]) for row in dropped] == [("fact gate", text) for text in FALSE[::-1]]


def test_too_few_faithful_pairs_stop_the_run(gated):
    with pytest.raises(UserError, match="only 1 of the 5 pairs"):
        gated([FAITHFUL, *FALSE], [HELD_OUT], unusable=2)


def test_a_table_alone_holds_some_pairs_out_of_both_adapters(gated):
    table = [Pair(str(n), "adapter", "prose", "formal" if n else "slang", f"a{n}", f"b{n}") for n in range(40)]
    pairs, _ = gated([], table)
    assert sum(pair.set == "evaluation" for pair in pairs) == 2
    formal = [pair for pair in pairs if pair.set == "adapter" and pair.register == "formal"]
    assert gated([], pairs, ablation=True)[0] == formal
