"""`periodlab score`: brings the study's scale up to date, then scores files in the nlp env."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from periodlab.cli.checks.study_checks import check_study
from periodlab.cli.envs import interpreter, run_quietly
from periodlab.cli.handover import add_study_options, become_job, enter_study
from periodlab.cli.plan import Plan
from periodlab.config.dating import model_file
from periodlab.config.load import load_study
from periodlab.config.study import Study
from periodlab.core.code_hash import code_hash
from periodlab.core.cpu import usable_cores
from periodlab.core.errors import UserError
from periodlab.core.files import digest, write_text
from periodlab.corpus.listing.spreadsheets import suggestion
from periodlab.grammar.feature_names import SOUGHT, find_feature, full_name, near_features, word_of
from periodlab.grammar.method import read_lists
from periodlab.layout import RESOURCES, ROOT, locate
from periodlab.scoring.outputs import plan_outputs
from periodlab.scoring.request import Request
from periodlab.scoring.wording import bracketed

# Apart from results/, so that scoring works while the study is running.
_RESULTS = Path(".periodlab")
# The shipped list of later words is of what came after this year.
_LEXICON_AFTER = 1900
_EXAMPLES = """\
examples:
  periodlab score novel.epub --html novel.html
  periodlab score stories.csv --by model --csv scores.csv
  periodlab score drafts/ --lines upon"""


def score(arguments: Sequence[str]) -> None:
    options = _parse(arguments)
    outputs = plan_outputs(options.paths, options.csv, options.html, options.counts, options.by, options.lines)
    here, config = Path.cwd(), enter_study(options, quiet=True)
    study = load_study([config])
    names = read_lists(study.features).names()
    if options.features:
        rows = [("Name", "Key", "Invented example"), *((full_name(key), key, bracketed(key)) for key in names)]
        print(*(f"{name:<50} {key:<26} {shown}" for name, key, shown in rows), sep="\n")
        return
    settings: dict[str, object]
    if options.show or options.removed:
        part = "removed" if options.removed else "whole" if options.whole else "measured"
        job, settings = "corpus.show", {"text": options.text, "sample": study.features.sample, "part": part}
    else:
        lines = _wanted(options.lines, names)
        # The other studies have no bearing on the scale.
        plan = check_study(study.model_copy(update={"adapter": None, "simulation": None}))
        request = Request(outputs, options.text, options.by, options.pair, lines, options.whole, _lexicon(study, plan))
        job, settings = "scoring.score", {"request": request, "threads": options.cores}
        settings |= {
            "scale": _current_scale(plan, config).absolute(),
            "dating": model_file(plan.period.dating, _RESULTS).absolute(),
            "features": study.features.model_copy(update={"lists": plan.feature_lists.absolute()}),
            "store": study.store.absolute(),
        }
    python = interpreter("nlp")
    os.chdir(here)
    become_job(python, job, options.paths, **settings)


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "periodlab score",
        usage="%(prog)s PATH... [OPTIONS]",
        description="Say how old and how strange the grammar of your texts is, and why.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="a book or story, a folder, or a table of stories or files")
    add("--html", type=Path, metavar="OUT", help="write a page that shows the evidence, and its lines beside it as CSV")
    add("--csv", type=Path, metavar="OUT", help="save a row of scores for each text; with --lines, save the lines")
    add("--by", default="", metavar="COLUMN", help="rank by a column, or by the files' folder, prefix or suffix")
    add("--pair", default="", metavar="COLUMN", help="with --by: the column of premises to pair by, or none")
    add("--text", default="", metavar="COLUMN", help="the column of a table that holds the stories")
    add("--lines", action="append", default=[], metavar="FEATURE", help="quote each use of a feature, word or phrase")
    add("--features", action="store_true", help="list the features, each with an example")
    add("--counts", type=Path, metavar="OUT", help="save each text's count of every feature")
    add("--whole", action="store_true", help="read every word of a long text, not a sample")
    add("--show", action="store_true", help="print the prose that is measured, and score nothing")
    add("--removed", action="store_true", help="with --show: print what cleaning took out")
    add_study_options(parser)
    add("--cores", "-c", type=int, default=usable_cores(), metavar="N", help="how many to use; by default, all")
    options = parser.parse_intermixed_args(arguments)
    if not (options.paths or options.features):
        raise UserError("name a file, a folder or a table to score; `periodlab score --help` has examples")
    if missing := [path for path in options.paths if not path.exists()]:
        raise UserError(f"{missing[0]} does not exist{_near_path(missing[0])}; check its path")
    scoring = [name for name in ("csv", "html", "counts", "by", "lines") if getattr(options, name)]
    for name in ("show", "removed", "features"):
        if scoring and getattr(options, name):
            raise UserError(f"--{name} prints text and scores nothing; leave out --{scoring[0]}")
    if options.pair and not options.by:
        raise UserError("--pair says how to pair the groups that --by compares; add --by")
    if options.lines and options.by and not options.html:
        raise UserError("--lines prints lines in place of a ranking; leave out --by, or add --html for both")
    return options


def _near_path(path: Path) -> str:
    """A suggestion for the first part of it that is wrong."""
    wrong = next(part for part in [*reversed(path.parents), path] if not part.exists())
    return suggestion(wrong.name, (other.name for other in wrong.parent.glob("*")))


def _wanted(typed: Sequence[str], features: Sequence[str]) -> list[str]:
    keys = list(dict.fromkeys(find_feature(one, features) for one in typed))
    for words in (word_of(key) for key in keys if key.startswith(SOUGHT)):
        near = " or ".join(f'"{full_name(feature)}"' for feature in near_features(words, features))
        hint = f"Did you mean {near}?" if near else "--features lists those."
        print(f"“{words}” is not one of the counted features, so it is sought as typed. {hint}", file=sys.stderr)
    return keys


def _lexicon(study: Study, plan: Plan) -> Path | None:
    """The study's own list of later words, or else the shipped one if the period is known to end before its words."""
    if own := study.adapter and study.adapter.evaluation.anachronisms:
        return locate(own).absolute()
    side = plan.period.calibration.period
    listed = (text for corpus in plan.calibration_corpora for text in plan.texts[corpus.name])
    years = [text.year for text in listed if text.year and side.holds(text.group, text.year, text.generated)]
    return RESOURCES / "anachronisms.txt" if years and max(years) <= _LEXICON_AFTER else None


