"""Everything that decides a text's counts. Snakemake imports this to check stored counts before a run."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import StringConstraints, ValidationError

from periodlab.config.base import Settings
from periodlab.config.features import Features
from periodlab.core.errors import UserError
from periodlab.layout import locate

SPACY_MODEL = "en_core_web_sm"
SPACY_MODEL_VERSION = "3.8.0"
# Raise this when the same prose would be normalised, sampled or counted differently, and rebuild the reference.
# Reading a file better does not raise it: the counts then differ because the prose does.
METHOD_VERSION = 1

Lower = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
Upper = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True)]


class Aggregate(Settings):
    words: list[Lower] = []
    tags: list[Upper] = []
    pos: list[Upper] = []
    deps: list[str] = []


class FeatureLists(Settings):
    function_words: list[Lower]
    parts_of_speech: list[Upper]
    dependencies: list[str]
    aggregates: dict[str, Aggregate]
    subsets: dict[str, list[str]] = {}

    def names(self) -> list[str]:
        return [
            *(f"word:{word}" for word in self.function_words),
            *(f"pos:{pos}" for pos in self.parts_of_speech),
            *(f"bigram:{first}_{second}" for first in self.parts_of_speech for second in self.parts_of_speech),
            *(f"dep:{dep}" for dep in self.dependencies),
            *(f"agg:{name}" for name in self.aggregates),
        ]


def read_lists(features: Features) -> FeatureLists:
    return _parse_lists(locate(features.lists).read_bytes(), features.lists)


# Each text of thousands asks for them.
@cache
def _parse_lists(content: bytes, path: Path) -> FeatureLists:
    try:
        lists = FeatureLists.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except ValueError as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}") from error
    names = lists.names()
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise UserError(f"{path} lists {repeated[0]} twice; remove one")
    return lists


def describe_method(features: Features) -> dict[str, Any]:
    """The record that travels with counts and scales. The word floor only selects texts, so it is left out."""
    return {
        "version": METHOD_VERSION,
        "spacy_model": f"{SPACY_MODEL} {SPACY_MODEL_VERSION}",
        "sample": features.sample.model_dump(exclude={"min_words"}),
        "lists": read_lists(features).model_dump(),
    }


def require_same_method(stored: dict[str, Any], current: dict[str, Any], source: object) -> None:
    """Refuse to set counts beside counts that were made another way."""
    if different := [key for key in current if stored.get(key) != current[key]]:
        key = different[0]
        detail = "" if key == "lists" else f" ({stored.get(key)}, not {current[key]})"
        raise UserError(
            f"{source} was counted with other feature settings: `{key}`{detail}; "
            "restore those settings, or give that corpus's texts so that they are counted again"
        )
