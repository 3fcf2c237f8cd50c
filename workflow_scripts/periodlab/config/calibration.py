"""The scale, and the variants that test it."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from periodlab.config.base import Name, Settings

PRIMARY = "primary"
# The rates of a shorter text are too uneven to stand for an author.
STEADY_WORDS = 500

Family = Literal["function_words", "parts_of_speech", "syntax"]
Families = Annotated[list[Family], Field(min_length=1)]
Strength = Annotated[float, Field(ge=1e-6, le=1e4)]
Folds = Annotated[int, Field(ge=2, le=20)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Years = Annotated[int, Field(ge=0)]


class Side(Settings):
    """The human texts at one end of the scale."""

    groups: list[str] = []
    """Values of the manifest's `group` column. Unset, the side is every human text of its `years`."""
    years: tuple[int, int] | None = None
    """The first and last year to use, such as `[1837, 1900]`. Texts without a year are then left out."""
    label: str = ""
    """What this end is called in figures. By default, its groups and years."""

    @model_validator(mode="after")
    def _names_some_texts(self) -> Self:
        if not (self.groups or self.years):
            raise ValueError("a side needs `groups`, `years` or both")
        if self.years and self.years[0] > self.years[1]:
            raise ValueError(f"years run backwards; write [{self.years[1]}, {self.years[0]}]")
        return self

    def title(self) -> str:
        years = f" {self.years[0]}-{self.years[1]}" if self.years else ""
        return self.label or (" + ".join(self.groups) + years).strip()

    def admits(self, group: str, generated: bool) -> bool:
        """Whether such a text is on this side, if its year is right."""
        return group in self.groups if self.groups else not generated

    def holds(self, group: str, year: int | None, generated: bool) -> bool:
        dated = not self.years or (year is not None and self.years[0] <= year <= self.years[1])
        return dated and self.admits(group, generated)


class Calibration(Settings):
    """The main scale."""

    period: Side
    """The texts whose mean author is position 1."""
    modern: Side
    """The texts whose mean author is position 0."""
    c: Strength = 1.0
    """The inverse strength of the L2 penalty, as scikit-learn's `C`. The weights sum to the number of texts."""
    folds: Folds = 5
    """Cross-validation folds. All of an author's texts are in one fold."""
    seed: Seed = 0
    """Decides the folds, and the resampling of each text's blocks."""
    families: Families = ["function_words", "parts_of_speech", "syntax"]
    """The kinds of feature that the scale uses."""
    narration_only: bool = False
    """Leave out direct speech."""
    personal_pronouns: bool = True
    """`false` leaves out the features that mark point of view: the `personal_pronouns` subset of the feature lists."""
    match_on_year: bool = False
    """Use only authors who can be paired, one from each side, by the mean year of their texts."""
    match_within: Years = 10
    """The most years between two matched authors."""
    min_words: int = Field(STEADY_WORDS, ge=1)
    """A shorter text is scored, but does not calibrate. If you set `features.sample.min_words`, that is the default."""

    @property
    def min_authors(self) -> int:
        """On each side. With under five, not even perfect separation could be told from chance."""
        return max(5, self.folds)

    def groups(self) -> list[str]:
        """Every group that this calibration names."""
        return self.period.groups + self.modern.groups

    def overlap(self) -> list[str]:
        """The groups whose texts could fall on both sides."""
        starts, ends = zip(*(side.years or (-math.inf, math.inf) for side in (self.period, self.modern)), strict=True)
        return sorted(set(self.period.groups) & set(self.modern.groups)) if max(starts) <= min(ends) else []


class Variant(Settings):
    """A further calibration: the main one with some settings changed. What is not given stays as it is there."""

    name: Name
    """Its name in the `variant` column of the results."""
    period: Side | None = None
    """Replaces the period side whole."""
    modern: Side | None = None
    """Replaces the modern side whole."""
    c: Strength | None = None
    """Replaces `calibration.c`."""
    folds: Folds | None = None
    """Replaces `calibration.folds`."""
    seed: Seed | None = None
    """Replaces `calibration.seed`."""
    families: Families | None = None
    """Replaces `calibration.families`."""
    narration_only: bool | None = None
    """Replaces `calibration.narration_only`."""
    personal_pronouns: bool | None = None
    """Replaces `calibration.personal_pronouns`."""
    match_on_year: bool | None = None
    """Replaces `calibration.match_on_year`."""
    match_within: Years | None = None
    """Replaces `calibration.match_within`."""
    min_words: int | None = Field(None, ge=1)
    """Replaces `calibration.min_words`."""

    @model_validator(mode="after")
    def _name_is_free(self) -> Self:
        if self.name.lower() == PRIMARY:
            raise ValueError(f"`{PRIMARY}` is the name of the main calibration; give the variant another")
        return self

    def groups(self) -> list[str]:
        """Every group that this variant names itself."""
        return [group for side in (self.period, self.modern) if side for group in side.groups]


def resolve(calibration: Calibration, variants: Sequence[Variant]) -> dict[str, Calibration]:
    """Each calibration's full settings by name, the main one first. Raises ValueError if a name is used twice."""
    resolved = {PRIMARY: calibration}
    for variant in variants:
        if variant.name in resolved:
            raise ValueError(f"two variants are named {variant.name}; rename one")
        changes = {key: value for key, value in variant if key != "name" and value is not None}
        resolved[variant.name] = calibration.model_copy(update=changes)
    return resolved
