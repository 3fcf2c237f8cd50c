import json
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from periodlab.config.corpora import Corpus
from periodlab.config.features import Features, Sample
from periodlab.core.errors import UserError
from periodlab.core.tables import read_table
from periodlab.corpus.fetch.collect import collect
from periodlab.corpus.sample import sample_file
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.grammar.counts import read_counts, write_counts
from periodlab.grammar.export import export
from periodlab.grammar.measure_excerpts import add_excerpts
from periodlab.grammar.measure_shard import count
from periodlab.grammar.measure_texts import count_sample
from periodlab.grammar.merge import merge, read_stored
from periodlab.grammar.method import describe_method, read_lists
from periodlab.layout import RESOURCES
from periodlab.stats.scale import Scale
from tests.fixtures.real_novels import book
from tests.fixtures.synthetic import CALIBRATION

RELEASED = Path(__file__).parents[1] / "fixtures/released"
FEATURES = Features(sample=Sample(words=1000, min_words=200))


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prose = book("austen-persuasion")
    for number, name in enumerate("abcd"):
        Path(f"{name}.txt").write_text(prose[20_000 * number : 20_000 * number + 9_000])
    Path("empty.txt").touch()


def counted(name, table, shards=1, threads=1, features=FEATURES):
    Path(f"{name}.csv").write_text(table)
    collect(Corpus(name=name, manifest=f"{name}.csv"), Path("store"), Path(name, "manifest.csv"))
    files = [Path(name, f"{shard}.parquet") for shard in range(shards)]
    for shard, file in enumerate(files):
        count(Path(name, "manifest.csv"), name, shard, shards, features, Path("store"), threads, file)
    return files


def merged(files, stored=(), preferred=(), features=FEATURES):
    merge(
        list(stored),
        files,
        features,
        list(preferred),
        Path("counts.parquet"),
        Path("excluded.csv"),
        Path("removed.csv"),
    )
    return read_counts(Path("counts.parquet")), read_table(Path("excluded.csv")).set_index("id")


def test_shards_change_nothing():
    table = "file\na.txt\nb.txt\nc.txt\nempty.txt\n"
    whole, _ = merged(counted("books", table))
    sharded, left_out = merged(counted("books", table, shards=7))
    assert sharded.texts.drop(columns="sketch").equals(whole.texts.drop(columns="sketch"))
    assert sharded.blocks.equals(whole.blocks)
    assert np.array_equal(sharded.block, whole.block)
    assert np.array_equal(whole.block[whole.blocks["id"] == "b"].sum(axis=0), whole.all[1])
    assert list(left_out.index) == ["empty"]


def test_only_new_content_is_parsed(caplog):
    counted("books", "file\na.txt\nb.txt\n")
    Path("a.txt").rename("renamed.txt")
    with caplog.at_level(logging.INFO):
        counted("books", "file\nrenamed.txt\nb.txt\nc.txt\n")
    assert "parsing 1 texts; 2 are in the store" in caplog.text


@pytest.mark.parametrize("kept", [0, 100])
def test_a_torn_entry_is_counted_again(kept):
    before = read_counts(counted("books", "file\na.txt\n")[0])
    (entry,) = Path("store/counts").iterdir()
    entry.write_bytes(entry.read_bytes()[:kept])
    assert np.array_equal(read_counts(counted("books", "file\na.txt\n")[0]).all, before.all)


def test_a_lost_text_takes_its_pair_out_of_paired_comparisons():
    rows = ["a.txt,w,old,1", "empty.txt,w,new,1", "b.txt,w,old,2", "c.txt,w,new,2", "d.txt,other,old,1"]
    counts, left_out = merged(counted("novels", "\n".join(["file,workflow,condition,pair", *rows])))
    assert list(counts.texts["id"]) == ["a", "b", "c", "d"]
    assert left_out["left_out_of"].to_dict() == {"a": "paired comparisons", "empty": "every analysis"}


