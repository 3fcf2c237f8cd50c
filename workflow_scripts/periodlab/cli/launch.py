"""Starts Snakemake on this workflow."""

import argparse
import fcntl
import io
import logging
import os
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import redirect_stderr, suppress
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

from periodlab.cli.conda import with_conda
from periodlab.cli.workflow.liveness import clear_stale_lock
from periodlab.cli.workflow.needs import THREADS_PER_GPU
from periodlab.core.errors import UserError
from periodlab.core.gpus import visible_gpus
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

    if (jobs := clear_stale_lock(Path(options.directory or ""))) and not (options.dryrun or options.unlock):
        raise UserError(f"a stopped run left jobs in SLURM; wait for them, or end them with `scancel {' '.join(jobs)}`")
    if options.executor in (None, "local"):
        _share_this_machine(options)
    if not (options.dryrun or options.printshellcmds or options.verbose or options.logger or options.quiet is not None):
        _report_calmly(options)
    if not options.dryrun:
        _reserve_envs()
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


def _share_this_machine(options: argparse.Namespace) -> None:
    from snakemake.resources import Resources
    from snakemake.utils import available_cpu_count

    if options.cores is None:
        options.cores = options.jobs or available_cpu_count()
    # Here `--jobs` only limits the cores; left set, it would tell the workflow that it is on a cluster.
    options.cores, options.jobs = min(options.cores, options.jobs or options.cores), None
    if gpus := len(visible_gpus()):
        # Unless GPUs are counted, jobs start without a free one and hold cores while they wait.
        if "gpu" not in options.resources:
            options.resources = Resources({**options.resources, **Resources.from_mapping({"gpu": gpus})})
        # A job that took every core could never run beside one on a GPU.
        spare = max(options.cores - THREADS_PER_GPU * gpus, options.cores // 2, THREADS_PER_GPU)
        options.max_threads = options.max_threads or spare


def _reserve_envs() -> None:
    """Keep other runs from the shared envs until this one's are built: Snakemake deletes one that is half built."""
    from snakemake.logging import logger
    from snakemake_interface_logger_plugins.common import LogEvent

    lock = (user_home() / "envs.lock").open("w")
    notice = threading.Timer(5, print, ["Waiting for another run to build its environments"], {"flush": True})
    notice.start()
    with suppress(OSError):  # A file system without locks.
        fcntl.flock(lock, fcntl.LOCK_EX)
    notice.cancel()

    def release_when_built(record: logging.LogRecord) -> bool:
        # The count of jobs is the first thing that follows the envs.
        if getattr(record, "event", None) == LogEvent.RUN_INFO:
            lock.close()
        return True

    logger.addFilter(release_when_built)


def _report_calmly(options: argparse.Namespace) -> None:
    from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

    from periodlab.cli import reporter

    LoggerPluginRegistry().register_plugin("snakemake_logger_plugin_periodlab", reporter)
    options.logger = ["periodlab"]
