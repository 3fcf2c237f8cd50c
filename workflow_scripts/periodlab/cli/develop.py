"""`periodlab test` and `periodlab bench`, which run in the dev env of a checkout."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from periodlab.cli.conda import with_conda
from periodlab.cli.envs import interpreter
from periodlab.cli.workflow.commands import isolation
from periodlab.core.errors import UserError
from periodlab.layout import ROOT

_CHECKS = (
    ("ruff", "check"),
    ("ruff", "format", "--check"),
    ("snakefmt", "--check", "Snakefile", "rules"),
    ("lint-imports", "--no-cache", "--no-logo"),
    ("mypy",),
)


def test(arguments: Sequence[str]) -> None:
    """Run every check, even after one fails. With arguments, run pytest alone."""
    # Two workers with one thread each: torch's threads spin when they share a core.
    environment = _environment("dev") | {"OMP_NUM_THREADS": "1"}
    commands = [("pytest", *arguments)] if arguments else [*_CHECKS, ("pytest", "-q", "-n", "2", "--dist", "loadfile")]
    failed = [" ".join(command) for command in commands if subprocess.call(command, cwd=ROOT, env=environment)]
    if failed:
        raise UserError(f"these checks failed: {'; '.join(failed)}")


def bench(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("periodlab bench", add_help=False)
    parser.add_argument("--env", default="dev", choices=["dev", "llm-cuda"])
    options, arguments = parser.parse_known_args(arguments)
    environment = _environment(options.env)
    environment["PYTHONPATH"] += f"{os.pathsep}{ROOT}"
    table = Path("results/benchmarks.csv")
    sys.exit(subprocess.call(["python", "-m", "benchmarks", f"--table={table}", *arguments], env=environment))


def _environment(env: str) -> dict[str, str]:
    if not (ROOT / "tests").is_dir():
        raise UserError("tests and benchmarks are not installed with the package; run them in a checkout")
    environment = with_conda() | isolation()
    return environment | {"PATH": f"{interpreter(env).parent}{os.pathsep}{environment['PATH']}"}