def test_the_calibrations_copy_of_a_duplicate_stays():
    files = counted("first", "file\na.txt\nb.txt\n") + counted("second", "file\na.txt\n")
    counts, left_out = merged(files, preferred=["second"])
    assert sorted(counts.texts["id"]) == ["b", "second/a"]
    assert left_out["reason"].to_dict() == {"first/a": "duplicate of second/a in second"}
    assert set(counts.blocks["id"]) == {"b", "second/a"}


def test_a_text_that_two_conditions_share_stays_in_both():
    counts, _ = merged(counted("novels", "id,file,workflow,condition\n1,a.txt,w,old\n2,a.txt,w,new\n3,a.txt,w,new\n"))
    assert list(counts.texts["id"]) == ["1", "2"]


def test_spellings_of_an_author_share_a_key_and_unknown_authors_do_not():
    counts, _ = merged(counted("books", 'file,author\na.txt,"Brontë, Anne"\nb.txt,anne bronte\nc.txt,\nd.txt,\n'))
    assert counts.texts.groupby("author_key")["id"].agg("".join).sort_values().tolist() == ["ab", "c", "d"]


def test_exported_counts_come_back_under_an_edited_catalogue():
    original, _ = merged(counted("books", "file,group,year,licence\na.txt,x,1817,CC0\nb.txt,x,,CC0\nc.txt,y,1900,\n"))
    export(Path("counts.parquet"), [Corpus(name="books", manifest="books.csv")], Path("kept"))
    assert read_table(Path("kept/catalogue.csv"))["licence"].tolist()[:2] == ["CC0", "CC0"]
    Path("kept/catalogue.csv").write_text("id,group,year\nc,z,1901\na,x,\n")
    counts, _ = merged([], [Corpus(name="kept", counts="kept")])
    assert counts.texts[["id", "group"]].to_numpy().tolist() == [["a", "x"], ["c", "z"]]
    assert counts.texts["year"].fillna(0).tolist() == [0, 1901]
    assert np.array_equal(counts.all, original.all[[0, 2]])
    assert np.array_equal(counts.narration, original.narration[[0, 2]])


def test_excerpts_are_continuous_and_stay_with_their_text_through_an_export():
    (shard,) = counted("books", "file\nb.txt\nempty.txt\na.txt\n")
    add_excerpts(Path("books/manifest.csv"), shard, 0, 1, FEATURES, Path("store"), 1, Path("more.parquet"))
    assert merged([Path("more.parquet")])[0].excerpts is None
    merge([], [Path("more.parquet")], FEATURES, [], *map(Path, ("all.parquet", "x.csv", "y.csv")), excerpts=True)
    export(Path("all.parquet"), [Corpus(name="books", manifest="books.csv")], Path("kept"))
    Path("kept/catalogue.csv").write_text("id\nb\n")
    kept = read_stored(Corpus(name="kept", counts="kept"))

    excerpt = sample_file(Path("b.txt"), FEATURES.sample, excerpt=True)
    ends = np.cumsum([block.words for block in excerpt.blocks])
    assert np.diff([block.offset for block in excerpt.blocks]) * excerpt.words == pytest.approx(
        np.diff([0, *ends[:-1]])
    )
    assert ends[-1] == pytest.approx(1000, abs=100) and not excerpt.whole
    assert np.array_equal(kept.excerpts.rows, count_sample(excerpt, FEATURES).counts.sum(axis=1))
    assert np.array_equal(kept.excerpts.of_length(1000).rows, kept.excerpts.rows.sum(axis=0, keepdims=True))
    whole = count_sample(sample_file(Path("b.txt"), FEATURES.sample), FEATURES).counts.sum(axis=(0, 1))
    assert np.array_equal(kept.with_extras(), [whole])


def test_repetition_is_of_the_whole_text_and_not_of_its_sample():
    Path("twice.txt").write_text(Path("a.txt").read_text() + "\n\n" + Path("a.txt").read_text())
    counts, _ = merged(counted("books", "file\nb.txt\ntwice.txt\n"))
    assert counts.texts["repetition"].tolist() == pytest.approx([0, 0.5], abs=0.01)


