"""The exceptions whose messages users see."""

import sys
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")


class UserError(Exception):
    """Shown as one line, without a traceback. The message names the cause and the fix."""


class Excluded(Exception):
    """This text cannot be measured. The message is the reason that users see in the list of texts left out."""


def checked(function: Callable[_P, _T], *arguments: _P.args, **keywords: _P.kwargs) -> _T:
    """Call `function`, and end the program with that one line if it raises UserError."""
    try:
        return function(*arguments, **keywords)
    except UserError as error:
        sys.exit(f"Error: {error}")


def require_known(place: str, kind: str, names: Iterable[str], known: set[str]) -> None:
    for name in names:
        if name not in known:
            close = get_close_matches(name.lower(), known, n=1)
            choices = f"use one of {', '.join(sorted(known))}" if known else "add a corpus under `corpora`"
            raise UserError(f"{place}: no {kind} is named {name}; {f'did you mean {close[0]}?' if close else choices}")
