"""HTML and XHTML."""

import re
from pathlib import Path

from lxml import etree

from periodlab.core import decoding as plain
from periodlab.core.limits import MAX_TAGS, check_size
from periodlab.corpus.readers.markup import BREAK, Element, drop, flatten, without_controls

PARAGRAPHS = ("p", "div", "section", "article", "blockquote", "li", "dd", "dt", "tr", "pre", "hr", "center", "footer")
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "hgroup")
NOT_PROSE = ("head", "script", "style", "nav", "figcaption", "svg", "rt", "del", "template", "noscript", "button")
# Values of `epub:type`, `role`, `class` and `id` for what is not the author's prose.
APPARATUS = re.compile(
    r"(?:^|\s|doc-)(?:toc|titlepage|halftitlepage|imprint|colophon|copyright-page|loi|(?:foot|end|rear|side)notes?"
    r"|noteref|fnanchor|pagebreak|page-?(?:num|no)|caption|transnote|tnote)(?:\s|$)"
)
# HTML would take XHTML's <title/> for an element that never ends.
SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe)\b[^<>]*/>")


def read(path: Path) -> str:
    return html_text(plain.read(path))


def html_text(source: str) -> str:
    check_size(source.count("<") - source.count("</"), MAX_TAGS, "tags")
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True, remove_comments=True)
    # The parser would discard whatever follows an early end tag.
    source = SELF_CLOSED.sub("", without_controls(source)).replace("</html>", "").replace("</body>", "")
    root: Element | None = etree.fromstring(source.encode() or b" ", parser)
    for error in parser.error_log.filter_from_fatals():
        raise ValueError(error.message)
    if root is None:
        return ""
    drop(root.iter(*NOT_PROSE))
    drop(element for element in root.iter(etree.Element) if element.attrib and _is_apparatus(element))
    for preformatted in root.iter("pre"):
        text = etree.tostring(preformatted, method="text", encoding="unicode", with_tail=False)
        drop([preformatted])
        preformatted.text = text.replace("\n", BREAK)
    for cell in root.iter("td", "th"):
        cell.tail = " "
    return flatten(root, PARAGRAPHS, HEADINGS, ["br"])


def _is_apparatus(element: Element) -> bool:
    labels = " ".join(element.get(name, "") for name in ("epub:type", "role", "class", "id"))
    return APPARATUS.search(labels) is not None
