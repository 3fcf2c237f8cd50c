"""Every relative link in the manual leads to a file, and to a heading in it if it names one."""

import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from periodlab.layout import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them: lower case, without punctuation, and numbered from the second use of a heading."""
    tokens, names = parse(page), []
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children)
            names.append(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-"))
    return {f"{name}-{uses}" if (uses := names[:at].count(name)) else name for at, name in enumerate(names)}


def broken_links(page):
    parts = [part for token in parse(page) for part in token.children or []]
    addresses = [part.attrs.get("href") or part.attrs["src"] for part in parts if part.type in ("link_open", "image")]
    broken = []
    for address in addresses:
        if (link := urlsplit(unquote(address))).scheme:
            continue
        target = page.parent / link.path if link.path else page
        if not target.exists() or (link.fragment and target.suffix == ".md" and link.fragment not in anchors(target)):
            broken.append(address)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert broken_links(page) == []


def test_broken_links_are_found(tmp_path):
    (tmp_path / "other.md").write_text("# The `a.b` setting\n\n## Notes\n\n## Notes\n\n```sh\n# comment\n```\n")
    (page := tmp_path / "page.md").write_text(
        "# Here\n\n[a](other.md#the-ab-setting) [b](other.md#notes-1) [c](#here) [d](https://example.org/none)\n"
        "`[code](none.md)` [two\nlines](gone.md) ![picture](gone.png) [e](#there)\n\n"
        "| Table |\n|---|\n| [f](other.md#comment) |\n"
    )
    assert broken_links(page) == ["gone.md", "gone.png", "#there", "other.md#comment"]
