"""Turns a typed function into the command that a rule runs."""

import argparse
import inspect
import logging
import os
import sys
import typing
from collections.abc import Callable
from pathlib import Path

from pydantic import TypeAdapter

from periodlab.errors import UserError
from periodlab.gpus import claim_gpus
from periodlab.processes import collect_garbage_seldom, die_with_parent


def run_job(function: Callable[..., object]) -> None:
    """Call `function` with one `--option` per parameter.

    Paths, lists of paths, strings, choices and integers are taken as typed; anything else is JSON.
    Rules send standard error to the job's log, so what the user must see goes to standard output.
    """
    collect_garbage_seldom()
    parser = argparse.ArgumentParser(description=inspect.getdoc(function))
    hints = typing.get_type_hints(function)
    for name, parameter in inspect.signature(function).parameters.items():
        hint, many = hints[name], hints[name] == list[Path]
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
        if gpus := int(os.environ.pop("PERIODLAB_JOB_GPUS")):
            claim_gpus(gpus)
    try:
        function(**vars(parser.parse_args()))
    except UserError as error:
        if in_rule:
            print(f"Error: {error}", flush=True)
        sys.exit(f"Error: {error}")
