"""The two halves of a rule's command: where it runs, which may change freely, and what it does."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from periodlab.core.code_hash import code_hash
from periodlab.core.files import canonical_json
from periodlab.layout import import_path


def isolation() -> dict[str, str]:
    """Environment variables under which an env's Python sees its own packages, ours, and nothing else."""
    return {"PYTHONPATH": os.fspath(import_path()), "PYTHONNOUSERSITE": "1", "PYTHONSAFEPATH": "1"}


def python(wildcards: Any, resources: Any) -> str:
    """The start of every command.

    Snakemake does not record a param that takes `resources`, so moving the code reruns nothing.
    `exec` makes the job Snakemake's own child, which ends when Snakemake does.
    """
    variables = {**isolation(), "HF_HUB_DISABLE_TELEMETRY": 1, "PERIODLAB_JOB_GPUS": resources.gpu}
    return shlex.join(["exec", "env", *(f"{name}={value}" for name, value in variables.items())])


def job(module: str, **settings: Any) -> Callable[[Any], str]:
    """A job's code hash, module and settings as one param, so that a change to any of them reruns it.

    A setting may be a function of the wildcards.
    """

    def command(wildcards: Any) -> str:
        words = [f"PERIODLAB_CODE={code_hash(f'periodlab.{module}')[:16]}", "python", "-m", f"periodlab.{module}"]
        words += [option(name, item(wildcards) if callable(item) else item) for name, item in settings.items()]
        return shlex.join(words)

    return command


def option(name: str, value: Any) -> str:
    """One setting, as `run_job` reads it."""
    text = value if isinstance(value, str | Path) else canonical_json(to_jsonable_python(value))
    return f"--{name.replace('_', '-')}={text}"
