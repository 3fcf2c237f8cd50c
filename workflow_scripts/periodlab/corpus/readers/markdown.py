"""Markdown, as writers and models type it.

A CommonMark parser would lose prose: it takes an indented paragraph for code, and one above `---` for a heading.
"""

import html
import re

from periodlab.corpus.text.document import HEADING
from periodlab.corpus.text.removal import Removed
from periodlab.corpus.text.wrappers import without_tags

# Every line is a key, or indented, or in a list or a comment. Two rules may also have a scene between them.
FRONT_MATTER = re.compile(
    r"\A\s*---\n(?=[\w-]+:)(?:(?:(?:[\w-]+(?: \w+)?:|[ \t#]|- )[^\n]*)?\n){1,500}?(?:---|\.\.\.)[ \t]*\n"
)
_LANGUAGES = (
    r"py(?:thon)?|r|js|javascript|ts|typescript|json|ya?ml|toml|xml|html|css|sql|sh|bash|shell|console|c|cpp|java|go"
    r"|rust|ruby|php|perl|(?:la)?tex|mermaid|\{=?\w+[^\n]*\}"
)
# Models put prose in fences too, so any other loses only the fence.
CODE = re.compile(rf"\n(```|~~~) *(?i:{_LANGUAGES}) *\n(?s:.{{0,20000}}?)\n\1[`~]*(?=\s)")
COMMENT = re.compile(r"<!--(?s:(?:(?!<!--).){0,20000}?)-->")
FOOTNOTE = re.compile(r"\n\n {0,3}\[\^[^\[\]\n]{1,100}\]: (?:[^\n]|\n(?!\n))*+")
IMAGE = re.compile(r"!\[[^\[\]]{0,1000}\]\([^()]{0,1000}\)(?:\{[^{}]{0,300}\})?")
# Each pattern starts with a literal, which lets the search skip ahead.
REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\n(?:```+|~~~+|:::+) *(?:[\w-]+|\{[^\n]*\})? *:*(?=\n)", "\n"),
        (r"\n {0,3}>[> ]*", "\n"),
        (r"\n {0,3}#{1,6}(?:[ \t]+|(?=[A-Z][a-z]))([^\n]*)", f"\n\n{HEADING}\\1\n"),
        # A link's address. `[Ann]: Who is there?` is a line of a chat.
        (r"\n {0,3}\[[^\[\]\n]{1,100}\]: +<?(?:\w+:|[#/.]|\w+[./]\w)\S*(?: +[\"'(][^\n]*)? *(?=\n)", "\n"),
        (r"\n\n[-+*] +(?=\w)", "\n\n"),
        (r"\[\^[^\[\]]{1,100}\]", ""),
        (r"\[([^\[\]]{0,1000})\](?:\([^()\s]{0,1000}(?: \"[^()]{0,300}\")?\)|\{[^{}]{0,300}\})", r"\1"),
        (r"\{[#.][\w-][^{}]{0,300}\}", ""),
        (r"<br ?/?>\n?", "\n"),
        (r"<(?:/?[a-z][a-z0-9]{0,9}(?:\s[^<>=]{1,30}=[^<>]{0,300})?/?|https?:[^<>\s]{0,1000})>", ""),
        (r"\\(?:newpage|pagebreak)\b|\\(?=[^\w ]|_)", ""),
        (r"~~", ""),
        # An underlined heading, unless it is the end of a scene above a rule.
        (r"\n\n([^\n]{0,99}[^\n\"'”’]) {0,9}\n(?:==+|(?<![.!?]\n)---|----+) *(?=\n)", f"\n\n{HEADING}\\1\n"),
        (r"\n---+ *(?=\n)", "\n"),
    ]
]


def markdown_text(source: str, removed: Removed) -> str:
    text = "\n\n" + removed.cut("front and back matter", FRONT_MATTER, source) + "\n"
    text = without_tags(removed.cut("code", CODE, text, "\n"), removed)
    for note, replacement in ((COMMENT, ""), (FOOTNOTE, "\n"), (IMAGE, "")):
        text = removed.cut("notes", note, text, replacement)
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    return html.unescape(text)
