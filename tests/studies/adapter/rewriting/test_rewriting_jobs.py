"""The real classifier and judge, with a scripted service as the writer and the checker."""

import csv
from dataclasses import replace

import pytest

from periodlab.cli.rewrite_command import rewrite
from periodlab.config.models import Budget, Sampling, ServerModel, TransformersModel
from periodlab.config.rewriting import Entailment, Facts, Rewriting
from periodlab.core.errors import UserError
from periodlab.corpus.manifest import Text, read_manifest, write_manifest
from periodlab.studies.adapter.facts import classifier
from periodlab.studies.adapter.facts.audit import audit
from periodlab.studies.adapter.facts.gate import Gate
from periodlab.studies.adapter.facts.labelled import LabelledPair, read_pairs
from periodlab.studies.adapter.instructions import Instruction
from periodlab.studies.adapter.records import Pair, Preference, read_records, write_records
from periodlab.studies.adapter.rewriting.candidates import Passage
from periodlab.studies.adapter.rewriting.gather import gather
from periodlab.studies.adapter.rewriting.preferences import prefer
from periodlab.studies.adapter.rewriting.rewrite_corpus import Selection, rewrite_corpus
from periodlab.studies.adapter.rewriting.rewrite_file import rewrite_file
from periodlab.studies.adapter.rewriting.rewriter import Rewriter
from tests.fixtures.fake_openai import FakeOpenAI

FACTS = Facts(entailment=Entailment(model="cross-encoder/nli-deberta-v3-xsmall", supported=0.5, covered=0.5))
SOURCE = "I bought 25 apples at the market. Then I went home and baked a pie."
FAITHFUL = "I purchased twenty-five apples at the market. I then returned home and baked a pie."
FLAWED = {
    "number": FAITHFUL.replace("twenty", "thirty"),
    "name": FAITHFUL.replace("the market", "Ludlow market"),
    "unsupported": f"{FAITHFUL} My sister broke her leg.",
    "omission": "I purchased twenty-five apples at the market. I then returned to my home.",
}
HOPELESS = "The ferry was late, so we sat down on the harbour wall and waited."


