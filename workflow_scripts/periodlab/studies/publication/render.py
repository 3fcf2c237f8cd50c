"""Fills the templates of resources/report/."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from periodlab.config.study import Study
from periodlab.layout import RESOURCES
from periodlab.report.exhibits import Exhibits, decimal, short_p
from periodlab.report.provenance.code import release
from periodlab.studies.adapter import page as adapter
from periodlab.studies.period import page as period
from periodlab.studies.simulation import page as simulation

_FACTS = {"period": period.facts, "adapter": adapter.facts, "simulation": simulation.facts}
# The macros of a study's template, each of which has its place in the page.
_PARTS = ("finding", "results", "left_out", "samples", "methods", "usage")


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
            "decimal": decimal,
            "signed": lambda value, places=2: decimal(value, places, "+"),
            "whole": lambda value: decimal(value, 0),
            "percent": lambda value: f"{decimal(100 * value, 0)}%",
            "of": lambda count, one, many="": f"{decimal(count, 0)} {one if count == 1 else many or one + 's'}",
            "listed": _listed,
            "equals": _equals,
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


def _equals(p_text: str) -> str:
    """What follows "p" in a sentence."""
    text = short_p(p_text)
    if text.startswith("≤"):
        return text.removesuffix(" (floor)")
    return "= " + text.replace(" (floor)", ", the least that the test could give")


def _listed(items: Iterable[object]) -> str:
    *first, last = map(str, items)
    return f"{', '.join(first)} and {last}" if first else last
