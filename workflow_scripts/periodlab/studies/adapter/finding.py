"""Does the adapter arrive where prompting only imitates? The answer, from the intervals of arrival.csv."""

from typing import Any, Literal

from periodlab.report.phrases import Sentence, counted, decimal
from periodlab.studies.period.sentences import SHORT_WORDS, Telling

QUESTION = "Does the adapter arrive where prompting only imitates?"
_HALFWAY = 0.5

Outcome = Literal["arrives", "imitates", "short", "too_brief", "unknown"]
_ARRIVES: dict[Outcome, str] = {
    "imitates": "Yes",
    "arrives": "It arrives, but so does prompting",
    "short": "It arrives, and prompting does not get halfway",
    "unknown": "It arrives, but the numbers cannot tell whether prompting does too",
}
_OTHERWISE: dict[Outcome, str] = {
    "imitates": "No, it too only imitates",
    "short": "No, it does not get halfway to “{period}”",
    "too_brief": "The numbers cannot tell, since in texts this short an imitation may pass for the real thing",
    "unknown": "The numbers cannot tell",
}


def outcome(row: dict[str, Any]) -> Outcome:
    """Prose arrives if it is clearly past halfway and no stranger than real novels, and imitates if it is stranger."""
    if row["units"] < 2 or row["position_low"] is None:
        return "unknown"
    if row["position_high"] < _HALFWAY:
        return "short"
    if row["position_low"] <= _HALFWAY or row["strangeness_ratio_low"] is None:
        return "unknown"
    if row["strangeness_ratio_low"] > 1:
        return "imitates"
    # Pastiche that is plainly strange at length lies on the human line when cut to 600 words.
    if row["words"] < SHORT_WORDS * row["texts"]:
        return "too_brief"
    return "arrives" if row["strangeness_ratio_high"] <= 1 else "unknown"


def arrival_sentence(rows: list[dict[str, Any]], adapter: str, control: str, telling: Telling) -> Sentence:
    """`rows` come highest first, so the rewrites are set against the prompt that went furthest."""
    by_name = {row["condition"]: row for row in rows}
    own, start = by_name.pop(adapter, None), by_name.pop(control, None)
    share = telling.scores["share_rewritten"].mean()
    if not (own and share > 0):
        why = "no changed paragraph passed the check of its facts" if own else "no rewritten novel could be scored"
        return Sentence(f"{QUESTION} {_OTHERWISE['unknown']}", f": {why}.")
    prompted = next(iter(by_name.values()), None)
    other = outcome(prompted) if prompted else "unknown"
    answer = _ARRIVES.get(other, _ARRIVES["unknown"]) if (kind := outcome(own)) == "arrives" else _OTHERWISE[kind]
    if kind == "imitates" and other != "imitates":
        answer = "No, it only imitates"
    rest = f": its rewrites of {counted(own['texts'], 'novel')}, with {share:.0%} of their words in changed paragraphs,"
    rest += f" lie at {_place(own, named=True)}"
    rest += f", against {_place(start)} before" if start else ""
    rest += f" and {_place(prompted)} under {telling.quoted(prompted['condition'])}" if prompted else ""
    return Sentence(f"{QUESTION} {answer.format(period=telling.period)}", f"{rest}.")


def _place(row: dict[str, Any], named: bool = False) -> str:
    position = "position " * named + decimal(row["position"])
    if row["year"] is None:
        return position
    return (
        f"{position} ({'year ' * named}{row['year']:.0f}, {'strangeness ' * named}{decimal(row['strangeness_ratio'])})"
    )
