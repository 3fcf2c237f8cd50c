"""Rich Text Format, read as if every tracked change were accepted."""

import re

from striprtf.striprtf import rtf_to_text

from periodlab.core.decoding import with_plain_line_breaks

# The opening of a group whose text is deleted or hidden.
_UNSEEN = re.compile(r"\{(?=(?:\\[a-z]+-?\d*\s*){0,60}?\\(?:deleted|v)\b)")
_LINE_BREAK = "\ufdd1"


def rtf_text(source: str) -> str:
    if not source.lstrip().startswith("{\\rtf"):
        raise ValueError("it does not begin as RTF does")
    # striprtf skips a group that opens with \*. It would write out each link's address, and end a paragraph at \line.
    source = _UNSEEN.sub(r"{\\*", source).replace("HYPERLINK", "LINK")
    text: str = rtf_to_text(re.sub(r"\\line\b ?", _LINE_BREAK, source), errors="replace")
    # RTF spells a character beyond the first 65,536 as two.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return with_plain_line_breaks(text.replace("\n", "\n\n").replace(_LINE_BREAK, "\n"))
