"""Markdown, as writers and models type it.

A CommonMark parser would lose prose: it takes an indented paragraph for code, and one above `---` for a heading.
"""

import html
import re
from pathlib import Path

from periodlab.core import decoding as plain
from periodlab.corpus.text.document import HEADING

FRONT_MATTER = re.compile(r"\A\s*---\n(?=[\w-]+:).{0,20000}?\n(?:---|\.\.\.)[ \t]*\n", re.DOTALL)
# Each pattern starts with a literal, which lets the search skip ahead.
REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        # Fenced code that names its language. Models put prose in bare fences, so those lose only the fence.
        (r"\n(```|~~~) *(?!markdown|md|text|txt|plaintext)[\w{][^\n]*\n(?s:.{0,20000}?)\n\1[`~]*(?=\s)", "\n"),
        (r"\n(?:```|~~~|:::)[^\n]*", "\n"),
        (r"<!--(?s:(?:(?!<!--).){0,20000}?)-->", ""),
        (r"\n {0,3}>[> ]*", "\n"),
        (r"\n {0,3}#{1,6}(?:[ \t]+|(?=[A-Z][a-z]))([^\n]*)", f"\n\n{HEADING}\\1\n"),
        (r"\n\n {0,3}\[[^\[\]\n]{1,100}\]: (?:[^\n]|\n(?!\n))*+", "\n"),
        (r"\n\n[-+*] +(?=\w)", "\n\n"),
        (r"!\[[^\[\]]{0,1000}\]\([^()]{0,1000}\)(?:\{[^{}]{0,300}\})?", ""),
        (r"\[\^[^\[\]]{1,100}\]", ""),
        (r"\[([^\[\]]{0,1000})\](?:\([^()]{0,1000}\)|\{[^{}]{0,300}\})", r"\1"),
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


def read(path: Path) -> str:
    text = "\n\n" + FRONT_MATTER.sub("", plain.read(path), count=1) + "\n"
    for pattern, replacement in REWRITES:
        text = pattern.sub(replacement, text)
    return html.unescape(text)
