"""The model that gives every text a year and a strangeness."""

from pathlib import Path

from pydantic import Field

from periodlab.config.base import Settings
from periodlab.core.errors import UserError
from periodlab.layout import locate

SHIPPED = Path("resources/reference/dating.npz")
# With fewer, the line that 95% of unseen authors stay within cannot be placed.
MIN_AUTHORS = 40


class Refit(Settings):
    """Fits the year and strangeness on dated books of your choice, in place of the shipped model."""

    groups: list[str] = Field(min_length=1)
    """The groups whose texts have a `year` to learn from. They may include those of the reference."""


def require_dated_authors(found: int) -> None:
    if found < MIN_AUTHORS:
        raise UserError(
            f"period.dating has books with a year by {found} authors, and needs {MIN_AUTHORS}; "
            "add years to the manifest, or groups of the reference to `groups`"
        )


def model_file(refit: Refit | None, results: Path) -> Path:
    """Where a study's model is. The `scale` target makes it, unless it is the shipped one."""
    return results / "scale/dating.npz" if refit else locate(SHIPPED)
