"""A miniature of the adapter study, joined to a miniature period study."""

import json
import math

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from periodlab.corpus.text.normalise import normalise
from periodlab.layout import ROOT
from tests.fixtures.fake_openai import FakeOpenAI
from tests.fixtures.real_novels import book
from tests.workflow.study import Study

BOOKS = {"austen-emma": "Jane Austen", "melville-moby_dick": "Herman Melville", "carroll-alice": "Lewis Carroll"}
INPUTS = [
    "She left work early , got some food , and went home to sleep .",
    "He didn 't like the plan , but he said he would think about it .",
    "The town has one school , two small shops and a well @-@ kept church .",
]
TURNED_AWAY = [
    "She left her old laptop at work , and went home to sleep .",
    "The town had one school and two small shops until the fire of 1987 .",
]

pytestmark = pytest.mark.xdist_group("adapter_study")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapter") / "my study"
    (folder / "modern").mkdir(parents=True)
    for name in BOOKS:
        (folder / f"{name}.txt").write_text(book(name)[20_000:140_000])
    (folder / "books.csv").write_text("file,author,year\n" + "".join(f"{n}.txt,{a},1865\n" for n, a in BOOKS.items()))
    (folder / "modern/wiki.txt").write_text("".join(f" {line} \n\n" for line in INPUTS + TURNED_AWAY))
    (folder / "later.txt").write_text("# Later words\nlaptop\n")
    (folder / "audit.csv").write_text("source,rewrite,fault\nI have 2 hens.,I have 3 hens.,changed number\n")
    everyday = (ROOT / "resources/pairs/everyday.csv").read_text().splitlines()
    taught = [line for line in everyday if line.startswith("prose") and "'" in line and len(line) < 130][:120]
    (folder / "pairs.csv").write_text("\n".join([f"{everyday[0]},book", *taught, "prose,casual,Hi.,Good day.,sequel"]))
    writing = {"name": "pairs", "model": "small", "strategy": "paired", "premise_count": 3, "chapters": 1}
    writing |= {"words_per_chapter": 50, "tokens_per_word": 1.5, "sampling": {"temperature": 0.7, "top_k": 20}}
    prompts = {"old": "victorian", "plain": "zero_style"}
    lenient = {"min_overlap": 0, "max_copied": 1, "length": [0.1, 10], "retries": 0, "sampling": {"temperature": 0.3}}
    judge = {"vocabulary": 512, "layers": 1, "width": 64, "context_tokens": 128, "batch_tokens": 256, "epochs": 4}
    entailment = {"model": "cross-encoder/nli-deberta-v3-xsmall", "supported": 0.9, "covered": 0.9}
    config = {
        "corpora": [{"name": "reference", "counts": "resources/reference"}],
        "models": [{"name": "small", "backend": "transformers", "model": "HuggingFaceTB/SmolLM2-135M-Instruct"}],
        "features": {"sample": {"min_words": 15}},
        "period": {
            "calibration": {"period": {"groups": ["c19"]}, "modern": {"groups": ["contemporary"]}},
            "conditions": [
                {"name": n, "prompts": [f"resources/prompts/conditions/{p}.txt"]} for n, p in prompts.items()
            ],
            "control": "plain",
            "workflows": [writing],
            "inference": {"bootstraps": 50, "permutations": 50, "marker_permutations": 50},
        },
        "adapter": {
            "style": "nineteenth-century",
            "base": "small",
            "corpora": [{"name": "books", "manifest": "books.csv"}],
            "targets": {"prose": 2, "verse": 0, "judge": 200, "evaluation": 20, "min_words": 10, "max_words": 22},
            "modernising": {"registers": ["formal"], "held_out": 1} | lenient,
            "pairs": [{"table": "pairs.csv"}],
            "training": {"batch_size": 4, "precision": "bf16", "rank": 8, "learning_rate": 0.0005},
            "rewriting": {
                "candidates": 2,
                "min_tokens": 40,
                "facts": {"entailment": entailment, "audit": "audit.csv"},
            },
            "evaluation": {
                "judge": {"training": judge | {"learning_rate": 0.01}},
                "inputs": {"corpora": [{"name": "wiki", "folder": "modern"}], "min_words": 10, "max_unknown": 0.4},
                "anachronisms": "later.txt",
                "headed": 1,
                "join": {"novels": 2},
            },
        },
    }
    return Study(folder, config)


@pytest.fixture(scope="module")
def results(study):
    assert "arning" not in study.run("adapter").output
    return study.folder / "results/adapter"


def test_the_period_study_alone_trains_nothing(study):
    output = study.run("--dry-run", "--forceall", "period").output
    assert "write_novels" in output
    assert "results/adapter" not in output


