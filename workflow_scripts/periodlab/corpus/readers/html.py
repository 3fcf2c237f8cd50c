"""HTML and XHTML, with what Project Gutenberg, Wikisource and Archive of Our Own put round a text."""

import re

from lxml import etree

from periodlab.core.limits import MAX_TAGS, check_size
from periodlab.corpus.readers.markup import BREAK, Element, drop, flatten, set_aside, text_of, without_controls
from periodlab.corpus.text.headings import CHAPTER
from periodlab.corpus.text.pages import PAGE_NUMBER
from periodlab.corpus.text.removal import Kind, Removed

PARAGRAPHS = ("p", "div", "section", "article", "blockquote", "li", "dd", "dt", "tr", "pre", "hr", "center", "footer")
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "hgroup")
UNSEEN = ("head", "script", "style", "svg", "rt", "del", "template", "noscript")


def _labels(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|\s|doc-)(?:{names})(?:\s|$)", re.IGNORECASE)


# Values of `epub:type`, `role`, `class` and `id` for what is not the author's prose.
APPARATUS: dict[Kind, re.Pattern[str]] = {
    "contents": _labels("toc|loi"),
    "front and back matter": _labels("titlepage|halftitlepage|imprint|colophon|copyright-page"),
    "notes": _labels("(?:foot|end|rear|side)notes?|noteref|fnanchor|caption|transnote|tnote|references"),
    "licence": _labels("licen[cs]e(?:container|banner|tpl)|uncopyright"),
    "site matter": _labels("ws-noexport|wst?-header|headertemplate|mw-editsection|printfooter|catlinks"),
}
ANY_APPARATUS = re.compile("|".join(pattern.pattern for pattern in APPARATUS.values()), re.IGNORECASE)
# These also label whole paragraphs that start a page, so the element must hold nothing but a number.
NUMBERING = re.compile(r"page|\b(?:pb|pg|pn|folio|reference)\b|\b(?:l|line)-?n(?:um|o)", re.IGNORECASE)
STANZA = _labels("linegroup|stanza|lg")
# Archive of Our Own puts the work in `userstuff`, and in a `blockquote` of that class its summary and notes.
AO3_MATTER = _labels("preface|afterword|meta|landmark|header|footer|feedback|navigation|endnote-link|message|tags")
AO3_NOTE_LABEL = re.compile(
    r"\s*(?:Chapter )?(?:End )?(?:Notes|Summary):?\s*|\s*See the end of the \w+ for .*", re.DOTALL
)
# HTML would take XHTML's <title/> for an element that never ends.
SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe)\b[^<>]*/>")


def html_text(source: str, removed: Removed) -> str:
    check_size(source.count("<") - source.count("</"), MAX_TAGS, "tags")
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True, remove_comments=True)
    # The parser would discard whatever follows an early end tag.
    source = SELF_CLOSED.sub("", without_controls(source)).replace("</html>", "").replace("</body>", "")
    root: Element | None = etree.fromstring(source.encode() or b" ", parser)
    for error in parser.error_log.filter_from_fatals():
        raise ValueError(error.message)
    if root is None:
        return ""
    drop(root.iter(*UNSEEN))
    set_aside(root.iter("nav", "button"), "site matter", removed)
    set_aside(root.iter("figcaption"), "notes", removed)
    labelled = {element: label for element in root.iter(etree.Element) if element.attrib and (label := _label(element))}
    if "userstuff" in source:
        _without_ao3_matter(root, labelled, removed)
    if "mw-parser-output" in source:
        _only_wiki_content(labelled, removed)
    _without_apparatus(root, labelled, removed)
    for preformatted in root.iter("pre"):
        text = text_of(preformatted)
        drop([preformatted])
        preformatted.text = text.replace("\n", BREAK)
    for cell in root.iter("td", "th"):
        cell.tail = " " + (cell.tail or "")
    for image in root.iter("img"):
        # A chapter's first letter may be a picture.
        if len(letter := image.get("alt", "").strip("“\"‘'")) == 1 and letter.isupper():
            image.text = image.get("alt")
    for stanza in (element for element, label in labelled.items() if STANZA.search(label)):
        for line in stanza.iterchildren("div"):
            line.tag = "line"
    return flatten(root, PARAGRAPHS, HEADINGS, ["br", "line"])


def _label(element: Element) -> str:
    return " ".join(filter(None, map(element.get, ("epub:type", "role", "class", "id"))))


def _without_apparatus(root: Element, labelled: dict[Element, str], removed: Removed) -> None:
    numbers = [element for element, label in labelled.items() if NUMBERING.search(label) and len(element) < 4]
    set_aside((element for element in numbers if PAGE_NUMBER.fullmatch(text_of(element)[:40])), "page marks", removed)
    suspects = {element: label for element, label in labelled.items() if ANY_APPARATUS.search(label)}
    # A class on what holds most of a long page says how it is laid out, as in `<body class="with toc">`.
    most = max(len(text_of(root)) / 2, 5_000) if suspects else 0
    for kind, pattern in APPARATUS.items():
        found = (element for element, label in suspects.items() if pattern.search(label))
        set_aside(
            (part for part in found if kind == "notes" or part.get("epub:type") or len(text_of(part)) < most),
            kind,
            removed,
        )


def _without_ao3_matter(root: Element, labelled: dict[Element, str], removed: Removed) -> None:
    works = [element for element, label in labelled.items() if "userstuff" in label and element.tag != "blockquote"]
    holders = {holder for work in works for holder in (work, *work.iterancestors())}
    matter = [
        element
        for element, label in labelled.items()
        if element not in holders and (AO3_MATTER.search(label) or "userstuff" in label)
    ]
    matter += [line for line in root.iter("p", "div") if len(line) < 2 and AO3_NOTE_LABEL.fullmatch(text_of(line))]
    # A chapter's heading stands among its notes.
    for element in matter:
        for heading in [heading for heading in element.iter(*HEADINGS) if CHAPTER.match(text_of(heading))]:
            if heading is not element and element.getparent() is not None:
                element.addprevious(heading)
    set_aside(matter, "site matter", removed)


def _only_wiki_content(labelled: dict[Element, str], removed: Removed) -> None:
    """A saved page of Wikisource has the site's menus all round the text."""
    contents = [element for element, label in labelled.items() if "mw-parser-output" in label]
    if contents:
        content = max(contents, key=lambda element: len(text_of(element)))
        for holder in (content, *content.iterancestors()):
            around = [*holder.itersiblings(), *holder.itersiblings(preceding=True)]
            set_aside(
                [element for element in around if "mw-parser-output" not in _label(element)], "site matter", removed
            )
