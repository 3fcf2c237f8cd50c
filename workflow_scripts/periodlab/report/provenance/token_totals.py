"""The tokens behind everything that a store holds."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from periodlab.llm.store import SUFFIX, VOID

_TOTALS = ("requests", "prompt_tokens", "completion_tokens", "unknown_usage")
COLUMNS = ("model", "engine", "revision", "adapter_revision", *_TOTALS)
# No text can pass for this, since its quotation marks are escaped.
_COUNTS = re.compile(rb'"prompt_tokens": (\d+|null), "completion_tokens": (\d+|null)')
_MARK = re.compile(rb"\S+ \S+ \S+%s " % VOID.encode())


def stored_tokens(store: Path) -> Iterator[dict[str, object]]:
    for identity in sorted(store.glob("completions/*/model.json")):
        totals = dict.fromkeys(_TOTALS, 0)
        for path in identity.parent.glob(f"*{SUFFIX}"):
            with path.open("rb") as records:
                for counts in filter(None, (_COUNTS.search(line) for line in records if not _MARK.match(line))):
                    totals["requests"] += 1
                    totals["prompt_tokens"] += int(counts[1].replace(b"null", b"0"))
                    totals["completion_tokens"] += int(counts[2].replace(b"null", b"0"))
                    totals["unknown_usage"] += b"null" in counts.groups()
        yield {"model": "a local folder"} | json.loads(identity.read_bytes()) | totals
