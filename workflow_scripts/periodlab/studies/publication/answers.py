"""The stored answers behind a study's generated texts, found by replaying it.

A store also holds modernisations and rewrites, which repeat human words, among the same models' records. Prompts are
not stored, so only a replay can tell them apart.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from periodlab.config.generation import Assignment
from periodlab.config.models import Model
from periodlab.config.study import Study
from periodlab.core.errors import UserError
from periodlab.llm.client import Replay, replay
from periodlab.llm.keys import identify
from periodlab.llm.store import END, SUFFIX, folder_of
from periodlab.studies.period.generate.strategies import drafts, write_novel
from periodlab.studies.simulation.write.forecast_chapters import replay_stages


def answer_keys(study: Study, assignments: list[Assignment], simulation: bool) -> dict[Path, set[str]]:
    """The keys of these novels' answers, and with `simulation` that study's, by each model's folder in the store."""
    keys: defaultdict[Path, set[str]] = defaultdict(set)

    def add(model: Model, replays: list[Replay[Any]]) -> None:
        if any(reached.pending for reached in replays):
            raise UserError(
                f"{study.store} lacks answers of {model.name} that these results were made from; "
                f"restore it, or delete {study.results} and run again"
            )
        if used := {key.partition("@")[0] for reached in replays for key in reached.keys}:
            keys[folder_of(study.store, identify(model, study.store, resolve=False))] |= used

    for assignment in assignments:
        add(assignment.model, replay(assignment.model, study.store, map(write_novel, drafts(assignment))))
    if simulation and study.simulation:
        for stage in replay_stages(study.simulation, study.models, study.results / "simulation/books.csv", study.store):
            add(stage.model, stage.replays)
    return keys


def records(folder: Path, keys: set[str]) -> Iterator[bytes]:
    """The lines of one file that holds these answers of a model. The earliest for a key still wins."""
    for path in sorted(folder.glob(f"*{SUFFIX}")):
        with path.open("rb") as lines:
            for line in lines:
                if b"".join(line.split(b" ", 3)[2:3]).partition(b"@")[0].decode(errors="replace") in keys:
                    yield line.rstrip(b"\n") + b"\n"
    yield END
