"""The job that turns the selector's choices into preferences for DPO."""

from pathlib import Path

from periodlab.core.errors import UserError
from periodlab.core.files import stable_number
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.studies.adapter.records import Pair, Preference, read_records, write_records
from periodlab.studies.adapter.rewriting.candidates import Candidate, Passage
from periodlab.studies.adapter.rewriting.outcomes import FATE_COLUMNS, fate_rows, summary
from periodlab.studies.adapter.rewriting.rewriter import Rewriter
from periodlab.studies.adapter.rewriting.selector import Choice

# A truncated reply would be trained on with an end-of-turn token that the model never wrote, and a verdict that could
# not be read says nothing about its candidate.
_NO_LESSON = ("truncated", "too long for the model", "unreadable verdict")
# Greedy attempts are too much alike to give a preference by themselves.
MIN_SAMPLES = 2


def rejected_by(choice: Choice) -> Candidate | None:
    """The most fluent candidate that failed a fact check; else the most perplexing; else one discarded unranked."""
    others = [one for one in choice.candidates if one.text not in ("", choice.text) and one.fate not in _NO_LESSON]
    ranked = sorted((one for one in others if one.relative_perplexity), key=lambda one: one.relative_perplexity or 0)
    return next(iter([one for one in ranked if one.fate != "outranked"] or ranked[::-1] or others), None)


def prefer(pairs: Path, count: int, rewriter: Rewriter, preferences: Path, fates: Path) -> None:
    """Only sources of the adapter's set are used. A copy is never preferred: copying is the failure to be undone."""
    sources = {Passage(pair.source, pair.kind) for pair in read_records(pairs, Pair) if pair.set == "adapter"}
    passages = sorted(sources, key=lambda passage: stable_number(rewriter.settings.seed, passage.text, passage.kind))
    k = max(rewriter.settings.candidates, len(rewriter.settings.keep_words) + MIN_SAMPLES)
    outcomes = rewriter.rewrite(passages[:count], at_once=k)
    found = [
        Preference(choice.passage.kind, choice.passage.text, choice.text, rejected.text)
        for outcome in outcomes
        for choice in outcome.choices
        if choice.changed and (rejected := rejected_by(choice))
    ]
    if not found:
        raise UserError(
            f"the main adapter gave no preference for DPO ({summary(outcomes)}); "
            "raise `rewriting.candidates` or `rewriting.preferences`, or remove `dpo`"
        )
    print(f"preferences: {len(found):,} from {summary(outcomes)}")
    write_rows(fates, FATE_COLUMNS, fate_rows(outcomes))
    write_records(preferences, found)


if __name__ == "__main__":
    run_job(prefer)
