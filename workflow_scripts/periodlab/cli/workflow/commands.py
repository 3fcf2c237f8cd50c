"""How a rule spells its job's command."""

import os
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from periodlab.core.files import canonical_json
from periodlab.layout import import_path

# `exec` makes the job Snakemake's own child, which ends when Snakemake does.
_START = "exec env {params.environment} python -m "


def job(command: str) -> str:
    """The shell command that runs a module of ours, with the rule's `settings`, and keeps its log."""
    return f"{_START}periodlab.{command} {{params[0]}} 2> {{log:q}}"


def module_of(rule: Any) -> str:
    """The module that a rule runs, or "" if the rule has no job of ours."""
    found = re.match(re.escape(_START) + r"(\S+)", rule.shellcmd or "")
    return found[1] if found else ""


def settings(**values: Any) -> Callable[[Any], str]:
    """A job's settings as one param, since Snakemake misses swapped params. Each may be a function of the wildcards."""
    return lambda wildcards: shlex.join(
        option(name, value(wildcards) if callable(value) else value) for name, value in values.items()
    )


def option(name: str, value: Any) -> str:
    """One setting, as `run_job` reads it."""
    text = value if isinstance(value, str | Path) else canonical_json(to_jsonable_python(value))
    return f"--{name.replace('_', '-')}={text}"


def isolation() -> dict[str, str]:
    """Environment variables under which an env's Python sees its own packages, ours, and nothing else."""
    return {"PYTHONPATH": os.fspath(import_path()), "PYTHONNOUSERSITE": "1", "PYTHONSAFEPATH": "1"}
