"""Each preset's rules that need no local model, through the workflow, at one size and at ten times it."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from benchmarks.instant_model import instant_model
from benchmarks.patchwork import patchwork
from benchmarks.result import Result, tenfold
from benchmarks.rule_usage import Usage, run_study
from periodlab.layout import RESOURCES

CAP_MB = 4000
# Quicker rules are mostly start-up, and are listed only if they pass their memory.
LISTED_SECONDS = 5

Config = dict[str, Any]


def period(config: Config, study: Path, times: int) -> list[str]:
    """The preset's 100 novels of 30,000 words, and 40 books of 100,000."""
    _write_books(study / "books", 40 * times, 100_000)
    config["corpora"].append({"name": "books", "folder": "books"})
    (study / "premises.txt").write_text("\n".join(patchwork(16, number) for number in range(20 * times)))
    for workflow in config["period"]["workflows"]:
        workflow |= {"premises": "premises.txt", "premise_count": workflow["premise_count"] * times, "sampling": {}}
    return ["period", "estimate"]


def adapter(config: Config, study: Path, times: int) -> list[str]:
    """A tenth of the preset: 120 books of 100,000 words, 5,873 targets and their pairs."""
    adapter, books = config["adapter"], 120 * times
    _write_books(study / "pg19/train", books, 100_000)
    _write_books(study / "modern", 10 * times, 20_000)
    _write_table(study / "pg19/metadata.csv", [[n, f"Book {n} by Author {n // 3}", 1850, ""] for n in range(books)])
    adapter["corpora"][0]["folder"] = "pg19"
    adapter["targets"] = {"prose": 5873 * times, "verse": 0, "judge": 10_000 * times, "evaluation": 200 * times}
    adapter["evaluation"]["inputs"] |= {"corpora": [{"name": "modern", "folder": "modern"}], "count": 60 * times}
    next(model for model in config["models"] if model["name"] == "deepseek")["model"] = "shuffler"
    return [f"results/adapter/{name}" for name in ("pairs/modernised.jsonl", "evaluation/excerpts.jsonl")]


def simulation(config: Config, study: Path, times: int) -> list[str]:
    """The preset's 3,800 chapters, of 400 words, and 300 books of 10,000 by as many authors."""
    books, genres = 300 * times, ("PW", "SF", "MY")
    _write_books(study / "books", books, 10_000)
    rows = [[n, "FIC", genres[n % 3], 2001 + n % 20, f"Author{n}"] for n in range(books)]
    _write_table(study / "metadata.csv", [["ID", "Category", "Genre", "Pubdate", "Author_Last"], *rows])
    config["corpora"][0]["folder"], config["simulation"]["metadata"] = "books", "metadata.csv"
    for arm in config["simulation"]["design"]:
        arm |= {"chapters": arm["chapters"] * times, "words": 400}
    return [f"results/simulation/{name}.csv" for name in ("lexical", "biographies")]


def measure(resize: Callable[[Config, Path, int], list[str]], workdir: Path, times: int) -> dict[str, Usage]:
    study = workdir / f"{resize.__name__}-{times}"
    study.mkdir()
    config = yaml.safe_load((RESOURCES / f"presets/{resize.__name__}.yaml").read_bytes())
    with instant_model() as server:
        for model in config["models"]:
            # No job of these targets loads the adapter's base or its judge.
            if resize is not adapter or model["backend"] != "transformers":
                kept = {key: model[key] for key in ("name", "model", "context_tokens") if key in model}
                model.clear()
                model |= kept | server
        targets = resize(config, study, times)
        (study / "config.yaml").write_text(yaml.safe_dump(config))
        return run_study(study, targets, CAP_MB)


def compare(resize: Callable[[Config, Path, int], list[str]], workdir: Path) -> Iterator[Result]:
    small, large = (measure(resize, workdir, times) for times in (1, 10))
    for rule, used in sorted(large.items()):
        if used.cost.seconds >= LISTED_SECONDS or used.peak_mb > used.asked_mb:
            yield from tenfold(f"{resize.__name__} preset, {rule}", small[rule].cost, used.cost, used.asked_mb)


def _write_books(folder: Path, count: int, words: int) -> None:
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"{number}.txt").write_text(patchwork(words, (folder.name, number)))


def _write_table(path: Path, rows: list[list[Any]]) -> None:
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)


def run(workdir: Path) -> list[Result]:
    return [result for resize in (period, adapter, simulation) for result in compare(resize, workdir)]