def test_the_table_has_every_system_between_its_two_ends(study, results):
    table = study.table("adapter/evaluation").set_index("system")
    assert list(table.index) == ["period", "modern", "adapter", "adapter_best", "naive", "naive_best"]
    assert list(table["passages"]) == [20, 3, 3, 3, 3, 3]
    assert list(table.loc["modern", ["words", "copy_ratio", "length_ratio", "anachronisms_per_1k"]]) == [38, 1, 1, 0]
    assert table["position"].notna().all()
    for best in ("adapter_best", "naive_best"):
        assert 0.55 < table["length_ratio"][best] < 1.65
        assert table["copy_ratio"][best] >= table["unchanged"][best]
    screening = dict(study.table("adapter/inputs").to_numpy())
    assert screening == {"period-compatible": 3, "with a term of the lexicon": 1, "with a year after 1865": 1}


def test_the_adapter_rewrites_and_moves_the_text(study, results):
    best = study.table("adapter/evaluation").set_index("system").loc["adapter_best"]
    assert best["unchanged"] < 1 and best["copy_ratio"] < 1 and best["position_shift"] > 0
    assert "did not" in " ".join(study.table("adapter/passages").query("system == 'adapter_best'")["text"])


@torch.inference_mode()
def test_perplexity_is_that_of_the_saved_judge(study, results):
    network, tokenizer = (kind.from_pretrained(results / "judge") for kind in (AutoModelForCausalLM, AutoTokenizer))
    total = tokens = 0
    for text in study.table("adapter/passages").query("system == 'modern'")["text"]:
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(normalise(text), add_special_tokens=False)]])
        total += network(ids, labels=ids).loss.item() * (ids.numel() - 1)
        tokens += ids.numel() - 1
    found = study.table("adapter/evaluation").set_index("system")["perplexity"]["modern"]
    assert found == pytest.approx(math.exp(total / tokens), rel=1e-3)
    assert found < len(tokenizer) / 2


def test_everything_is_on_one_scale_without_the_adapters_authors(study, results):
    record = json.loads((results / "scale/scale.json").read_text())["record"]
    gone = study.table("adapter/scale/left_out")
    assert len(gone)
    assert not set(gone["id"]) & set(study.table("adapter/join/scores")["id"])
    joined = study.table("adapter/join/calibration").set_index("level").loc["novel"]
    assert joined["period_authors"] == len(record["period_authors"])
    assert joined["auc"] == pytest.approx(record["validation"]["novel"]["auc"])


def test_rewritten_novels_are_paired_with_their_sources(study, results):
    scores = study.table("adapter/join/scores").set_index("id")
    rewritten = scores[scores["condition"] == "adapter"]
    sources = scores.loc[rewritten["source"]]
    assert list(sources["condition"]) == ["plain", "plain"]
    paired = study.table("adapter/join/paired").query("scale == 'position'").set_index(["condition", "control"])
    assert dict(paired["pairs"]) == {("adapter", "plain"): 2, ("old", "plain"): 3, ("old", "adapter"): 2}
    gain = rewritten["position"].mean() - sources["position"].mean()
    assert paired["difference"]["adapter", "plain"] == pytest.approx(gain, abs=1e-9)


def test_a_second_run_has_nothing_to_do(study, results):
    assert study.run("adapter").rules == set()


@pytest.fixture(scope="module")
def letter(study):
    (study.folder / "letter.md").write_text("# News\n\nHe didn't like the plan, but he said he would think about it.\n")
    return study.folder / "letter.rewritten.md"


def test_rewrite_uses_the_studys_adapter_and_shows_its_work(study, results, letter):
    output = study.run("rewrite", "letter.md", "--html", "letter.html").output
    assert "must be trained" not in output and "The text moved by +" in output
    assert letter.read_text().startswith("# News\n\nHe did not")
    assert "He did not" in (study.folder / "letter.html").read_text()


def test_rewrite_prompts_a_service_under_the_same_gate(study, results, letter):
    faithful = "He did not like the plan, but said that he would think of it."
    replies = ["He did not like the plan, but said that Gordon would think of it.", faithful]
    with FakeOpenAI(lambda _: replies.pop(0)) as api:
        served = {"name": "strong", "backend": "server", "dialect": "openai", "model": "any", "base_url": api.url}
        study.config["models"].append(served)
        study.run("rewrite", "letter.md", "--model", "strong")
    assert letter.read_text() == f"# News\n\n{faithful}\n"


def test_rewrite_trains_again_once_a_book_is_added(study, results, letter):
    weights = results / "adapters/main/adapter_model.safetensors"
    before, author = weights.read_bytes(), study.table("adapter/partition").query("set == 'adapter'")["author"].iloc[0]
    (study.folder / "sequel.txt").write_text(book("austen-persuasion")[20_000:60_000])
    with (study.folder / "books.csv").open("a") as books:
        books.write(f"sequel.txt,{author},1865\n")
    output = study.run("rewrite", "letter.md").output
    assert output.index("must be trained") < output.index("train_adapter")
    assert weights.read_bytes() != before