def _current_scale(plan: Plan, config: Path) -> Path:
    """Snakemake takes seconds to find that nothing has changed, so it is asked only when something may have."""
    scale, stamp, state = _RESULTS / "scale/scale.json", _RESULTS / "stamp", _state(plan)
    made = scale.exists() and model_file(plan.period.dating, _RESULTS).exists()
    if not (made and stamp.exists() and stamp.read_text() == state):
        stamp.unlink(missing_ok=True)
        # First, so that the long wait of a first run is given its true reason.
        interpreter("nlp")
        arguments = ["scale", "--configfile", str(config), "--config", f"results={_RESULTS}"]
        run_quietly("Snakefile", arguments, "Calibrating the scale")
        write_text(stamp, state)
    return scale


def _state(plan: Plan) -> str:
    """A hash of all that the scale and any refit of the year are made from."""
    corpora, refit = [*plan.calibration_corpora, *plan.dating_corpora], plan.period.dating
    settings = (plan.period.calibration, refit, plan.study.features, *corpora)
    files = [plan.feature_lists, *plan.files_of(corpora)]
    jobs = ["corpus.fetch.collect", "grammar.measure_shard", "grammar.merge", "grammar.calibration.calibrate"]
    jobs += ["grammar.measure_excerpts", "grammar.dating.fit"] if refit else []
    return digest(
        [
            [item.model_dump_json() for item in settings if item],
            [plan.listings[corpus.name].state for corpus in corpora],
            [(str(file.resolve()), (status := file.stat()).st_size, status.st_ctime_ns) for file in files],
            [code_hash(f"periodlab.{job}") for job in jobs],
            (ROOT / "envs/nlp.yaml").read_text(),
        ]
    )
