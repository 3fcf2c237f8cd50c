"""What `score` and `rewrite` share: finding the study, and handing over to a job in its env."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from periodlab.cli.workflow.commands import isolation, option
from periodlab.config.load import STARTER, USING_STARTER, default_config
from periodlab.core.errors import UserError
from periodlab.layout import user_home


def add_study_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--configfile", type=Path, metavar="FILE", help="the study's config; by default config.yaml, or the starter's"
    )
    parser.add_argument("--directory", "-d", type=Path, metavar="DIR", help="the study's folder; by default, this one")


def enter_study(options: argparse.Namespace, quiet: bool = False) -> Path:
    """Change to the study's folder, and return its config. `quiet` leaves it unsaid if that is the starter's."""
    named: Path | None = options.configfile and options.configfile.absolute()
    folder = options.directory or Path()
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder; check its path")
    os.chdir(folder)
    config = named or default_config()
    if not named and config == STARTER:
        # Not a study's folder, so leave nothing in it.
        (folder := user_home() / "starter").mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
        if not quiet:
            print(USING_STARTER, file=sys.stderr)
    return config


def become_job(python: Path, module: str, paths: Sequence[Path], **settings: Any) -> NoReturn:
    """Each path is a word of its own, since one word cannot hold thousands."""
    words = [os.path.join(".", path) if str(path).startswith("-") else str(path) for path in paths]  # noqa: PTH118
    # A terminal that lacks a quoted character shows a question mark.
    environment = {"PYTHONIOENCODING": ":replace"} | os.environ | isolation()
    os.execve(python, [*_command(python, module, settings), "--paths", *words], environment)


def call_job(python: Path, module: str, **settings: Any) -> None:
    """Wait for a job. One that fails has said why, and ends the command."""
    if status := subprocess.call(_command(python, module, settings), env=os.environ | isolation()):
        sys.exit(status)


def _command(python: Path, module: str, settings: dict[str, Any]) -> list[str]:
    return [str(python), "-m", f"periodlab.{module}", *(option(name, value) for name, value in settings.items())]
