"""Starts Snakemake on this workflow."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stderr
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

from periodlab.cli.conda import with_conda
from periodlab.core.errors import UserError
from periodlab.layout import ROOT, SNAKEFILE, user_home


def become_snakemake(arguments: Sequence[str]) -> NoReturn:
    """Run Snakemake in this process, so that signals reach it directly."""
    from snakemake.cli import args_to_api, parse_args
    from snakemake.exceptions import print_exception

    os.environ.update(with_conda())
    # Of two settings of one option, Snakemake takes the later.
    defaults = ["--snakefile", str(SNAKEFILE), "--conda-prefix", str(user_home() / "envs"), "--use-conda"]
    said = io.StringIO()
    try:
        # It names the profiles at every run.
        with redirect_stderr(said):
            parser, options = parse_args([*defaults, *_with_shipped_profiles(arguments)])
    except SystemExit:
        print(said.getvalue().strip().rpartition("\n")[2], file=sys.stderr)
        raise
    except Exception as error:  # Snakemake's own `main` reports whatever its parser raises.
        raise UserError(str(error)) from error

    if options.executor in (None, "local"):
        _use_all_cores(options)
    if not (options.dryrun or options.printshellcmds or options.verbose or options.logger or options.quiet is not None):
        _report_calmly(options)
    # Snakemake's default disk request trips over inputs that do not exist yet, to no harm.
    warnings.filterwarnings("ignore", "coroutine 'InputFiles.* was never awaited")
    try:
        sys.exit(0 if args_to_api(options, parser) else 1)
    except Exception as error:
        print_exception(error)
        sys.exit(1)


def _with_shipped_profiles(arguments: Sequence[str]) -> list[str]:
    """`--profile NAME` is the shipped profile of that name, unless this folder has a file or folder so called."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--profile=") else [word])]
    shipped = {path.name: str(path) for path in (ROOT / "profiles").iterdir() if not Path(path.name).exists()}
    return [shipped.get(word, word) if before == "--profile" else word for before, word in pairwise(["", *words])]


def _use_all_cores(options: argparse.Namespace) -> None:
    from snakemake.utils import available_cpu_count

    cores = options.cores or options.jobs or available_cpu_count()
    # Here `--jobs` only limits the cores; left set, it would tell the workflow that it is on a cluster.
    options.cores, options.jobs = min(cores, options.jobs or cores), None


def _report_calmly(options: argparse.Namespace) -> None:
    from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

    from periodlab.cli import reporter

    LoggerPluginRegistry().register_plugin("snakemake_logger_plugin_periodlab", reporter)
    options.logger = ["periodlab"]
