"""The tokens behind everything that a store holds."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from periodlab.llm.store import SUFFIX

COLUMNS = ("model", "engine", "revision", "adapter_revision", "requests", "prompt_tokens", "completion_tokens")
# No text can pass for this, since its quotation marks are escaped.
_COUNTS = re.compile(rb'"prompt_tokens": (\d+), "completion_tokens": (\d+)')


def stored_tokens(store: Path) -> Iterator[dict[str, object]]:
    for identity in sorted(store.glob("completions/*/model.json")):
        requests = prompt = completion = 0
        for path in identity.parent.glob(f"*{SUFFIX}"):
            with path.open("rb") as records:
                for counts in filter(None, map(_COUNTS.search, records)):
                    requests, prompt, completion = requests + 1, prompt + int(counts[1]), completion + int(counts[2])
        totals = {"requests": requests, "prompt_tokens": prompt, "completion_tokens": completion}
        yield {"model": "a local folder"} | json.loads(identity.read_bytes()) | totals
