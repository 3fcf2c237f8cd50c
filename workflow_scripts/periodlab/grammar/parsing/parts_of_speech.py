"""The part-of-speech rules of spaCy's attribute ruler, applied to whole columns of tokens."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from periodlab.grammar.parsing.tokens import Labels, among, hashes


class _Test:
    """One attribute of one token in a pattern: a value, `IN` a list or `NOT_IN` a list."""

    def __init__(self, place: int, attribute: str, wanted: Any) -> None:
        self.place, self.attribute = place, attribute
        ((operator, values),) = wanted.items() if isinstance(wanted, dict) else [("IN", [wanted])]
        self.negated = {"IN": False, "NOT_IN": True}[operator]
        self.values = np.array(values, np.uint64) if attribute == "IS_SPACE" else hashes(values)


class PartsOfSpeech:
    """Gives what the ruler gives for `POS`: each rule sees the tagger's and parser's labels, and the last wins."""

    def __init__(self, rules: list[dict[str, Any]]) -> None:
        self._rules = [
            (
                [_Test(place, *test) for place, token in enumerate(pattern) for test in token.items()],
                len(pattern),
                rule["index"] % len(pattern),
                hashes([rule["attrs"]["POS"]])[0],
            )
            for rule in rules
            if "POS" in rule["attrs"]
            for pattern in rule["patterns"]
        ]

    def __call__(self, columns: dict[str, Labels], passage: NDArray[np.int64]) -> Labels:
        pos = np.zeros(len(passage), np.uint64)
        for tests, length, target, value in self._rules:
            starts = np.flatnonzero(passage[length - 1 :] == passage[: len(passage) - length + 1])
            for test in tests:
                starts = starts[among(columns[test.attribute][starts + test.place], test.values) != test.negated]
            pos[starts + target] = value
        return pos
