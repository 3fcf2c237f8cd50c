"""How a feature and its count are put into a sentence."""

from collections.abc import Iterable

from periodlab.grammar.feature_names import example_parts, full_name, word_of

PARSED = "A program parsed the grammar and makes mistakes, so read each line before you quote it."


def named(feature: str) -> str:
    """Stars stand for italics."""
    return f"*{word}*" if (word := word_of(feature)) else full_name(feature)


def any_parsed(features: Iterable[str]) -> bool:
    return not all(map(word_of, features))


def departure(feature: str, count: float, more: bool) -> str:
    """Such as `more *upon*` or `fewer passives`. A text is never said to have less of what it has not."""
    less, none = ("less", "never") if word_of(feature) else ("fewer", "no")
    return f"{none if not count else 'more' if more else less} {named(feature)}"


def bracketed(feature: str) -> str:
    """The feature's example, if it has one, with what is counted in brackets."""
    before, hit, after = example_parts(feature)
    return hit and f"{before}[{hit}]{after}"


def illustration(feature: str) -> str:
    """A word is its own example. Any other must not pass for a quotation of the text."""
    shown = bracketed(feature).removesuffix(".")
    return f" (invented example: {shown})" if shown and not word_of(feature) else ""


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
