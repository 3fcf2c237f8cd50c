"""Lets a command that is not the workflow use the workflow's envs and small targets."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from periodlab.core.errors import UserError
from periodlab.core.files import file_digest, write_text
from periodlab.layout import ROOT, user_home


def run_quietly(snakefile: str, arguments: Sequence[str], purpose: str) -> None:
    """Run a short target for another command, showing its output only if it fails."""
    print(f"{purpose} ...", file=sys.stderr, flush=True)
    # A profile that the user's shell names could send these small jobs to a cluster.
    command = [sys.executable, "-m", "periodlab", "--profile=none", f"--snakefile={ROOT / snakefile}", *arguments]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if run.returncode:
        ours = [line.removeprefix("Error: ") for line in run.stdout.splitlines() if line.startswith("Error: ")]
        raise UserError(ours[0] if ours else f"{purpose} failed:\n{run.stdout}")


def interpreter(env: str) -> Path:
    """The Python of one of envs/, which Snakemake builds if need be."""
    record = user_home() / "envs" / f"{env}-{file_digest(ROOT / 'envs' / f'{env}.yaml')[:16]}.path"
    if not (record.exists() and Path(record.read_text()).exists()):
        with tempfile.TemporaryDirectory() as folder:
            arguments = [env, "--directory", folder]
            run_quietly("rules/interpreter.smk", arguments, f"Setting up the {env} environment")
            write_text(record, (Path(folder) / env).read_text().strip())
    return Path(record.read_text())
