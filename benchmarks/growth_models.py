"""Each stage that runs a local model, at one size and at ten times it, in a process of its own under a memory cap.

Times leave out imports and the making of inputs.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import embedding, generation, rewriting, training
from benchmarks.device import DEVICE
from benchmarks.patchwork import patchwork
from benchmarks.result import Result, tenfold
from benchmarks.timing import Cost, time_command
from periodlab.config.adapter import Training
from periodlab.config.evaluation import SmallJudge
from periodlab.config.features import Features
from periodlab.config.models import TransformersModel
from periodlab.core.progress import Progress
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.llm.perplexity import Judge
from periodlab.studies.adapter.evaluation.compare_systems import compare_systems
from periodlab.studies.adapter.evaluation.count_passages import count_grammar
from periodlab.studies.adapter.evaluation.excerpts import NAIVE, Excerpt, Output, system_name
from periodlab.studies.adapter.evaluation.measure_passages import measure_passages
from periodlab.studies.adapter.records import Pair, Target, write_records
from periodlab.studies.adapter.rewriting.candidates import Passage
from periodlab.studies.adapter.rewriting.rewriter import Rewriter
from periodlab.studies.adapter.training.train_adapter import train
from periodlab.studies.adapter.training.train_judge import train_judge
from periodlab.studies.simulation.embed.embed_texts import EmbeddingStore
from tests.fixtures.jobs import tables_of
from tests.fixtures.novel_writing import plan_novels, through_client
from tests.fixtures.synthetic import CALIBRATION, make_counts

# Half of what these rules ask a cluster for.
CAP_MB = 8000

Work = Callable[[], object]


def novels(folder: Path, times: int) -> Work:
    """32 novels of 3 chapters of 25 to 100 tokens."""
    return partial(through_client, generation.MODEL, DEVICE, plan_novels(25, 100) * times, folder)


def adapter(folder: Path, times: int) -> Work:
    """32 pairs of 32 words, in NF4."""
    pairs = [
        Pair(str(n), "adapter" if n else "evaluation", "prose", "", patchwork(32, -n - 1), patchwork(32, n))
        for n in range(32 * times + 1)
    ]
    write_records(file := folder / "pairs.jsonl", pairs)
    settings = training.MODEL, rewriting.INSTRUCTION, "old", Training()
    return partial(train, "main", file, file, *settings, folder, DEVICE, folder / "adapter", folder / "record.json")


def judge(folder: Path, times: int) -> Work:
    """A judge of two layers on 1,000 passages."""
    passages = (Target(str(n), "", "", "judge", "prose", patchwork(48, n)) for n in range(1000 * times))
    write_records(file := folder / "targets.jsonl", passages)
    settings = SmallJudge(vocabulary=2048, layers=2, width=128, context_tokens=128, batch_tokens=1024, epochs=1)
    return partial(train_judge, file, settings, folder, DEVICE, folder / "judge", folder / "losses.csv")


def best_of_16(folder: Path, times: int) -> Work:
    """Two passages. Each repeat gets another opening, and so other candidates."""
    passages = [Passage(f"{patchwork(16, n)} {one.text}") for n in range(times) for one in rewriting.PASSAGES]
    model, instruction = rewriting.MODEL, rewriting.INSTRUCTION
    rewriter = Rewriter(rewriting.SETTINGS, model, instruction, model, model, folder, DEVICE)
    return partial(rewriter.rewrite, passages)


def perplexity(folder: Path, times: int) -> Work:
    """64 passages of 16 to 160 words."""
    passages = [patchwork(16 * (1 + n % 10), n) for n in range(64 * times)]
    return partial(Judge(generation.MODEL, folder, DEVICE).perplexities, passages)


def evaluation(folder: Path, times: int) -> Work:
    """The adapter preset's table: 600 passages of 64 words from each of ten systems, under the small judge."""
    judge(folder, 1)()
    small = TransformersModel(name="judge", backend="transformers", model=str(folder / "judge"), precision="fp32")
    real = [
        Excerpt(f"{role} {n}", role, str(n // 5), str(n // 10), patchwork(64, (role, n)))
        for role in ("period", "input")
        for n in range(600 * times)
    ]
    writers = [system_name(name, best) for name in (NAIVE, "main", "formal", "dpo") for best in (False, True)]
    written = (
        Output("table", system, source.id, source.text, patchwork(64, (system, source.id)), "", False, False, 1)
        for system in writers
        for source in real[len(real) // 2 :]
    )
    write_records(excerpts := folder / "excerpts.jsonl", real)
    write_records(outputs := folder / "outputs.jsonl", written)
    (lexicon := folder / "lexicon.txt").write_text("computer\nradio station")
    (vocabulary := folder / "vocabulary.json").write_text("{}")
    fit_scale(make_counts(seed=7), CALIBRATION).scale.save(scale := folder / "scale.json")
    passages, counts = folder / "passages.csv", folder / "counts.npy"

    def work() -> None:
        measure_passages(excerpts, [], [outputs], lexicon, vocabulary, "", small, folder, DEVICE, passages)
        count_grammar(passages, Features(), folder, counts)
        compare_systems(passages, counts, scale, 16, 2000, 0, tables_of("compare_systems", folder))

    return work


def embeddings(folder: Path, times: int) -> Work:
    """Two books of 30,000 words."""
    books = (patchwork(30_000, n) for n in range(2 * times))
    store = EmbeddingStore(embedding.SETTINGS, folder, DEVICE)
    return partial(store.embed, books, [500, 5000], Progress("embeddings", 2 * times, "texts"))


STAGES = {stage.__name__: stage for stage in (novels, adapter, judge, best_of_16, perplexity, evaluation, embeddings)}


def _cost(name: str, workdir: Path, times: int) -> Cost:
    folder = workdir / f"{name}-{times}"
    peak = time_command(sys.executable, "-m", __name__, name, folder, times, cap_mb=CAP_MB).peak_mb
    return Cost(float((folder / "seconds").read_text()), peak)


def run(workdir: Path) -> list[Result]:
    return [row for name in STAGES for row in tenfold(name, _cost(name, workdir, 1), _cost(name, workdir, 10), CAP_MB)]


if __name__ == "__main__":
    (place := Path(sys.argv[2])).mkdir()
    work, started = STAGES[sys.argv[1]](place, int(sys.argv[3])), time.perf_counter()
    work()
    (place / "seconds").write_text(str(time.perf_counter() - started))
