import json
import re
from contextlib import redirect_stderr
from dataclasses import replace
from io import StringIO
from pathlib import Path

import pytest
from scipy import stats

from periodlab.config.features import Features, Sample
from periodlab.core.errors import UserError
from periodlab.core.tables import read_cells, read_table, write_rows
from periodlab.corpus.manifest import Text
from periodlab.grammar.method import describe_method
from periodlab.scoring.labels import group_texts
from periodlab.scoring.wording import PARSED, departure
from periodlab.stats.scale import Scale
from tests.fixtures.scoring import RELEASED_SCALE, modern, old, write

LOOP = "She was not a thing to be kept, and it was not a promise, and it was not a dream.\n\n"


def on_one_line(said):
    return " ".join(said.split())


def test_a_verdict_gives_the_figures_and_reasons_that_the_text_bears_out(scored):
    said = scored(write("a.txt", text := old(words=4_500)), csv="out.csv", counts="counts.csv")
    assert max(map(len, said.splitlines())) <= 80
    row, said = read_table(Path("out.csv")).iloc[0], on_one_line(said)
    assert f"resembles that of {row['year']:.0f} (95% range: {row['year_low']:.0f} to {row['year_high']:.0f})" in said
    assert f"position is {row['position']:.2f} ({row['low']:.2f} to {row['high']:.2f})" in said
    assert row["position"] > 0.7 and row["year"] < 1870 and "Note" not in said
    claims = re.findall(r"(more|less|never) \*(\w+)\*(?:: (\d+) times)?, where [\w ]+ would have (\d+|none)", said)
    assert len(claims) >= 3
    for direction, word, count, expected in claims:
        used = len(re.findall(rf"(?i)\b{word}\b", text))
        assert used == int(count or 0) == read_table(Path("counts.csv"))[f"word:{word.lower()}"][0]
        assert direction == ("never" if not used else "more" if expected == "none" or used > int(expected) else "less")
    assert re.fullmatch(r"((more|less|fewer|never|no) [^;]+ \+0\.\d\d(; |$)){5}", row["toward_period"])


@pytest.mark.parametrize(
    ("feature", "count", "said"),
    [("word:around", 0, "never *around*"), ("word:around", 2, "less *around*"), ("agg:passives", 0, "no passives")],
)
def test_a_text_is_not_credited_with_what_it_lacks(feature, count, said):
    assert departure(feature, count, more=False) == said


def test_a_verdict_owns_up_to_a_loop_and_to_shortness(scored):
    said = on_one_line(scored(write("loop.txt", modern()[:1500] + "\n\n" + LOOP * 40)))
    assert re.search(r"It repeats itself: [67]\d% of its words", said)
    assert "rests on one feature" in said and "short text" in said and "It is strange" in said


def test_a_verdict_quotes_nothing_and_gives_what_is_strange_its_expected_count(scored):
    said = on_one_line(scored(write("loop.txt", modern()[:1500] + "\n\n" + LOOP * 40)))
    assert '"' not in said and said.count("[") == said.count("(invented example: ") > 0
    strange = said.partition("What is strange")[2]
    assert strange.count("where such novels would have") == 3
    found, expected = re.search(r"determiner: (\d+) times, where such novels would have (\w+)", strange).groups()
    assert int(found) >= 120 and expected in ("none", "1", "2")


def test_two_counts_of_the_same_words_give_one_reason(scored):
    said = scored(write("bare.txt", "She went home slowly and very sadly, almost silently, quite alone.\n\n" * 150))
    assert (
        len(re.findall(r"more adverbs(?: attached to a word)?:", said.partition("strange beside real novels of")[2]))
        == 1
    )


def test_any_phrase_is_sought_and_only_parsed_lines_carry_a_warning(scored):
    write("a.txt", old() + "\n\nWhilst he slept, she didn’t stir; whilst she did not, he didn't stir.")
    said = on_one_line(scored("a.txt", lines=["text:whilst", "text:didn’t stir", "word:upon"], csv="lines.csv"))
    hits = read_table(Path("lines.csv")).groupby("feature")["hit"].agg(list)
    assert hits["text:whilst"][-2:] == ["Whilst", "whilst"] and hits["text:didn’t stir"] == [
        "didn’t stir",
        "didn't stir",
    ]
    assert PARSED not in said and PARSED in on_one_line(scored("a.txt", lines=["agg:passives"]))


