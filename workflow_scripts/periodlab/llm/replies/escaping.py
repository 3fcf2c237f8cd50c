"""Writes a model's prose as Markdown in which it stays text."""

import re

_MARKUP = re.compile(r"[\\`*_\[\]{}<>&|~]|^[#+=:-]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")


def as_markdown(paragraph: str) -> str:
    """Character references mean the same in every dialect of Markdown, which backslashes do not."""
    text = _MARKUP.sub(lambda mark: f"\\{mark[0]}" if mark[0] in "*_" else f"&#{ord(mark[0])};", paragraph)
    return _LIST_NUMBER.sub(r"\1\\\2", text)
