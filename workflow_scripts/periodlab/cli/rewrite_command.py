"""`periodlab rewrite`: makes sure that the study's adapter is there, then rewrites a file or audits the fact gate."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from periodlab.cli.adapter_roles import Roles
from periodlab.cli.checks.study_checks import make_plan
from periodlab.cli.durations import training_notice
from periodlab.cli.envs import interpreter
from periodlab.cli.handover import add_study_options, call_job, enter_study
from periodlab.cli.workflow.liveness import announce_run
from periodlab.cli.workflow.needs import needs_of
from periodlab.cli.workflow.start import new_run_folder, run_variables
from periodlab.config.models import Model, VllmModel
from periodlab.config.rewriting import Rewriting
from periodlab.config.study import Study
from periodlab.core import decoding as plain
from periodlab.core.errors import Excluded, UserError
from periodlab.corpus.formats import FORMATS
from periodlab.studies.adapter.facts.labelled import read_pairs
from periodlab.studies.adapter.rewriting.rewriter import Rewriter

_TEXT_SUFFIXES = [suffix for suffix, kind in FORMATS.items() if kind in ("text", "markdown")]


def rewrite(arguments: Sequence[str]) -> None:
    options = _parse(arguments)
    file = options.audit or options.file
    outputs = _outputs(file, options.out, options.html, audit=bool(options.audit))
    _try_reading(file, audit=bool(options.audit))
    file, config = file.absolute(), enter_study(options)
    roles = Roles(plan := make_plan([config]))
    if options.audit:
        python = _python(roles, roles.entailment)
        _start_run(plan.study)
        call_job(python, "studies.adapter.facts.audit", pairs=file, verdicts=outputs[0], **roles.gate())
        return
    rewriter = _rewriter(roles, options)
    _prepare(roles, "prompted" if options.model else options.adapter, config)
    writing, counting = _python(roles, rewriter.writer), interpreter("nlp")
    delivered = _start_run(plan.study) / "delivered.jsonl"
    files = {"file": file, "out": outputs[0], "fates": outputs[1], "delivered": delivered}
    call_job(writing, "studies.adapter.rewriting.rewrite_file", rewriter=rewriter, **files)
    call_job(
        counting,
        "studies.adapter.evaluation.show_rewrite",
        delivered=delivered,
        scale=f"{roles.folder}/scale/scale.json",
        features=plan.study.features,
        title=file.name,
        **({"html": outputs[2]} if options.html else {}),
    )


def _rewriter(roles: Roles, options: argparse.Namespace) -> Rewriter:
    if options.adapter not in (names := roles.adapter.names):
        raise UserError(f"the study has no adapter named {options.adapter}; use {' or '.join(names)}")
    rewriter = roles.prompter(options.model) if options.model else roles.rewriter(options.adapter)
    if options.candidates is None:
        return rewriter
    try:
        settings = Rewriting(**rewriter.settings.model_dump() | {"candidates": options.candidates})
    except ValueError as error:
        raise UserError("--candidates takes 1 to 256, and only 1 with greedy decoding") from error
    return replace(rewriter, settings=settings)


def _prepare(roles: Roles, name: str, config: Path) -> None:
    """Say what is missing or out of date, and then make it."""
    say = partial(print, file=sys.stderr, flush=True)
    say("Checking that the study's models are up to date ...")
    command = [sys.executable, "-m", "periodlab", f"{roles.folder}/ready/{name}", "--configfile", str(config)]
    dry_run = subprocess.run([*command, "--dry-run"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if "train_adapter" in dry_run.stdout:
        say(training_notice(roles, name))
    if "train_judge" in dry_run.stdout:
        say("A small judge of period prose must be trained, unless it is stored already.")
    if (dry_run.returncode or "prepare_to_rewrite" in dry_run.stdout) and subprocess.call(command, stdout=sys.stderr):
        raise UserError("the models could not be made ready; see the message above")


def _python(roles: Roles, writer: Model) -> Path:
    """The job runs the classifier itself, beside any vLLM server that it starts."""
    server = next((model for model in (writer, roles.checker) if isinstance(model, VllmModel)), None)
    return interpreter(needs_of(server or roles.entailment, roles.plan.device, 1).env)


def _start_run(study: Study) -> Path:
    """What follows is a run of its own, with the study's whole budget. Returns its folder."""
    announce_run(on_cluster=False)
    os.environ.update(run_variables(folder := new_run_folder(), study))
    return folder


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("periodlab rewrite", description="Rewrite a document with the study's adapter.")
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("file", nargs="?", type=Path, metavar="FILE", help="text, Markdown, HTML, TEI, EPUB or docx")
    what.add_argument("--audit", type=Path, metavar="PAIRS", help="run the fact gate on a table of `source, rewrite`")
    parser.add_argument(
        "--out", "-o", type=Path, help="a .txt or .md file, or .csv for an audit; by default, beside it"
    )
    parser.add_argument("--html", type=Path, metavar="OUT", help="also write source and rewrite side by side")
    writer = parser.add_mutually_exclusive_group()
    writer.add_argument("--adapter", default="main", help="main (the default), dpo or formal")
    writer.add_argument("--model", metavar="NAME", help="prompt this one of the config's `models`, with no adapter")
    parser.add_argument("--candidates", "-k", type=int, metavar="K", help="how many to draw; by default, the config's")
    add_study_options(parser)
    return parser.parse_args(arguments)


def _outputs(file: Path, out: Path | None, html: Path | None, audit: bool) -> list[Path]:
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
    if html:
        if audit or html.suffix.lower() not in (".html", ".htm"):
            raise UserError(f"{html} cannot be written; --html takes a name that ends in .html, and no --audit")
        outputs.append(html)
    for path in outputs:
        if path.exists() and path.samefile(file):
            raise UserError(f"{path} is the input, which is never overwritten; give the output another name")
        nearest = next(parent for parent in path.absolute().parents if parent.exists())
        if path.is_dir() or not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise UserError(f"{path} cannot be written; give a file in a folder that you may write to")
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