def rows(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def service():
    replies = [FAITHFUL, *FLAWED.values()] * 50
    with FakeOpenAI(lambda body: "Yes" if body["model"] == "checker" else replies.pop()) as api:
        yield api


@pytest.fixture(scope="module")
def rewriter(service, tmp_path_factory):
    writer, checker = (
        ServerModel(name=name, model=name, backend="server", dialect="openai", base_url=service.url, concurrency=1)
        for name in ("writer", "checker")
    )
    return Rewriter(
        Rewriting(
            candidates=5,
            keep_words=[],
            by_sentence=False,
            sampling=Sampling(temperature=1),
            facts=FACTS,
        ),
        writer,
        Instruction("Rewrite.", "Rewrite."),
        TransformersModel(name="judge", backend="transformers", model="HuggingFaceTB/SmolLM2-135M-Instruct"),
        checker,
        tmp_path_factory.mktemp("store"),
        "cpu",
    )


def test_a_file_is_rewritten_and_a_rerun_needs_no_model(rewriter, service, tmp_path, capsys, monkeypatch):
    (file := tmp_path / "a day.md").write_text(f"# A Day\n\n{SOURCE}\n\n{HOPELESS}\n")
    for run in ("first", "second"):
        rewrite_file(file, rewriter, tmp_path / f"{run}.md", tmp_path / f"{run}.csv", tmp_path / "delivered")
        assert (tmp_path / f"{run}.md").read_text() == f"# A Day\n\n{FAITHFUL}\n\n{HOPELESS}\n"
        assert "passages with no survivor: 1" in capsys.readouterr().out
        assert len(service.billed) == 2 * 5 + 1
        monkeypatch.setattr(classifier, "Classifier", None)
        monkeypatch.setattr("periodlab.llm.local.likelihood.load_scorer", None)
    fates = rows(tmp_path / "first.csv")
    assert fates == rows(tmp_path / "second.csv")
    assert len(fates) == 10
    assert {"chosen", "name", "number"} <= {row["fate"] for row in fates if row["passage"] == "1"}


def test_a_bad_sentence_costs_only_itself_and_only_it_is_drawn_again(rewriter, tmp_path):
    replies = {
        "I bought 25 apples at the market.": ["I purchased twenty-five apples at the market."],
        "Then I went home and baked a pie.": ["I sold my horse that day.", *["I then went home, and baked a pie."] * 2],
        "The ferry was late again.": ["The ferry was early again."] * 3,
    }
    with FakeOpenAI(lambda body: replies[body["messages"][-1]["content"].removeprefix("Rewrite.\n\n")].pop(0)) as api:
        settings = Rewriting(candidates=3, sampling=Sampling(temperature=1), facts=FACTS)
        writer = rewriter.writer.model_copy(update={"base_url": api.url})
        by_sentence = replace(rewriter, settings=settings, writer=writer, checker=None, store=tmp_path)
        (outcome,) = by_sentence.rewrite([Passage(" ".join(replies))])
        assert len(api.billed) == 1 + 2 + 3
    assert outcome.text == (
        "I purchased twenty-five apples at the market. I then went home, and baked a pie. The ferry was late again."
    )


def test_control_novels_become_a_condition_paired_with_their_sources(rewriter, tmp_path):
    (file := tmp_path / "novel.md").write_text(f"## Chapter 1\n\n{SOURCE}\n")
    texts = [
        Text("../a", file, workflow="w", condition="plain", pair="1"),
        Text("b", file, workflow="w", condition="styled", pair="1"),
        Text("c", tmp_path / "lost.md", workflow="w", condition="plain", pair="2"),
    ]
    write_manifest(tmp_path / "manifest.csv", texts)
    shards, names = [tmp_path / "shards" / str(shard) for shard in range(3)], ("manifest.csv", "texts.csv", "fates.csv")
    for shard, folder in enumerate(shards):
        tables = [folder.with_name(f"{shard}.{name}") for name in names]
        rewrite_corpus(tmp_path / "manifest.csv", Selection("adapter", "plain"), shard, 3, rewriter, folder, *tables)
    parts = [sorted(tmp_path.glob(f"shards/*.{name}")) for name in names]
    gather(*parts, *(tmp_path / "out" / name for name in names))
    done, lost = read_manifest(tmp_path / "out/manifest.csv")
    assert (done.id, done.workflow, done.condition, done.pair) == ("../a-adapter", "w", "adapter", "1")
    assert done.file.parent == shards[0]
    assert done.file.read_text() == f"## Chapter 1\n\n{FAITHFUL}\n"
    assert lost.excluded.startswith("unreadable")
    assert [row["rewritten"] for row in rows(tmp_path / "out/texts.csv")] == ["1", ""]
    assert len(rows(tmp_path / "out/fates.csv")) == 5


def test_preferences_come_from_the_training_set_alone(rewriter, tmp_path):
    pairs = [Pair("1", "adapter", "prose", "r", SOURCE, ""), Pair("2", "evaluation", "prose", "r", "Held out.", "")]
    write_records(tmp_path / "pairs.jsonl", pairs)
    prefer(tmp_path / "pairs.jsonl", 9, rewriter, tmp_path / "out.jsonl", tmp_path / "fates.csv")
    (preference,) = read_records(tmp_path / "out.jsonl", Preference)
    assert (preference.source, preference.chosen) == (SOURCE, FAITHFUL)
    assert preference.rejected in FLAWED.values()
    assert {row["source"] for row in rows(tmp_path / "fates.csv")} == {SOURCE}


def test_an_audit_names_each_fault_and_a_useless_checker(rewriter, tmp_path, capsys):
    lines = [
        "Source;Rewrite;Fault",
        f"{SOURCE};{FAITHFUL};",
        *(f"{SOURCE};{text};{fault}" for fault, text in FLAWED.items()),
    ]
    (table := tmp_path / "pairs.csv").write_text("\n".join(lines), encoding="utf-16")
    audit(table, FACTS, rewriter.checker, rewriter.store, "cpu", tmp_path / "v.csv", tmp_path / "s.csv")
    faithful, *flawed = rows(tmp_path / "v.csv")
    assert faithful["verdict"] == "pass"
    for row in flawed:
        assert row["verdict"] == "fail"
        assert any(row[part].startswith(row["fault"]) for part in ("names_and_numbers", "entailment"))
    shares = {(row["part"], row["fault"]): float(row["share_rejected"]) for row in rows(tmp_path / "s.csv")}
    assert (shares["gate", "any"], shares["gate", "none"], shares["names_and_numbers", "any"]) == (1, 0, 0.5)
    assert "checker hardly tells them apart" in capsys.readouterr().out


def test_text_past_the_window_is_checked_to_its_end(rewriter):
    filler = "Zxqv " * 40
    with Gate(FACTS, rewriter.checker, rewriter.store, "cpu") as gate:
        model = gate.entailer._classifier
        model._window = 64
        late, absent = model.entailments(
            [(f"{filler}The dog is asleep.", "The dog is asleep."), (f"{filler}It rains.", "The dog is asleep.")]
        )
    assert late > 0.5 > absent


def test_a_paid_checker_buys_nothing_past_the_runs_budget(rewriter, service, tmp_path, monkeypatch):
    checker, before = rewriter.checker.model_copy(update={"billed": True}), len(service.billed)
    monkeypatch.setenv("PERIODLAB_RUN", str(tmp_path))

    def check(max_tokens):
        monkeypatch.setenv("PERIODLAB_BUDGET", Budget(max_tokens=max_tokens).model_dump_json())
        with Gate(FACTS, checker, rewriter.store, "cpu") as gate:
            return gate.checker_faults([("It rained.", "Rain fell.")])

    with pytest.raises(UserError, match="budget"):
        check(50)
    assert len(service.billed) == before
    assert check(5000) == check(0) == [None]
    assert len(service.billed) == before + 1


def test_a_table_of_pairs(tmp_path):
    (table := tmp_path / "pairs.csv").write_text('My pairs\n\nsource,rewrite\n"a, b",c\n')
    assert read_pairs(table) == [LabelledPair(4, "a, b", "c", "")]
    for text, message in (
        ("source,text\na,b\n", "needs the columns"),
        ("source,rewrite\na,b\nc,\n", "row 3: its `rewrite`"),
    ):
        table.write_text(text)
        with pytest.raises(UserError, match=message):
            read_pairs(table)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.txt", "--out", "a.txt"], "never overwritten"),
        (["a.txt", "--out", "link.txt"], "never overwritten"),
        (["--audit", "a.csv", "--out", "./a.csv"], "never overwritten"),
        (["a.txt", "--out", "b.docx"], "ends in .txt"),
        (["a.txt", "--out", "a.txt/b.txt"], "cannot be written"),
        (["a.txt", "--html", "b.txt"], "ends in .html"),
        (["a.html", "--html", "a.html"], "never overwritten"),
        (["absent.txt"], "not a file"),
        (["a.csv"], "is empty"),
    ],
)
def test_the_command_refuses_before_any_work(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text(SOURCE)
    (tmp_path / "a.csv").touch()
    (tmp_path / "a.html").write_text(SOURCE)
    (tmp_path / "link.txt").symlink_to("a.txt")
    with pytest.raises(UserError, match=message):
        rewrite(arguments)
    assert (tmp_path / "a.txt").read_text() == SOURCE
