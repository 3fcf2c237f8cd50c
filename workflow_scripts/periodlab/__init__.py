"""periodlab: how far does a language model's prose move when it is told to write in a period?"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from periodlab.cli.api import UserError, compare, concordance, features, score, table

__all__ = ["UserError", "compare", "concordance", "features", "score", "table"]


def __getattr__(name: str) -> object:
    """Every job imports this package, so the API and pandas are loaded only when they are used."""
    if name not in __all__:
        raise AttributeError(f"module 'periodlab' has no attribute {name!r}")
    from periodlab.cli import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
