"""Puts a study through a random history of edits, failures and runs, and holds each run to one from nothing.

A long history: `./run test tests/workflow/test_histories.py -k random --history-steps 200 -s`.
"""

import os
import random
import re
import shutil
import signal
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil

from periodlab.layout import RESOURCES
from tests.fixtures.fake_openai import fingerprint
from tests.fixtures.real_novels import book
from tests.workflow.study import Study

KEY = "sk-test-0123456789abcdef"
EFFECTS = "results/period/effects.csv"
# The two versions of each file have the same size.
PROMPTS = ("Write like a novel of the 1850s.", "Write like a modern thriller now")
PREMISES = (
    "A miller loses his mill.\nA girl walks to the sea.\n",
    "A miller loses his mill.\nA girl rides to the sea.\n",
)
FILES = {"prompt": "old.txt", "premise": "premises.txt", "book": "books/whale.txt"}
JOBS = ("collect", "write_novels", "publish", "measure_shard", "merge", "place", "compare_conditions", "write_report")
_TOTALS_AND_DATES = re.compile(r"<b>Everything in the store.*?</figure>|\d{4}-\d\d-\d\d", re.DOTALL)


def reply(body):
    sentences = [f"{' '.join(part.split())}." for part in book("austen-emma")[:200_000].split(". ") if '"' not in part]
    usable = [sentence for sentence in sentences if 80 < len(sentence) < 160 and sentence[0].isupper()]
    return " ".join(random.Random(fingerprint(body)).sample(usable, 5))


@dataclass(frozen=True)
class State:
    """Which of two versions each input has."""

    prompt: int = 0
    premise: int = 0
    book: int = 0
    config: int = 0

    def content(self, name):
        whale = book("melville-moby_dick")
        versions = {"prompt": PROMPTS, "premise": PREMISES, "book": (whale[200_000:206_000], whale[300_000:306_000])}
        return versions[name][getattr(self, name)].encode("ascii", "replace")

    def settings(self, url):
        hosted = {"base_url": url, "api_key_env": "STUDY_KEY"}
        server = hosted | {"backend": "server", "dialect": "openai"}
        batch = hosted | {"backend": "openai_batch", "poll_seconds": 0.05}
        models = [
            server | {"name": "paid", "model": "dear", "billed": True},
            batch | {"name": "batch", "model": "slow", "billed": True},
            server | {"name": "free", "model": "own", "billed": False},
        ]
        design = {"strategy": "paired", "premises": "premises.txt", "chapters": 1, "words_per_chapter": 100}
        # The second config has another setting for the scale, and lacks a workflow.
        names = ["paid", "batch", "free"][: 3 - self.config]
        return {
            "corpora": [{"name": "reference", "counts": "reference"}, {"name": "mine", "folder": "books"}],
            "models": models,
            "budget": {"max_tokens": 10**7},
            "features": {"sample": {"min_words": 40}},
            "period": {
                "calibration": {
                    "period": {"groups": ["c19"]},
                    "modern": {"groups": ["contemporary"]},
                    "c": 1 + self.config,
                },
                "conditions": [{"name": "old", "prompts": ["old.txt"]}, {"name": "plain"}],
                "control": "plain",
                "workflows": [design | {"name": f"by_{name}", "model": name} for name in names],
                "inference": {"bootstraps": 10, "permutations": 20, "marker_permutations": 10},
            },
        }

    def new_study(self, folder, url):
        (folder / "books").mkdir(parents=True)
        shutil.copytree(RESOURCES / "reference", folder / "reference")
        header, *rows = (folder / "reference/catalogue.csv").read_text().splitlines(keepends=True)
        few = [row for group in ("c19", "contemporary") for row in [r for r in rows if f",{group}," in r][:40:2]]
        (folder / "reference/catalogue.csv").write_text("".join([header, *few]))
        for name, path in FILES.items():
            (folder / path).write_bytes(self.content(name))
        return Study(folder, self.settings(url))


