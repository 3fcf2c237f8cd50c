"""Lists of files under results/ that rules make and take."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import cast

from snakemake.io import report

from periodlab.core.files import write_text
from periodlab.report.captions import CAPTIONS, caption_file, read_caption


def tables(folder: str, names: str) -> list[str]:
    return [_captioned(f"{folder}/{name}.csv") for name in names.split()]


def figures(folder: str, names: str) -> list[str]:
    stems = [f"{folder}/figures/{name}" for name in names.split()]
    return [file for stem in stems for file in (_captioned(f"{stem}.png"), f"{stem}.pdf")]


def _captioned(output: str) -> str:
    """An output that has a caption goes into `snakemake --report`."""
    if not (caption := caption_file(output)).exists():
        return output
    folder, *rest = caption.relative_to(CAPTIONS).parts
    kind, labels = "Figures" if len(rest) > 1 else "Tables", {"Shows": read_caption(output)[0]}
    return cast(str, report(output, str(caption), category=folder.capitalize(), subcategory=kind, labels=labels))


def record_outputs(results: Path, possible: set[str], remove_others: bool = False) -> None:
    """Add the files that this config can make to those of earlier runs, or remove those that it cannot make."""
    record = results / "provenance/outputs.json"
    current = {Path(file).relative_to(results).as_posix() for file in possible if Path(file).is_relative_to(results)}
    others = {*json.loads(record.read_bytes())} - current if record.exists() else set()
    for path in (results / name for name in others if remove_others and ".." not in Path(name).parts):
        shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            path.unlink(missing_ok=True)
            os.removedirs(path.parent)
    write_text(record, json.dumps(sorted(current if remove_others else current | others), indent=0))


def where_to_look(results: str, rules: set[str]) -> str:
    """The findings and the places of the results, of whatever these rules made."""
    places = {
        "plot_map": f"Tables: {results}/period/\nThe map: {results}/period/figures/map.png",
        "write_report": f"Report: {results}/report.html",
        "pack_deposit": f"Archive: {results}/deposit.zip",
        "export_counts": f"The counts and their catalogue are in {results}/reference/",
    }
    summary = f"\n{Path(results, 'summary.txt').read_text(encoding='utf-8')}\n" if "write_report" in rules else ""
    return summary + "".join(f"{place}\n" for rule, place in places.items() if rule in rules)
