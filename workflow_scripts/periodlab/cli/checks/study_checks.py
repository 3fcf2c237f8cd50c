"""Loads a study, and finds before any job starts what would stop it."""

import json
from collections.abc import Sequence
from pathlib import Path

from periodlab.cli.checks.adapter_checks import check_adapter
from periodlab.cli.checks.simulation_checks import check_simulation
from periodlab.cli.plan import Plan
from periodlab.config.calibration import Calibration
from periodlab.config.dating import require_dated_authors
from periodlab.config.load import load_study
from periodlab.config.study import Study
from periodlab.core.errors import UserError, require_known
from periodlab.corpus.listing.authors import author_keys, require_known_authors
from periodlab.corpus.manifest import COLUMNS, LABEL, Text
from periodlab.grammar.method import describe_method, require_same_method
from periodlab.layout import locate
from periodlab.studies.period.generate.check import check_assignment


def make_plan(files: Sequence[Path]) -> Plan:
    return check_study(load_study(files))


def check_study(study: Study) -> Plan:
    """Raise UserError for whatever can be seen to be wrong before a job starts."""
    plan = Plan(study)
    if study.period:
        _check_stored_counts(study)
        _check_names(plan)
    for assignment in plan.assignments.values():
        check_assignment(assignment, study.features.sample.min_words)
    if study.adapter:
        check_adapter(plan)
    if study.simulation:
        check_simulation(plan)
    return plan


def _check_stored_counts(study: Study) -> None:
    method = describe_method(study.features)
    for folder in (corpus.counts for corpus in study.corpora if corpus.counts):
        try:
            stored = json.loads((locate(folder) / "method.json").read_bytes())
        except (OSError, ValueError) as error:
            raise UserError(
                f"{folder} lacks a readable method.json; make the folder with the `reference` target"
            ) from error
        require_same_method(stored, method, folder)


def _check_names(plan: Plan) -> None:
    period = plan.period
    texts = [text for listed in plan.texts.values() for text in listed]
    groups = {text.group for text in texts}
    require_known("period.calibration", "group", period.calibration.groups(), groups)
    for variant in period.variants:
        require_known(f"period.variants[{variant.name}]", "group", variant.groups(), groups)
    if overlap := period.calibration.overlap():
        raise UserError(f"period.calibration has the group {overlap[0]} on both sides; keep it on one")
    _check_authors(period.calibration, texts)
    if period.dating:
        require_known("period.dating", "group", period.dating.groups, groups)
        dated = [text for text in texts if text.group in period.dating.groups and text.year is not None]
        require_dated_authors(len({author_keys([text.author])[0] or text for text in dated}))

    if period.compare:
        labels = {*COLUMNS, "published", "corpus", "side", *(name for text in texts for name in text.labels)}
        by = period.compare.by.strip().casefold().removeprefix(LABEL)
        require_known("period.compare.by", "label", [by], {name.casefold() for name in labels})

    imported = {text.workflow for text in texts if text.workflow}
    if clash := sorted(plan.assignments.keys() & (imported | plan.corpora.keys())):
        raise UserError(f"{clash[0]} names both a workflow and a corpus, or a workflow in one; rename the workflow")
    conditions = {text.condition for text in texts if text.workflow and text.condition}
    conditions |= {condition.name for assignment in plan.assignments.values() for condition in assignment.conditions}
    if conditions and not period.control:
        raise UserError(f"`period.control` is missing; set it to one of {', '.join(sorted(conditions))}")
    if conditions:
        require_known("period.control", "condition", [period.control], conditions)


def _check_authors(calibration: Calibration, texts: Sequence[Text]) -> None:
    """Authors must be known, and enough. Each spelling counts, so too few are never found wrongly."""
    for text in texts:
        if all(side.holds(text.group, text.year, text.generated) for side in (calibration.period, calibration.modern)):
            raise UserError(f"period.calibration has {text.id} on both sides; give them `years` that do not meet")
    for name, side in (("period", calibration.period), ("modern", calibration.modern)):
        dated = [text for text in texts if side.holds(text.group, text.year, text.generated)]
        usable = [text for text in dated if not text.excluded]
        require_known_authors(name, [text.id for text in usable], [text.author for text in usable])
        authors = {author_keys([text.author])[0] or text for text in dated}
        if len(authors) < calibration.min_authors:
            raise UserError(
                f"too few authors: the {name} side ({side.title()}) has {len(authors)} and needs "
                f"{calibration.min_authors}; add texts by other authors{', or widen `years`' if side.years else ''}"
            )