def findings(folder):
    """Every table, and the report. The store's totals are left out: they rightly count what other histories bought."""
    results = folder / "results"
    tables = {path.relative_to(results).as_posix(): path.read_text() for path in results.rglob("*.csv")}
    tables.pop("provenance/tokens.csv", None)
    if (page := results / "report.html").exists():
        tables["report.html"] = _TOTALS_AND_DATES.sub("", page.read_text())
    return tables


@dataclass
class History:
    base: Path
    url: str
    state: State = field(default_factory=State)
    # The state of which the last report was written.
    reported: State | None = None
    from_nothing: dict = field(default_factory=dict)
    checked: int = 0

    def __post_init__(self):
        self.study = self.state.new_study(self.base / "study", self.url)
        self.study.run(variables={"STUDY_KEY": KEY})
        self.from_nothing[self.state], self.reported = findings(self.study.folder), self.state

    def edit(self, name, manner="now"):
        """Switch one input to its other version."""
        self.state = replace(self.state, **{name: 1 - getattr(self.state, name)})
        if name == "config":
            self.study.config = self.state.settings(self.url)
            return
        path = self.study.folder / FILES[name]
        modified = path.stat().st_mtime_ns
        path.write_bytes(self.state.content(name))
        if manner != "now":
            os.utime(path, ns=(modified, modified - (10**15 if manner == "older" else 0)))

    def run(self, *targets, plain=False, failure="", at="write_novels"):
        """Run, with `failure` striking when the job `at` starts. Returns the exit status."""
        began = self.state
        key = {"STUDY_KEY": "wrong" if failure == "401" else KEY}
        log = self.base / "run.log"
        with log.open("w") as output, self.study.start(*targets, plain=plain, variables=key, output=output) as run:
            if failure not in ("", "401") and (job := _wait_for_job(run, at)):
                self._strike(failure, run, job)
        assert run.returncode == 0 or failure, log.read_text()
        if run.returncode == 0:
            self._check(targets)
        if run.returncode == 0 and not targets:
            self.reported = began
        if (self.study.folder / "results/report.html").exists() and self.state == began:
            assert self.reported == self.state, "an old report looks current"
        return run.returncode

    def _strike(self, failure, run, job):
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            if failure == "killed job":
                job.kill()
            elif failure == "ctrl-c":
                os.killpg(run.pid, signal.SIGINT)
            elif failure == "killed run":
                run.kill()
                psutil.wait_procs([job], timeout=5)
            elif failure == "edited under it":
                self.edit("prompt", "older")

    def _check(self, targets):
        if self.state not in self.from_nothing:
            fresh = self.state.new_study(self.base / f"from_nothing_{len(self.from_nothing)}", self.url)
            fresh.run(variables={"STUDY_KEY": KEY})
            self.from_nothing[self.state] = findings(fresh.folder)
        found, expected = findings(self.study.folder), self.from_nothing[self.state]
        names = [EFFECTS.removeprefix("results/"), "period/scores.csv"] if targets else sorted({*found, *expected})
        assert [name for name in names if found.get(name) != expected.get(name)] == []
        self.checked += 1

    def random_step(self, rng):
        """Take one step, and describe it."""
        kind = rng.choices(["edit", "failure", "run", "mischief"], [58, 22, 17, 3])[0]
        if kind == "edit":
            change = rng.choice(["prompt", "premise", "book", "config"]), rng.choice(["now", "older", "same time"])
            self.edit(*change)
            return f"edit {change}"
        if kind == "mischief":
            shutil.rmtree(self.study.folder / ".snakemake", ignore_errors=True)
            return "delete .snakemake"
        failures = ["401", "killed job", "killed job", "ctrl-c", "killed run", "edited under it"]
        options = {"failure": rng.choice(failures), "at": rng.choice(JOBS)} if kind == "failure" else {}
        targets, plain = rng.choice([(), (EFFECTS,), (EFFECTS,)]), rng.random() < 0.5
        status = self.run(*targets, plain=plain, **options)
        return f"{'snakemake' if plain else 'periodlab'} {' '.join(targets)} {options or ''} -> {status}"


def _wait_for_job(run, module):
    while run.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(run.pid).children(recursive=True):
                if (words := child.cmdline())[:2] == ["python", "-m"] and words[2].endswith(f".{module}"):
                    return child
        time.sleep(0.05)
    return None
