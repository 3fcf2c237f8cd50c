"""Keeps a report that no longer matches its study from passing for a current one."""

import json
import re
from pathlib import Path

from periodlab.config.study import Study
from periodlab.core.files import write_text
from periodlab.report.provenance.study_inputs import configured, fingerprint, input_hashes

RETIRED = "report-outdated.html"
_WARNING = (
    '<p role="alert" style="padding:1em;background:#a00;color:#fff;font-weight:bold">'
    "Out of date: the study has changed since this report was written. Run it again for a current one.</p>"
)


def outdated(study: Study) -> bool:
    """Whether the report shows a study whose code, settings or inputs have since changed."""
    if not (study.results / "report.html").exists():
        return False
    try:
        shown = json.loads((study.results / "provenance/report.json").read_bytes())["fingerprints"]
    except (OSError, ValueError, KeyError):
        return True
    return any(
        name not in configured(study) or fingerprint(study, name, input_hashes(study, name)) != recorded
        for name, recorded in shown.items()
    )


def retire_report(results: Path) -> None:
    """Move the report to another name, under a warning, and remove its summary."""
    (results / "summary.txt").unlink(missing_ok=True)
    if (page := results / "report.html").exists():
        html = page.read_text(encoding="utf-8")
        write_text(results / RETIRED, re.sub("<body[^>]*>", lambda body: body[0] + _WARNING, html, count=1))
        page.unlink(missing_ok=True)