def test_the_highest_positions_come_first_in_the_table_and_among_the_flagged(scored):
    write(
        "a.txt", modern()[:1500] + "\n\n" + "He just looked around the room, and then he just walked back out.\n\n" * 40
    )
    write("b.txt", modern()), write("c.txt", old(words=1_500) + "\n\n" + old(words=1_000))
    assert re.findall(r"(?m)^ *(\w)\.txt", scored(".")) == list("cba" + "ca")


def test_a_table_fits_the_terminal_and_ends_with_the_loop(scored):
    for number in range(3):
        write(f"books/a very long name that would never fit beside the figures {number}.txt", old(10 * number))
    write("books/loop.txt", modern()[:1500] + "\n\n" + LOOP * 40), write("books/empty.txt", "")
    said = scored("books", csv="books/out.csv")
    assert max(map(len, said.splitlines())) <= 80
    assert re.search(r"trust their scores:\n  loop.txt: repeats itself", said) and "empty.txt: empty" in said
    rows = read_cells(Path("books/out.csv"))
    assert " ".join(list(rows[0])[:10]) == "file words pas position low high year year_low year_high strangeness"
    released = "sampled_words whole dialogue outside toward_period toward_modern still_modern excluded"
    assert set(released.split()) < set(rows[0]) and len(rows) == 5
    assert scored("books", csv="books/out.csv") == said


def test_each_row_of_a_table_has_its_own_figures_and_labels(scored):
    stories = [old(), old(20)]
    noted = f"[Footnote: {'word ' * 199}]\n\n{stories[1]}"
    rows = [{"story": stories[0], "words": "few", "Year": 1817}, {"story": noted}]
    write_rows(Path("t.csv"), list(rows[0]), rows)
    said = scored("t.csv", write("a.txt", stories[0]), write("b.txt", stories[1]), csv="out.csv")
    scores = read_table(Path("out.csv")).set_index("file")
    assert list(scores.index) == ["t.csv:2", "t.csv:3", "a.txt", "b.txt"]
    assert scores["position"][:2].tolist() == pytest.approx(scores["position"][2:].tolist(), abs=0.005)
    assert scores.loc["t.csv:2", ["label:words", "published"]].tolist() == ["few", 1817]
    assert said.count("% of its words were removed (notes 200") == 1


def test_when_nothing_can_be_scored_the_error_says_why(scored):
    with pytest.raises(UserError, match=r"a\.txt: too short"):
        scored(write("a.txt", "It was late."), html="page.html")
    assert not Path("page.html").exists()


def test_lines_come_from_the_sample_or_from_every_word(scored, tmp_path):
    features = Features(sample=Sample(words=1_000))
    replace(Scale.load(RELEASED_SCALE), method=describe_method(features)).save(tmp_path / "small.json")
    options = {"lines": ["word:which"], "csv": "lines.csv", "features": features, "scale": tmp_path / "small.json"}
    text = old(words=4_000) + "\n\n=SUM(1), which he wrote, was wrong."
    with redirect_stderr(StringIO()) as noted:
        scored(write("a.txt", text), counts="counts.csv", **options)
    assert "Only a sample of a.txt was searched" in noted.getvalue()
    sampled = read_table(Path("lines.csv"))
    assert len(sampled) == read_table(Path("counts.csv"))["word:which"][0] and not sampled["whole"].any()
    said = scored("a.txt", whole=True, **options)
    lines = read_table(Path("lines.csv"))
    assert len(sampled) < len(lines) == len(re.findall(r"(?i)\bwhich\b", text)) and lines["whole"].all()
    assert f"In all, {len(lines)} lines for *which*" in said and "[which]" in said
    assert lines["left"].iloc[-1] == "=SUM(1), " and ",\"'=SUM(1), " in Path("lines.csv").read_text()
    paragraphs = text.split("\n\n")
    assert all(line.sentence in " ".join(paragraphs[line.paragraph - 1].split()) for line in lines.itertuples())


@pytest.mark.parametrize(
    ("theirs", "options"),
    [
        ("out.csv", {"csv": "out.csv"}),
        ("out.csv", {"counts": "out.csv"}),
        ("out.html", {"html": "out.html"}),
        ("out.lines.csv", {"html": "out.html"}),
        ("out.ranking.csv", {"csv": "out.csv", "by": "prefix"}),
    ],
)
def test_another_file_is_never_overwritten(scored, theirs, options):
    write(theirs, "file,author\n")
    with pytest.raises(UserError, match=f"{theirs} exists and is not"):
        scored(write("a.txt", "Text."), **options)
    assert Path(theirs).read_text() == "file,author\n"


def stories():
    return [
        {"model": model, "premise": f"p{number}", "story": story}
        for number in range(3)
        for model, story in (("Old", old(30 * number)), ("New", modern(30 * number)))
    ]


