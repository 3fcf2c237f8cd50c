import random

import pytest

from periodlab.config.evaluation import SmallJudge
from periodlab.config.models import TransformersModel
from periodlab.core.tables import read_cells
from periodlab.llm.perplexity import Judge
from periodlab.studies.adapter.records import Target, write_records
from periodlab.studies.adapter.training import optimising, pretraining
from periodlab.studies.adapter.training.train_judge import train_judge

SETTINGS = SmallJudge(
    vocabulary=400, layers=1, width=64, context_tokens=32, batch_tokens=256, epochs=2, learning_rate=0.01
).model_copy(update={"checkpoint_minutes": 0})


def train(folder, store, other="zebra"):
    rng, nouns = random.Random(0), ["curate", "widow", "carriage", "parlour", "squire"]
    texts = [f"The {rng.choice(nouns)} was exceedingly near the {rng.choice(nouns)}." for _ in range(200)]
    targets = [Target("", "", "", "judge", "prose", text) for text in texts]
    targets += [Target("", "", "", name, "prose", f"The {other} was near.") for name in ("adapter", "evaluation")] * 50
    write_records(folder / "targets.jsonl", targets)
    train_judge(folder / "targets.jsonl", SETTINGS, store, "cpu", folder / "judge", folder / "losses.csv")
    return (folder / "judge/model.safetensors").read_bytes()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    return folder, train(folder, folder / "store")


def test_it_learns_its_own_set_and_no_other(trained):
    folder, _ = trained
    model = TransformersModel(name="judge", backend="transformers", model=str(folder / "judge"), precision="fp32")
    own, other = Judge(model, folder / "store").perplexities(
        ["The widow was exceedingly near the squire.", "The zebra was near."]
    )
    assert own < 10 < 100 < other
    tokens = (folder / "judge/tokenizer.json").read_text()
    assert "parlour" in tokens
    assert "zebra" not in tokens


def test_the_store_serves_it_whatever_the_other_sets_hold(trained, tmp_path, monkeypatch):
    monkeypatch.delattr(pretraining, "pretrain")
    assert train(tmp_path, trained[0] / "store", other="llama") == trained[1]


def test_a_killed_run_goes_on_and_ends_with_the_same_weights(trained, tmp_path, monkeypatch, capsys):
    real, calls = optimising.accumulate, []

    def dying(*arguments):
        calls.append(1)
        if len(calls) == 6:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(optimising, "accumulate", dying)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, tmp_path / "store")
    assert train(tmp_path, tmp_path / "store") == trained[1]
    assert "going on from step 5 " in capsys.readouterr().out


def test_it_learns_as_well_in_fp16(trained, tmp_path, t4, monkeypatch):
    monkeypatch.setattr(pretraining, "fastest_precision", lambda _: "bf16")
    assert train(tmp_path, tmp_path / "store") != trained[1]
    last = [float(read_cells(folder / "losses.csv")[-1]["loss"]) for folder in (tmp_path, trained[0])]
    assert last[0] == pytest.approx(last[1], rel=0.05)
