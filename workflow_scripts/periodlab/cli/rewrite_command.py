"""`periodlab rewrite`: makes sure that the study's adapter is there, then rewrites a file or audits the fact gate."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from periodlab.cli.adapter_roles import Roles
from periodlab.cli.checks.study_checks import make_plan
from periodlab.cli.envs import interpreter
from periodlab.cli.handover import add_study_options, become_job, enter_study
from periodlab.cli.workflow.liveness import announce_run
from periodlab.cli.workflow.needs import needs_of
from periodlab.cli.workflow.start import new_run_folder, run_variables
from periodlab.config.rewriting import Rewriting
from periodlab.config.study import Study
from periodlab.core import decoding as plain
from periodlab.core.errors import Excluded, UserError
from periodlab.corpus.formats import FORMATS
from periodlab.studies.adapter.facts.labelled import read_pairs

_TEXT_SUFFIXES = [suffix for suffix, kind in FORMATS.items() if kind in ("text", "markdown")]


def rewrite(arguments: Sequence[str]) -> NoReturn:
    options = _parse(arguments)
    file = options.audit or options.file
    outputs = _outputs(file, options.out, audit=bool(options.audit))
    _try_reading(file, audit=bool(options.audit))
    file, config = file.absolute(), enter_study(options)
    roles = Roles(plan := make_plan([config]))
    python = partial(interpreter, needs_of(roles.most_demanding, plan.device, 1).env)
    if options.audit:
        _run_job(plan.study, python(), "studies.adapter.facts.audit", pairs=file, verdicts=outputs[0], **roles.gate())
    if options.adapter not in (names := roles.adapter.names):
        raise UserError(f"the study has no adapter named {options.adapter}; use {' or '.join(names)}")
    rewriter = roles.rewriter(options.adapter)
    if options.candidates is not None:
        try:
            settings = Rewriting(**rewriter.settings.model_dump() | {"candidates": options.candidates})
        except ValueError as error:
            raise UserError("--candidates takes 1 to 256, and only 1 with greedy decoding") from error
        rewriter = replace(rewriter, settings=settings)
    print("Checking that the study's adapter and judge are up to date ...", file=sys.stderr, flush=True)
    Path(target := f"{roles.folder}/ready/{options.adapter}").unlink(missing_ok=True)
    if subprocess.call([sys.executable, "-m", "periodlab", target, "--configfile", str(config)], stdout=sys.stderr):
        raise UserError("the adapter and the judge could not be made; see the message above")
    files = {"file": file, "out": outputs[0], "fates": outputs[1]}
    _run_job(plan.study, python(), "studies.adapter.rewriting.rewrite_file", rewriter=rewriter, **files)


def _run_job(study: Study, python: Path, module: str, **settings: Any) -> NoReturn:
    """Hand over to a job that is a run of its own, with the study's whole budget."""
    announce_run(on_cluster=False)
    os.environ.update(run_variables(new_run_folder(), study))
    become_job(python, module, **settings)


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("periodlab rewrite", description="Rewrite a document with the study's adapter.")
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("file", nargs="?", type=Path, metavar="FILE", help="text, Markdown, HTML, TEI, EPUB or docx")
    what.add_argument("--audit", type=Path, metavar="PAIRS", help="run the fact gate on a table of `source, rewrite`")
    parser.add_argument(
        "--out", "-o", type=Path, help="a .txt or .md file, or .csv for an audit; by default, beside it"
    )
    parser.add_argument("--adapter", default="main", help="main (the default), dpo or formal")
    parser.add_argument("--candidates", "-k", type=int, metavar="K", help="how many to draw; by default, the config's")
    add_study_options(parser)
    return parser.parse_args(arguments)


def _outputs(file: Path, out: Path | None, audit: bool) -> list[Path]:
    """The files that will be written, checked now so that no work is lost to a mistyped path."""
    if not file.is_file():
        raise UserError(f"{file} is not a file; check its path, or name a folder in `adapter.rewriting.corpora`")
    if audit:
        outputs, suffixes = [out or file.with_name(f"{file.stem}.audit.csv")], [".csv"]
    else:
        suffix = ".txt" if FORMATS.get(file.suffix.lower(), "text") == "text" else ".md"
        outputs, suffixes = [out or file.with_name(f"{file.stem}.rewritten{suffix}")], _TEXT_SUFFIXES
    if outputs[0].suffix.lower() not in suffixes:
        raise UserError(f"{outputs[0]} cannot be written; give --out a file name that ends in {' or '.join(suffixes)}")
    if not audit:
        outputs.append(outputs[0].with_suffix(".fates.csv"))
    for path in outputs:
        if path.exists() and path.samefile(file):
            raise UserError(f"{path} is the input, which is never overwritten; give --out another name")
        nearest = next(parent for parent in path.absolute().parents if parent.exists())
        if path.is_dir() or not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise UserError(f"{path} cannot be written; give --out a file in a folder that you may write to")
    return [path.absolute() for path in outputs]


def _try_reading(file: Path, audit: bool) -> None:
    """As far as it can be done without the job's libraries, and before any training."""
    try:
        if audit:
            read_pairs(file)
        elif FORMATS.get(file.suffix.lower(), "text") in ("text", "markdown") and not plain.read(file).strip():
            raise UserError(f"{file} is empty; give a file with text in it")
    except Excluded as error:
        raise UserError(f"{file} is {error}") from error
    except OSError as error:
        raise UserError(f"{file} cannot be read ({error.strerror}); check its permissions") from error
