"""The job that writes results/report.html, and its findings as summary.txt.

Each study's share of the page is kept under results/report/, with a fingerprint of all that it depends on. A study
that this run did not ask for stays in the page while its fingerprint holds, and its tables are never read.
"""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from periodlab.config.study import Study
from periodlab.core.files import write_text
from periodlab.core.job import Files, run_job
from periodlab.core.sources import require_unedited
from periodlab.core.tables import read_cells, write_rows
from periodlab.report.phrases import paragraphs
from periodlab.report.provenance import token_totals as tokens
from periodlab.report.provenance.code import code_digest, commit, release
from periodlab.report.provenance.outdated import RETIRED
from periodlab.report.provenance.study_inputs import configured, fingerprint, input_hashes
from periodlab.studies.publication.render import Renderer, plain_text


def write_report(
    config: Path, finished: dict[str, list[str]], labels: dict[str, str], page: Path, summary: Path, provenance: Files
) -> None:
    """`finished` lists the files of each study that is up to date."""
    if run := os.environ.get("PERIODLAB_RUN"):
        require_unedited(Path(run))
    settings = config.read_text(encoding="utf-8")
    study = Study.model_validate_json(settings)
    renderer, envs = Renderer(study, labels), study.results / "provenance/packages"
    sections: dict[str, dict[str, Any]] = {}
    missing: dict[str, str] = {}
    for name in configured(study):
        kept = study.results / f"report/{name}.json"
        if name not in finished and not kept.exists():
            missing[name] = "not_run"
            continue
        hashes = input_hashes(study, name)
        current = fingerprint(study, name, hashes)
        if name in finished:
            section = {"fingerprint": current, "date": datetime.now(UTC).date().isoformat(), "inputs": hashes}
            packages = {path.stem: _packages(path) for path in map(Path, finished[name]) if path.parent == envs}
            write_text(
                kept, json.dumps(section | {"packages": packages, "parts": renderer.parts(name, finished[name])})
            )
        if (saved := json.loads(kept.read_bytes()))["fingerprint"] == current:
            sections[name] = saved
        else:
            missing[name] = "stale"

    code: dict[str, Any] = {"release": release(), "code": code_digest(), "commit": commit(), "studies": list(sections)}
    code["fingerprints"] = {name: section["fingerprint"] for name, section in sections.items()}
    inputs = {file: sha256 for section in sections.values() for file, sha256 in section["inputs"].items()}
    write_text(provenance.named("report"), json.dumps(code, indent=2) + "\n")
    listed = ({"file": file, "sha256": sha256} for file, sha256 in inputs.items())
    write_rows(provenance.named("inputs"), ["file", "sha256"], listed)
    write_rows(provenance.named("tokens"), tokens.COLUMNS, tokens.stored_tokens(study.store))
    packages = {env: names for section in sections.values() for env, names in section["packages"].items()}
    said = [text for section in sections.values() for text in plain_text(section["parts"]["sentences"])]
    write_text(summary, paragraphs(said))
    write_text(page, renderer.page(sections=sections, missing=missing, code=code, packages=packages, config=settings))
    page.with_name(RETIRED).unlink(missing_ok=True)


def _packages(table: Path) -> list[str]:
    return [f"{row['name']} {row['version']}" for row in read_cells(table)]


if __name__ == "__main__":
    run_job(write_report)
