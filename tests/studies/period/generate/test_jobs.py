import csv
import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

from periodlab.core.files import file_digest
from periodlab.corpus.manifest import read_manifest
from periodlab.corpus.readers import read_document
from periodlab.corpus.readers.markdown import markdown_text
from periodlab.corpus.text.removal import Removed
from periodlab.layout import PACKAGE
from periodlab.studies.period.generate.novel import Passage, load_novels, save_novels
from periodlab.studies.period.generate.publish import markdown, publish
from periodlab.studies.period.generate.quality import summarise
from periodlab.studies.period.generate.strategies import drafts
from periodlab.studies.period.generate.write_novels import write
from tests.fixtures.fake_openai import FakeOpenAI
from tests.studies.period.generate.scripted import (
    CONDITIONS,
    assign,
    converse,
    first_novel,
    in_turn,
    prose,
    words_asked,
)


def rows(path):
    with path.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def published(shards, folder):
    publish(shards, folder / "texts", folder / "manifest.csv", folder / "quality.csv")
    return read_manifest(folder / "manifest.csv")


def test_a_batch_api_gets_one_wave_for_each_chapter_and_shards_rebuy_nothing(tmp_path):
    def reply(body):
        story = prose(words_asked(body["messages"][-1]["content"]), body)
        return f"Sure, here is the chapter:\n\n# Rain\n\n{story}\n\nLet me know if you'd like me to continue."

    with FakeOpenAI(reply) as api:
        model = {"name": "m", "backend": "openai_batch", "model": "big", "base_url": api.url, "poll_seconds": 0.01}
        settings = {"model": model, "strategy": "chapters", "premise_count": 4}
        write(assign(**settings), 0, tmp_path / "store", "cpu", tmp_path / "all.json")
        assert [len(api.lines(batch)) for batch in api.batches.values()] == [8] * 4
    shards = [tmp_path / f"{shard}.json" for shard in range(9)]
    for shard, path in enumerate(shards):
        write(assign(**settings, shards=9), shard, tmp_path / "store", "cpu", path)
    texts = published(shards, tmp_path / "a")
    assert [text.sha256 for text in texts] == [t.sha256 for t in published([tmp_path / "all.json"], tmp_path / "b")]
    assert len(texts) == 8
    for text in texts:
        assert (text.group, text.workflow, text.model, text.author, text.pair) == ("generated", "w", "big", "big", "")
        assert text.sha256 == file_digest(text.file)
        body = read_document(text.file).body
        assert [(paragraph.chapter, len(paragraph.text.split())) for paragraph in body] == [
            (1, 100),
            (2, 100),
            (3, 100),
        ]


def test_faults_are_reported_by_text_and_by_condition(tmp_path, capsys):
    period, control = drafts(assign())
    cut_off = in_turn((prose(50, 1) + " And", "length"), prose(50, 2), prose(80, 3) + " " + prose(20, 1))
    save_novels(tmp_path / "0.json", [converse(period, cut_off).novel, converse(control, lambda request: "").novel])
    failed, good = published([tmp_path / "0.json"], tmp_path)
    assert (failed.excluded, good.excluded) == ("generation failed: 1 of 3 passages failed (empty: 3)", "")
    assert failed.pair == good.pair != ""

    summarise([tmp_path / "quality.csv"], tmp_path / "table.csv", tmp_path / "totals.csv")
    assert rows(tmp_path / "table.csv") == rows(tmp_path / "quality.csv")
    columns = ["condition", "novels", "excluded", "requested_words", "delivered_words", "truncations", "empty"]
    assert [[row[column] for column in [*columns, "repetition"]] for row in rows(tmp_path / "totals.csv")] == [
        ["control", "1", "1", "300", "0", "0", "3", ""],
        ["period", "1", "0", "300", "300", "1", "0", "0.0667"],
    ]
    assert "w, control: 1 of 3 passages failed, and 1 of 1 novels are left out" in capsys.readouterr().out


def test_a_study_without_workflows_has_empty_tables(tmp_path):
    summarise([], tmp_path / "table.csv", tmp_path / "totals.csv")
    assert (tmp_path / "totals.csv").read_text().startswith("workflow,condition,novels")
    assert rows(tmp_path / "table.csv") == []


MARKS = ["\\", "*", "_", "# ", "> ", "- ", "1. ", "<b>", "<!--", "-->", "&amp;", "[a](b)", "```", "~~", "{#a}", ":::"]


@given(st.lists(st.lists(st.sampled_from([*MARKS, "word", " ", "."]), min_size=1).map("".join), min_size=1))
def test_the_markdown_reader_returns_the_text_as_it_is(tmp_path_factory, paragraphs):
    paragraphs = [f"{paragraph.strip()}x" for paragraph in paragraphs]
    novel = first_novel(chapters=1).novel
    novel.passages = [Passage(1, "complete", paragraphs)]
    path = tmp_path_factory.getbasetemp() / "novel.md"
    path.write_text(markdown(novel))
    assert [line for line in markdown_text(path.read_text(), Removed()).split("\n") if line][1:] == paragraphs


def test_a_real_model_writes_a_pair_and_a_rerun_does_not_load_it(tmp_path):
    model = {"name": "m", "backend": "transformers", "model": "HuggingFaceTB/SmolLM2-135M-Instruct"}
    settings = {"chapters": 2, "words_per_chapter": 25, "tokens_per_word": 2, "retries": 4, "continuations": 4}
    assignment = assign(CONDITIONS, model, sampling={"temperature": 0.7, "top_k": 20}, **settings)
    write(assignment, 0, tmp_path / "store", "cpu", tmp_path / "0.json")
    for text in published([tmp_path / "0.json"], tmp_path):
        assert (text.model, text.excluded) == (model["model"], "")
        assert sum(len(paragraph.text.split()) for paragraph in read_document(text.file).body) >= 30

    without_torch = "import runpy, sys; sys.modules['torch'] = sys.modules['transformers'] = None; "
    job = without_torch + "runpy.run_module('periodlab.studies.period.generate.write_novels', run_name='__main__')"
    options = ["--assignment", assignment.model_dump_json(), "--shard", "0", "--device", "cpu"]
    paths = ["--store", tmp_path / "store", "--novels", tmp_path / "1.json"]
    subprocess.run([sys.executable, "-c", job, *options, *paths], cwd=PACKAGE.parent, check=True)
    assert load_novels(tmp_path / "1.json") == load_novels(tmp_path / "0.json")
