"""Fills the templates of resources/report/."""

import json
from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from periodlab.config.study import Study
from periodlab.layout import RESOURCES
from periodlab.report import phrases
from periodlab.report.exhibits import Exhibits
from periodlab.report.provenance.code import release
from periodlab.studies.adapter import page as adapter
from periodlab.studies.period import page as period
from periodlab.studies.simulation import page as simulation

_FACTS = {"period": period.facts, "adapter": adapter.facts, "simulation": simulation.facts}
# The macros of a study's template, each of which has its place in the page.
_SUMMARY = ("question", "picture", "sentences", "quotations", "measures", "terms")
_PARTS = (*_SUMMARY, "title", "results", "left_out", "samples", "methods", "usage")


class Renderer:
    def __init__(self, study: Study, labels: Mapping[str, str]) -> None:
        self._study, self._exhibits = study, Exhibits(study.results, labels)
        self.templates = Environment(
            loader=FileSystemLoader(RESOURCES / "report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.templates.filters |= {
            "label": self._exhibits.label,
            "decimal": phrases.decimal,
            "signed": phrases.signed,
            "whole": lambda value: phrases.decimal(value, 0),
            "percent": phrases.percent,
            "of": phrases.counted,
            "listed": phrases.listed,
        }
        self.templates.globals |= {
            "study": study,
            "exhibits": self._exhibits,
            "release": release(),
            "model": self._model,
        }

    def parts(self, name: str, files: list[str]) -> dict[str, str]:
        """One study's share of the page, as HTML. `files` are its results: any other may be left from an old run."""
        facts = _FACTS[name](self._study, self._exhibits, files)
        module = self.templates.get_template(f"{name}.html").make_module(facts)
        return {part: str(getattr(module, part)()).strip() for part in _PARTS}

    def page(self, **facts: Any) -> str:
        return self.templates.get_template("page.html").render(facts)

    def _model(self, name: str) -> dict[str, Any]:
        """A model's settings, with the revision that was pinned."""
        settings = next(model for model in self._study.models if model.name == name)
        pinned: dict[str, Any] = json.loads((self._study.results / f"models/{name}.json").read_bytes())
        return settings.model_dump() | pinned


def plain_text(html: str) -> list[str]:
    """The paragraphs of a part of the page."""
    return [text for paragraph in html.split("</p>") if (text := Markup(paragraph).striptags())]
