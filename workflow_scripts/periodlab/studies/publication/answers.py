"""The stored answers behind a study's generated texts, found by replaying it.

A store also holds modernisations and rewrites, which repeat human words, among the same models' records. Prompts are
not stored, so only a replay can tell them apart.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from periodlab.config.generation import Assignment
from periodlab.config.models import Model
from periodlab.config.study import Study
from periodlab.core.errors import UserError
from periodlab.core.files import digest
from periodlab.llm.client import Client
from periodlab.llm.keys import identify, request_key
from periodlab.llm.request import Conversation, Result
from periodlab.llm.store import END, SUFFIX, Store
from periodlab.studies.period.generate.strategies import drafts, write_novel
from periodlab.studies.simulation.write.biographies import Biography, genres_by_author, invent
from periodlab.studies.simulation.write.chapter_prompts import Prompts
from periodlab.studies.simulation.write.chapters import cast, write_chapter
from periodlab.studies.simulation.write.unmasking import guess_author


class Answers:
    def __init__(self, study: Study) -> None:
        self._study = study
        # By each model's folder in the store.
        self.keys: defaultdict[Path, set[bytes]] = defaultdict(set)

    def add_novels(self, assignment: Assignment) -> None:
        self._replay(assignment.model, map(write_novel, drafts(assignment)))

    def add_simulation(self) -> None:
        assert self._study.simulation
        writing, models = self._study.simulation.writing, {model.name: model for model in self._study.models}
        prompts = {name: Prompts(writing, model) for name, model in models.items()}
        lives: list[Biography] = []
        if settings := writing.biographies:
            authors = genres_by_author(writing, self._study.results / "simulation/books.csv")
            lives = self._replay(models[settings.model], [invent(prompts[settings.model], *a) for a in authors.items()])
            if name := settings.guesser:
                self._replay(models[name], (guess_author(prompts[name], life.text) for life in lives if life.text))
        for name in {name for arm in writing.design for name in arm.models}:
            self._replay(models[name], (write_chapter(prompts[name], *order) for order in cast(writing, name, lives)))

    def records(self, folder: Path) -> Iterator[bytes]:
        """The lines of one file that holds this model's answers. The earliest for a key still wins."""
        for path in sorted(folder.glob(f"*{SUFFIX}")):
            with path.open("rb") as lines:
                for line in lines:
                    key = b"".join(line.split(b" ", 3)[2:3]).partition(b"@")[0]
                    if key in self.keys[folder]:
                        yield line.rstrip(b"\n") + b"\n"
        yield END

    def _replay(self, model: Model, conversations: Iterable[Conversation[Result]]) -> list[Result]:
        if not (talks := list(conversations)):
            return []
        store = self._study.store
        identity = identify(model, store, resolve=False)
        keys, name = self.keys[Store(store, identity, model.context_tokens).folder], digest(identity)

        def noted(talk: Conversation[Result]) -> Conversation[Result]:
            try:
                request = next(talk)
                while True:
                    keys.add(request_key(name, request).encode())
                    request = talk.send((yield request))
            except StopIteration as end:
                result: Result = end.value
                return result

        with Client(model, store) as client:
            replays = client.replay(map(noted, talks))
        if any(replay.pending for replay in replays):
            raise UserError(
                f"{store} lacks answers of {model.name} that these results were made from; "
                f"restore it, or delete {self._study.results} and run again"
            )
        return [replay.result for replay in replays if replay.result is not None]
