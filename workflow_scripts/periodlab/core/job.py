"""Turns a typed function into the command that a rule runs."""

import argparse
import atexit
import inspect
import logging
import os
import sys
import typing
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from periodlab.core.errors import UserError
from periodlab.core.files import digest
from periodlab.core.gpus import claim_gpus
from periodlab.core.processes import collect_garbage_seldom, die_with_parent
from periodlab.core.sources import note_edits


class Files(list[Path]):
    """Files that a rule hands to its job in one option. The job finds each by its name, without the suffix."""

    def all_named(self, name: str) -> list[Path]:
        if found := [path for path in self if path.stem == name]:
            return found
        raise LookupError(f"the job's rule declares no file named {name}")

    def named(self, name: str) -> Path:
        (path,) = self.all_named(name)
        return path


def run_job(function: Callable[..., object]) -> None:
    """Call `function` with one `--option` per parameter.

    Paths, lists of paths, strings, choices and integers are taken as typed; anything else is JSON.
    Rules send standard error to the job's log, so what the user must see goes to standard output.
    """
    collect_garbage_seldom()
    parser = argparse.ArgumentParser(description=inspect.getdoc(function))
    hints = typing.get_type_hints(function)
    for name, parameter in inspect.signature(function).parameters.items():
        hint, many = hints[name], hints[name] in (list[Path], Files)
        choices = typing.get_args(hint) if typing.get_origin(hint) is typing.Literal else None
        hint = Path if many else str if choices else hint
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            choices=choices,
            type=hint if hint in (Path, str, int) else TypeAdapter(hint).validate_json,
            nargs="*" if many else None,
            required=parameter.default is parameter.empty,
            default=argparse.SUPPRESS,
        )
    logging.basicConfig(format="%(asctime)s %(name)s %(message)s")
    # On import it warns that an optional CPU kernel is missing.
    logging.getLogger("bitsandbytes").setLevel(logging.ERROR)
    if in_rule := "PERIODLAB_JOB_GPUS" in os.environ:
        logging.getLogger("periodlab").setLevel(logging.INFO)
        die_with_parent()
        # Snakemake may have died while conda was activating the env.
        if os.environ.pop("PERIODLAB_PARENT", str(os.getppid())) != str(os.getppid()):
            sys.exit("Error: the run that started this job has ended")
        run = Path(os.environ["PERIODLAB_RUN"])
        note_edits(run)
        atexit.register(note_edits, run)
        if gpus := int(os.environ.pop("PERIODLAB_JOB_GPUS")):
            claim_gpus(gpus)
    try:
        given = vars(parser.parse_args())
        function(**{name: Files(value) if hints[name] is Files else value for name, value in given.items()})
    except UserError as error:
        # Several jobs may meet one fault. The first says so, and each has it in its log.
        with suppress(FileExistsError):
            if in_rule:
                (run / f"error-{digest(str(error))}").touch(exist_ok=False)
                print(f"Error: {error}", flush=True)
        sys.exit(f"Error: {error}")
