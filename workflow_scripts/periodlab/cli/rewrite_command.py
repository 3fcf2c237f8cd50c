"""`periodlab rewrite`: makes sure that the study's adapter is there, then rewrites a file or audits the fact gate."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from periodlab.cli.envs import interpreter
from periodlab.cli.handover import add_study_options, become_job, enter_study
from periodlab.cli.workflow.adapters import adapter_settings
from periodlab.cli.workflow.preflight import make_plan
from periodlab.cli.workflow.rewriting import RewritingPlan, plan_rewriting
from periodlab.config.rewriting import Rewriting
from periodlab.core import decoding as plain
from periodlab.core.errors import Excluded, UserError
from periodlab.core.files import digest, write_text
from periodlab.corpus.formats import FORMATS
from periodlab.studies.adapter.facts.labelled import read_pairs

_TEXT_SUFFIXES = [suffix for suffix, kind in FORMATS.items() if kind in ("text", "markdown")]


def rewrite(arguments: Sequence[str]) -> NoReturn:
    options = _parse(arguments)
    file = options.audit or options.file
    outputs = _outputs(file, options.out, audit=bool(options.audit))
    _try_reading(file, audit=bool(options.audit))
    file, config = file.absolute(), enter_study(options)
    rewriting = plan_rewriting(make_plan([config]))
    study = rewriting.plan.study
    if options.audit:
        become_job(
            interpreter(rewriting.needs.env),
            "studies.adapter.facts.audit",
            pairs=file,
            verdicts=outputs[0],
            **rewriting.gate(study.budget),
        )
    if options.adapter not in (names := adapter_settings(study).names):
        raise UserError(f"the study has no adapter named {options.adapter}; use {' or '.join(names)}")
    rewriter = rewriting.rewriter(study.budget, options.adapter)
    if options.candidates is not None:
        try:
            settings = Rewriting(**rewriter.settings.model_dump() | {"candidates": options.candidates})
        except ValueError as error:
            raise UserError("--candidates takes 1 to 256, and only 1 with greedy decoding") from error
        rewriter = replace(rewriter, settings=settings)
    _make_models(rewriting, options.adapter, config)
    become_job(
        interpreter(rewriting.needs.env),
        "studies.adapter.rewriting.rewrite_file",
        file=file,
        rewriter=rewriter,
        out=outputs[0],
        fates=outputs[1],
    )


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


def _make_models(rewriting: RewritingPlan, adapter: str, config: Path) -> None:
    """Snakemake takes seconds to find that nothing has changed, so it is asked only when the config has."""
    study = rewriting.plan.study
    files = [str(file) for file in rewriting.files(adapter) if isinstance(file, str)]
    stamp = study.results / "adapter" / f".{adapter}.stamp"
    state = digest([study.model_dump_json(), vars(rewriting.rewriter(study.budget, adapter).instruction)])
    if not (all(Path(file).exists() for file in files) and stamp.exists() and stamp.read_text() == state):
        print("Bringing the study's adapter and judge up to date ...", file=sys.stderr, flush=True)
        command = [sys.executable, "-m", "periodlab", *dict.fromkeys(files), "--configfile", str(config)]
        if subprocess.call(command, stdout=sys.stderr):
            raise UserError("the adapter and the judge could not be made; see the message above")
        write_text(stamp, state)
