"""How a feature and its count are put into a sentence."""

from periodlab.grammar.feature_names import example_parts, plain_name, word_of


def named(feature: str) -> str:
    """Stars stand for italics."""
    if word := word_of(feature):
        return f"*{word}*"
    return plain_name(feature) + " pairs" * feature.startswith("bigram:")


def named_alone(feature: str) -> str:
    """Where no example follows, a pair of word classes is easier to picture from one."""
    hit = example_parts(feature)[1]
    return f'word pairs like "{hit}"' if hit and feature.startswith("bigram:") else named(feature)


def departure(feature: str, count: float, more: bool) -> str:
    """Such as `more *upon*` or `fewer passives`. A text is never said to have less of what it has not."""
    less, none = ("less", "never") if word_of(feature) else ("fewer", "no")
    return f"{none if not count else 'more' if more else less} {named(feature)}"


def bracketed(feature: str) -> str:
    """The feature's example, if it has one, with what is counted in brackets."""
    before, hit, after = example_parts(feature)
    return hit and f"{before}[{hit}]{after}"


def illustration(feature: str) -> str:
    """A word is its own example."""
    shown = bracketed(feature).removesuffix(".")
    return f' (as in "{shown}")' if shown and not word_of(feature) else ""


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
