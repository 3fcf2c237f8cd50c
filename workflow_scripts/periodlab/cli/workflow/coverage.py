"""Which studies a run asks for, and so which the report waits for."""

from dataclasses import dataclass, field

from periodlab.cli.workflow.adapters import adapter_settings
from periodlab.config.study import Study
from periodlab.core.errors import UserError
from periodlab.report.provenance.study_inputs import source_files


@dataclass
class Coverage:
    study: Study
    # Each configured study's finished files.
    outputs: dict[str, list[str]]
    _asked: set[str] = field(default_factory=set)

    @property
    def page(self) -> str:
        return f"{self.study.results.as_posix()}/report.html"

    def ask(self, name: str) -> list[str]:
        """The input of the target `name`.

        Snakemake takes the inputs of all its target rules before it looks at any other rule, so the page knows
        of them all, under whatever names another workflow has imported them.
        """
        if name not in self.outputs:
            raise UserError(f"the config has no `{name}` section; add one, or run {' or '.join(self.outputs)}")
        self._asked.add(name)
        return [*self.outputs[name], self.page]

    def ask_all(self) -> list[str]:
        return [file for name in self.outputs for file in self.ask(name)]

    def covered(self) -> dict[str, list[str]]:
        """The studies that were asked for, with their files. To ask for the page alone is to ask for all."""
        return {name: files for name, files in self.outputs.items() if name in self._asked or not self._asked}

    def files(self) -> list[str]:
        return [file for files in self.covered().values() for file in files]

    def inputs(self) -> list[str]:
        """What the page depends on. Of the other studies, that is only files that no rule makes."""
        others = [name for name in self.outputs if name not in self.covered()]
        shown = [name for name in others if (self.study.results / f"report/{name}.json").exists()]
        sources = [str(file) for name in shown for file in source_files(self.study, name)]
        return [*self.files(), *sources]

    def has_own_books(self) -> bool:
        """Whether the period study is covered, and reads books that nobody else could fetch."""
        return "period" in self.covered() and any(corpus.folder or corpus.manifest for corpus in self.study.corpora)


def adapter_models(study: Study, trains: bool) -> list[str]:
    """Those of `models` that the adapter study uses."""
    adapter = adapter_settings(study)
    others = [
        adapter.rewriting.facts.checker,
        adapter.evaluation.judge.model,
        adapter.modernising.model if trains else None,
    ]
    return [adapter.base, *filter(None, others)]