def test_every_way_of_labelling_gives_one_ranking_and_a_paired_test(scored):
    rows = stories()
    for row in rows:
        write(f"flat/{row['model']}__{row['premise']}.md", row["story"])
        row["file"] = write(f"nested/{row['model']}/{row['premise']}.md", row["story"])
    write_rows(Path("manifest.csv"), ["file", "model", "premise"], rows)
    write_rows(Path("bare.csv"), ["file", "model"], rows)
    write_rows(Path("table.csv"), ["model", "premise", "story"], rows)
    records = [{"meta": {"Model": row["model"]}, "prompt": row["premise"], "text": row["story"]} for row in rows]
    write("s.jsonl", "\n".join(map(json.dumps, records)))

    said = scored("manifest.csv", by="MODEL", csv="first.csv")
    assert re.search(r"\ngroup +texts .* looping\n", scored("flat", by="prefix")) and "cannot pass 2025" in said
    assert re.search(r"\n1 Old +3 .*\n2 New +3 ", said) and "paired by premise" in on_one_line(said)
    position = read_table(Path("first.csv")).pivot(index="premise", columns="model", values="position")
    test = read_table(Path("first.tests.csv")).set_index("measure").loc["position"]
    assert test["p"] == pytest.approx(stats.ttest_rel(position["Old"], position["New"]).pvalue)
    ways = dict.fromkeys(["table.csv", "s.jsonl", "bare.csv", "first.csv"], "model")
    ways |= {"flat": "prefix", "nested": "folder"}
    for path, by in ways.items():
        scored(path, by=by, csv="out.csv")
        for table in ("ranking", "tests"):
            assert read_cells(Path(f"out.{table}.csv")) == read_cells(Path(f"first.{table}.csv")), path
    with pytest.raises(UserError, match="is an input"):
        scored("first.csv", by="model", csv="first.csv")


def labelled(*rows):
    return [Text(f"t.csv:{number}", Path(), labels=labels) for number, labels in enumerate(rows)]


def test_labels_are_read_as_people_type_them():
    texts = labelled({"Sex": "Female"}, {"Sex": " female\0"}, {"sex": "male"}, {"Sex": "NA"}, {"Sex": "Female"})
    assert group_texts(texts, " SEX ").columns["label"] == ["Female", "Female", "male", "", "Female"]
    texts = labelled(*({"Writer": name} for name in ("Brontë, Anne", "Anne Bronte", "George Eliot")))
    assert group_texts(texts, "author").columns["label"] == ["Brontë, Anne", "Brontë, Anne", "George Eliot"]


@pytest.mark.parametrize(
    ("by", "message"), [("modle", "did you mean 'model'.*table has model, set"), ("set", "'x' for every text")]
)
def test_a_label_that_cannot_be_compared_is_refused_with_those_there_are(by, message):
    with pytest.raises(UserError, match=message):
        group_texts(labelled({"model": "a", "set": "x"}, {"model": "b", "set": "x"}), by)


def test_a_title_is_a_premise_only_where_the_groups_share_it():
    shared = labelled(*({"model": model, "title": title} for model in "ab" for title in "xy"))
    assert group_texts(shared, "model").columns["premise"] == list("xyxy")
    assert group_texts(shared, "title").columns["premise"] == [""] * 4
    assert group_texts(shared, "title", pair="Model").columns["premise"] == list("aabb")
    assert group_texts(shared, "model", pair="None").columns["premise"] == [""] * 4
    novels = labelled(*({"sex": sex, "title": title} for sex, title in zip("fffmmm", "uvwwyz", strict=True)))
    assert (grouping := group_texts(novels, "sex")).columns["premise"] == [""] * 6 and not grouping.note


def test_numbers_in_file_names_do_not_pair_books_by_other_authors():
    authors = {"Austen": "f", "Eliot": "f", "Hardy": "m", "Scott": "m"}
    texts = [Text(f"{name}_{n}.txt", Path(), labels={"sex": sex}) for name, sex in authors.items() for n in (1, 2)]
    assert not any(group_texts(texts, "sex").columns["premise"])


def test_a_file_that_two_rows_list_has_two_rows_of_scores(scored):
    write("a.txt", old()), write("m.csv", "id,file,model\n1,a.txt,x\n2,a.txt,y\n")
    scored("m.csv", csv="out.csv")
    assert read_table(Path("out.csv"))["model"].tolist() == ["x", "y"]
    with pytest.raises(UserError, match=r"if m\.csv lists the files"):
        scored(".", by="model")
