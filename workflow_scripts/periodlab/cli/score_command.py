"""`periodlab score`: brings the study's scale up to date, then scores files in the nlp env."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from periodlab.cli.checks.study_checks import check_study
from periodlab.cli.envs import interpreter, run_quietly
from periodlab.cli.handover import add_study_options, become_job, enter_study
from periodlab.cli.plan import Plan
from periodlab.config.load import load_study
from periodlab.core.code_hash import code_hash
from periodlab.core.errors import UserError
from periodlab.core.files import canonical_json, digest, write_text
from periodlab.layout import ROOT

# Apart from results/, so that scoring works while the study is running.
_RESULTS = Path(".periodlab")


def score(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("periodlab score", description="Place files, folders or tables on the scale.")
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument("--csv", type=Path, metavar="OUT", help="also write the scores to this file")
    parser.add_argument("--text", default="", metavar="COLUMN", help="the column of a table that holds the stories")
    parser.add_argument("--show", action="store_true", help="print the prose that is measured, in place of scores")
    part = parser.add_mutually_exclusive_group()
    for name, about in (("whole", "all the prose, not the sample"), ("removed", "what cleaning took out")):
        part.add_argument(f"--{name}", dest="part", action="store_const", const=name, help=f"with --show: {about}")
    add_study_options(parser)
    parser.add_argument("--cores", "-c", type=int, default=_cores())
    options = parser.parse_intermixed_args(arguments)
    if missing := [path for path in options.paths if not path.exists()]:
        raise UserError(f"{missing[0]} does not exist; check its path")
    if options.csv and (options.show or options.part):
        raise UserError("--show prints prose and scores nothing; leave out --csv")
    if options.csv and (options.csv.is_dir() or options.csv.suffix.lower() != ".csv"):
        raise UserError(f"{options.csv} cannot take the scores; give --csv a file name that ends in .csv")
    if options.csv and options.csv.exists() and not options.csv.read_bytes().startswith(b"file,words,pas,"):
        raise UserError(f"{options.csv} exists and is not a table of scores; give --csv another name")

    here, config = Path.cwd(), enter_study(options)
    study = load_study([config])
    settings: dict[str, object]
    if options.show or options.part:
        job, settings = "corpus.show", {"sample": study.features.sample, "part": options.part or "measured"}
    else:
        # The other studies have no bearing on the scale.
        plan = check_study(study.model_copy(update={"adapter": None, "simulation": None}))
        job, settings = (
            "grammar.score",
            {
                "scale": _current_scale(plan, config).absolute(),
                "features": study.features.model_copy(update={"lists": plan.feature_lists.absolute()}),
                "store": study.store.absolute(),
                "threads": options.cores,
                # `Path | None` is read as JSON.
                "csv": canonical_json(options.csv and str(options.csv)),
            },
        )
    python = interpreter("nlp")
    os.chdir(here)
    become_job(python, job, paths=options.paths, text=options.text, **settings)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _current_scale(plan: Plan, config: Path) -> Path:
    """Snakemake takes seconds to find that nothing has changed, so it is asked only when something may have."""
    scale, stamp = _RESULTS / "scale/scale.json", _RESULTS / "stamp"
    settings = (plan.period.calibration, plan.study.features, *plan.calibration_corpora)
    files = [plan.feature_lists, *plan.files_of(plan.calibration_corpora)]
    jobs = ("corpus.fetch.collect", "grammar.measure_shard", "grammar.merge", "grammar.calibration.calibrate")
    state = digest(
        [
            [item.model_dump_json() for item in settings],
            [plan.listings[corpus.name].state for corpus in plan.calibration_corpora],
            [(str(file), (status := file.stat()).st_size, status.st_ctime_ns) for file in files],
            [code_hash(f"periodlab.{job}") for job in jobs],
            [(ROOT / "envs" / f"{env}.yaml").read_text() for env in ("nlp", "stats")],
        ]
    )
    if not (scale.exists() and stamp.exists() and stamp.read_text() == state):
        stamp.unlink(missing_ok=True)
        arguments = ["scale", "--configfile", str(config), "--config", f"results={_RESULTS}"]
        run_quietly("Snakefile", arguments, "Calibrating the scale")
        write_text(stamp, state)
    return scale
