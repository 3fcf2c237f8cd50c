"""The job that measures every passage of every system, by everything but grammar."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from rapidfuzz.distance import Indel

from periodlab.config.models import Device, TransformersModel
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.corpus.text.normalise import normalise
from periodlab.llm.perplexity import Judge
from periodlab.studies.adapter.evaluation.excerpts import MODERN, PERIOD, TARGETS, Excerpt, Output
from periodlab.studies.adapter.evaluation.lexicon import Lexicon, invented_archaisms, read_lexicon
from periodlab.studies.adapter.evaluation.vocabulary import read_vocabulary
from periodlab.studies.adapter.records import Pair, read_records

COLUMNS = (
    *("trial", "system", "form", "id", "book", "author", "group", "words", "source_words", "nll", "tokens"),
    *("copy_ratio", "anachronisms", "archaisms", "fact_failure", "unchanged", "stopped", "terms", "source", "text"),
)
_WORD = re.compile(r"\w+(?:'\w+)*")


def words(text: str) -> list[str]:
    return _WORD.findall(normalise(text).casefold())


def copy_ratio(source: str, text: str) -> float:
    """Twice the longest sequence of words that both have in the same order, over the words of the two."""
    return Indel.normalized_similarity(words(source), words(text))


def measure_passages(
    excerpts: Path,
    pairs: list[Path],
    outputs: list[Path],
    lexicon: Path,
    vocabulary: Path,
    heading: str,
    judge: TransformersModel,
    store: Path,
    device: Device,
    passages: Path,
) -> None:
    """Write a row for each real or rewritten passage: its perplexity, copy ratio, length and later words."""
    real = read_records(excerpts, Excerpt)
    everything = [*_real_outputs(real, pairs), *(row for path in outputs for row in read_records(path, Output))]
    judged = [output.text for output in everything if output.trial in ("table", "judge")]
    scores = dict(zip(judged, Judge(judge, store, device).scores(judged), strict=True))
    terms, known = read_lexicon(lexicon), read_vocabulary(vocabulary)
    origins = {one.id: {"book": one.book, "author": one.author_key, "group": one.group} for one in real}
    rows = (
        _measure(output, terms, known, heading)
        | origins.get(output.id, {})
        | (scores[output.text]._asdict() if output.trial in ("table", "judge") else {})
        for output in everything
    )
    write_rows(passages, COLUMNS, rows)


def _real_outputs(excerpts: list[Excerpt], pairs: list[Path]) -> Iterator[Output]:
    for excerpt in excerpts:
        if excerpt.role == "period":
            yield Output("table", PERIOD, excerpt.id, "", excerpt.text)
        else:
            yield Output(
                "table" if excerpt.role == "input" else "judge", MODERN, excerpt.id, excerpt.text, excerpt.text
            )
    for pair in (pair for path in pairs for pair in read_records(path, Pair) if pair.set == "evaluation"):
        yield Output("register", TARGETS, pair.target, pair.source, pair.text, pair.register)


def _measure(output: Output, terms: Lexicon, known: Collection[str], heading: str) -> dict[str, object]:
    later, invented = terms.find(output.text), invented_archaisms(normalise(output.text), output.source, known)
    row = {name: int(value) if isinstance(value, bool) else value for name, value in vars(output).items()}
    row |= {"words": len(words(output.text)), "anachronisms": len(later), "archaisms": len(invented)}
    row["terms"] = "; ".join(later + invented)
    if output.source:
        # A copy is a copy whether it keeps the heading or drops it.
        sources = [output.source, *[f"{heading}\n{output.source}"] * (output.form == "attached")]
        row["copy_ratio"] = max(copy_ratio(source, output.text) for source in sources)
        row["source_words"] = len(words(output.source))
    return row


if __name__ == "__main__":
    run_job(measure_passages)
