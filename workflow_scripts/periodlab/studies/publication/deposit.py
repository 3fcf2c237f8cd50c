"""The job that packs a study for a repository.

The store and the adapter's results hold the words of human books, so from those only what is known to be safe is taken.
"""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import yaml
from jinja2 import StrictUndefined, Template

from periodlab.config.study import Study
from periodlab.core.files import atomic, file_digest
from periodlab.core.job import run_job
from periodlab.corpus.manifest import LABEL, generated_texts
from periodlab.layout import RESOURCES, locate
from periodlab.llm.store import SUFFIX
from periodlab.report.provenance.study_inputs import configured
from periodlab.studies.publication.answers import answer_keys, records

_PUBLISHED = Path("published")
# Settings that name a person's prose, or a table that may have any column.
_HUMAN = ("folder", "manifest", "table", "audit")
# They belong to the depositor's computer and purse.
_LOCAL = {"results", "store", "budget", "device", "threads"}
_TAKEN = (".", "results", "store", "counts", "published")
_COUNTS = ("counts.parquet", "catalogue.csv", "method.json")
# The adapter study's other files hold passages of the books, or paraphrases of them.
_ADAPTER = (
    *("figures/*", "join/*.csv", "join/figures/*", "scale/left_out.csv", "entailment.json", "published.json"),
    *("evaluation*.csv", "contrasts.csv", "judge.csv", "depth_by_*.csv", "training.csv", "adapters.csv", "gate.csv"),
    *("partition.csv", "books.csv", "removed.csv", "inputs.csv", "rewritten/*/manifest.csv", "rewritten/*/texts.csv"),
)


def deposit(
    config: Path, finished: dict[str, list[str]], report: list[Path], counts: list[Path], archive: Path
) -> None:
    """`finished` lists each up-to-date study's files. `counts` stands in for books that others cannot get."""
    study = Study.model_validate_json(config.read_bytes())
    results = [*report, *(Path(file) for files in finished.values() for file in files)]
    written = [
        one for one in study.assignments() if study.results / f"novels/{one.workflow.name}/manifest.csv" in results
    ]
    answers = answer_keys(study, written, "simulation" in finished)
    stored = [*study.store.glob("pins/[!.]*.json"), *(folder / "model.json" for folder in answers)]
    if "simulation" in finished:
        stored += study.store.glob("embeddings/*/[!.]*.npz")

    members = dict(_published(study, results))
    members |= {"store" / file.relative_to(study.store): file for file in stored}
    members |= {Path("counts", name): folder / name for folder in counts for name in _COUNTS}
    needed = {*finished, "period"} if "adapter" in finished else set(finished)
    settings = _portable("", study.model_dump(exclude=_LOCAL | ({*configured(study)} - needed)), members)
    notes = {"README.md": _readme(study, list(finished), bool(counts)), "config.yaml": _yaml(settings)}
    if counts:
        alone = {key: value for key, value in settings.items() if key not in ("adapter", "simulation")}
        # The counts keep neither the corpora's names nor their further labels.
        alone["period"] = alone["period"] | {"compare": None}
        notes["config-counts.yaml"] = _yaml(alone | {"corpora": [{"name": "deposited-counts", "counts": "counts"}]})

    with atomic(archive) as scratch, ZipFile(scratch, "w", ZIP_DEFLATED, strict_timestamps=False) as packed:
        for name, text in notes.items():
            packed.writestr(name, text)
        for member, file in sorted(members.items()):
            if member.is_relative_to(_PUBLISHED) and file.suffix == ".csv":
                packed.writestr(member.as_posix(), _without_labels(file))
            else:
                packed.write(file, member)
        for folder, keys in answers.items():
            with packed.open(f"store/{folder.relative_to(study.store)}/deposit{SUFFIX}", "w", force_zip64=True) as out:
                out.writelines(records(folder, keys))


def _readme(study: Study, studies: list[str], counts: bool) -> str:
    code = json.loads((study.results / "provenance/report.json").read_bytes())
    source = (RESOURCES / "report/deposit.md").read_text(encoding="utf-8")
    template: Template = Template(source, undefined=StrictUndefined, trim_blocks=True)
    return template.render(studies=studies, code=code, counts=counts)


def _portable(key: str, value: Any, members: dict[Path, Path]) -> Any:
    """Settings as plain data. The files that they name join `members`, under the paths that the result gives."""
    if isinstance(value, dict):
        return {name: _portable(name, item, members) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_portable(key, item, members) for item in value]
    if not isinstance(value, Path):
        return value
    if key in _HUMAN:
        return value.as_posix()
    source = locate(value)
    files = {name: source / name for name in _COUNTS} if key == "counts" else {"": source}
    if value.expanduser().is_absolute() or ".." in value.parts or (value.parts or ["."])[0] in _TAKEN:
        value = Path("inputs", file_digest(next(iter(files.values())))[:8], source.name)
    members |= {value / name: file for name, file in files.items()}
    return value.as_posix()


def _published(study: Study, results: list[Path]) -> Iterator[tuple[Path, Path]]:
    """Each file's place in the archive, and the file."""
    adapter = study.results / "adapter"
    tables = [
        file
        for file in results
        if file.suffix in (".csv", ".parquet", ".png", ".pdf", ".json", ".html") and file.is_file()
    ]
    allowed = {file for pattern in _ADAPTER for file in adapter.glob(pattern)}
    for file in tables:
        if file in allowed or not file.is_relative_to(adapter):
            yield _PUBLISHED / file.relative_to(study.results), file
    manifests = [file for file in tables if file.name == "manifest.csv" or file.match("simulation/books.csv")]
    for text in generated_texts(manifests).values():
        if text.file.is_relative_to(study.results):
            yield _PUBLISHED / text.file.relative_to(study.results), text.file
        elif text.sha256:
            yield _PUBLISHED / f"imported/{text.sha256}{text.file.suffix}", text.file


def _without_labels(table: Path) -> str:
    """The other columns of a user's table of stories may quote a text, or be private."""
    with table.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    kept = [index for row in rows[:1] for index, name in enumerate(row) if not name.startswith(LABEL)]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([row[index] for index in kept] for row in rows)
    return text.getvalue()


def _yaml(settings: dict[str, Any]) -> str:
    return yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)


if __name__ == "__main__":
    run_job(deposit)
