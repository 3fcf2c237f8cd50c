"""Runs the benchmarks, or those named, each in a process of its own."""

import argparse
import pkgutil
import subprocess
import sys
from pathlib import Path

from periodlab.cli.envs import interpreter

# These time library calls, so they run in the env, and on the BLAS, that users' jobs have.
_ENVS = {"reading": "nlp", "inference": "stats", "calibration": "stats"}


def _available() -> list[str]:
    folder = Path(__file__).parent
    names = [module.name for module in pkgutil.iter_modules([str(folder)]) if not module.name.startswith("_")]
    return [name for name in names if "\ndef run(workdir" in (folder / f"{name}.py").read_text(encoding="utf-8")]


def main() -> None:
    available = _available()
    parser = argparse.ArgumentParser("periodlab bench", description="Time each feature beside its baseline.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(available)}; by default, all")
    parser.add_argument("--table", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.names) - set(available):
        parser.error(f"no benchmark is named {unknown.pop()}; choose from {', '.join(available)}")
    failed = []
    for name in options.names or available:
        print(f"{name} ...", flush=True)
        python = interpreter(_ENVS[name]) if name in _ENVS else sys.executable
        if subprocess.call([python, "-m", "benchmarks.record", name, options.table]):
            failed.append(name)
    print(f"The table is {options.table}")
    if failed:
        sys.exit(f"These benchmarks failed, and their rows are not new: {', '.join(failed)}")


main()
