"""Runs a study in a folder of its own through the real Snakemake and envs, and counts the work that it did."""

import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from periodlab.cli.conda import with_conda
from periodlab.core.tables import read_table
from periodlab.layout import ROOT


@dataclass(frozen=True)
class Work:
    output: str
    rules: set[str]
    parsed: int
    requests: int
    models_loaded: int


@dataclass
class Study:
    folder: Path
    config: dict
    workflow: Path = ROOT

    def start(self, *arguments, plain=False, variables=None, output=subprocess.PIPE):
        """Start `periodlab` or, if `plain`, Snakemake itself, in a process group of its own."""
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config))
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        if plain:
            command = ["snakemake", "--snakefile", self.workflow / "Snakefile", "--cores", "2"]
            environment["PATH"] = with_conda()["PATH"]
        else:
            command = ["periodlab"]
            environment["PYTHONPATH"] = str(self.workflow / "workflow_scripts")
        return subprocess.Popen(
            [sys.executable, "-m", *command, *arguments],
            cwd=self.folder,
            env=environment | (variables or {}),
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
            # A shell's background job inherits a deaf ear for Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, *arguments, fails=False, **options):
        shutil.rmtree(self.folder / "results/logs", ignore_errors=True)
        with self.start(*arguments, **options) as process:
            output = process.communicate()[0]
        assert bool(process.returncode) == fails, "\n".join([output, *(log.read_text() for log in self.logs())])
        return self.work(output)

    def logs(self):
        return sorted((self.folder / "results/logs").rglob("*.log"))

    def work(self, output=""):
        logs = self.logs()
        text = "\n".join(log.read_text() for log in logs)
        assert "Traceback" not in output + text
        return Work(
            output,
            {log.relative_to(self.folder / "results/logs").parts[0].removesuffix(".log") for log in logs},
            sum(map(int, re.findall(r"parsing (\d+) texts", text))),
            sum(map(int, re.findall(r"new Usage\(requests=(\d+)", text))),
            text.count("starting the back end"),
        )

    def table(self, name):
        return read_table(self.folder / f"results/{name}.csv")

    def novels(self):
        return {path.name: path.read_text() for path in self.folder.glob("results/novels/*/texts/*.md")}