def test_every_text_records_what_it_lost_and_a_large_loss_is_announced(capsys):
    Path("b.txt").write_text(Path("b.txt").read_text() + f"\n\n[Footnote: {'word ' * 199}]")
    merged(counted("books", "file\na.txt\nb.txt\n"))
    removed = read_table(Path("removed.csv")).set_index("id")
    assert removed.loc["a", "removed_share"] < 0.01 and removed.loc["b", "removed_as"].startswith("notes 200")
    said = capsys.readouterr().out
    assert "from 1 of the texts" in said and "  b: 11% of its words were removed (notes 200" in said


def test_counts_and_a_scale_of_the_first_release_serve_beside_new_ones():
    old, old_scale = read_counts(RELEASED / "reference/counts.parquet"), Scale.load(RELEASED / "scale.json")
    Path("ball.txt").write_text(book("chesterton-ball"))
    for name in old.texts["id"]:
        Path(f"{name}.txt").write_text(book(name))
    again = counted("again", "file\n" + "".join(f"{name}.txt\n" for name in old.texts["id"]), features=Features())
    new = read_counts(again[0])
    assert (old.method, old.features) == (new.method, new.features) == (old_scale.method, list(old_scale.features))
    assert old_scale.position(old.all) == pytest.approx(old_scale.position(new.all), abs=0.02)

    ball = counted("new", "file,group,author\nball.txt,c19,Chesterton\n", features=Features())
    reference = Corpus(name="reference", counts=RESOURCES / "reference")
    both, left_out = merged(ball, [Corpus(name="old", counts=RELEASED / "reference"), reference], features=Features())
    assert set(left_out["corpus"]) <= {"reference"}
    fitted = fit_scale(both, CALIBRATION)
    assert both.texts["id"][fitted.sides.rows].isin(["austen-persuasion", "carroll-alice", "ball"]).sum() == 3
    assert (fitted.scale.position(new.all[:2]) > 0.5).all()


def test_counts_made_another_way_are_refused():
    with pytest.raises(UserError, match=r"other feature settings: `sample`.*20000"):
        merged(counted("books", "file\na.txt\n"), [Corpus(name="reference", counts="resources/reference")])


def test_a_file_that_changes_under_a_run_never_enters_the_store():
    Path("books.csv").write_text("file\na.txt\n")
    collect(Corpus(name="books", manifest="books.csv"), Path("store"), Path("manifest.csv"))
    Path("b.txt").replace("a.txt")
    with pytest.raises(UserError, match="changed while the study was running"):
        count(Path("manifest.csv"), "books", 0, 1, FEATURES, Path("store"), 1, Path("counts.parquet"))
    assert not list(Path("store").rglob("*.npz"))


def test_the_shipped_counts_were_made_with_the_default_settings():
    counts = read_counts(RESOURCES / "reference/counts.parquet")
    assert counts.method == json.loads((RESOURCES / "reference/method.json").read_text()) == describe_method(Features())
    assert counts.texts["group"].value_counts().to_dict() == {
        "c18": 48, "c19": 177, "early20": 62, "midcentury": 44, "modern_historical": 24, "contemporary": 48
    }  # fmt: skip
    assert 3 < np.nanmean(counts.rates()[:, counts.features.index("word:the")]) / 100 < 7


def test_counts_from_a_later_format_are_refused(monkeypatch):
    counts = read_counts(counted("books", "file\na.txt\n")[0])
    with monkeypatch.context() as later:
        later.setattr("periodlab.grammar.counts.FORMAT_VERSION", 99)
        write_counts(Path("later.parquet"), replace(counts))
    with pytest.raises(UserError, match="later periodlab"):
        read_counts(Path("later.parquet"))


@pytest.mark.parametrize(
    ("edit", "message"),
    [(('"the", "a"', '"the", "The"'), "lists word:the twice"), (("dependencies =", "dependences ="), "dependenc")],
)
def test_a_faulty_feature_list_is_named(edit, message):
    Path("lists.toml").write_text((RESOURCES / "features.toml").read_text().replace(*edit))
    with pytest.raises(UserError, match=message):
        read_lists(Features(lists="lists.toml"))
