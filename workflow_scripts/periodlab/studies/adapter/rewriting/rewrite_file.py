"""The job behind `periodlab rewrite FILE`."""

from pathlib import Path

from periodlab.core.errors import Excluded, UserError
from periodlab.core.files import write_text
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.corpus.formats import FORMATS
from periodlab.corpus.text.english import is_english
from periodlab.llm.forecast import Forecast
from periodlab.studies.adapter.facts.checker import announce_cost
from periodlab.studies.adapter.records import Delivered, write_records
from periodlab.studies.adapter.rewriting.candidates import Passage, count_words, requests_for
from periodlab.studies.adapter.rewriting.manuscript import read_manuscript
from periodlab.studies.adapter.rewriting.outcomes import FATE_COLUMNS, fate_rows, summary
from periodlab.studies.adapter.rewriting.rewriter import Rewriter
from periodlab.studies.adapter.rewriting.sentences import pieces_of


def rewrite_file(file: Path, rewriter: Rewriter, out: Path, fates: Path, delivered: Path) -> None:
    """Write the rewritten document and every candidate's fate, and hand its passages to the job that shows them."""
    try:
        manuscript = read_manuscript(file, FORMATS[out.suffix.lower()] == "markdown", rewriter.settings)
    except Excluded as error:
        raise UserError(f"{file} is {error}") from error
    if not (passages := manuscript.passages):
        raise UserError(
            f"{file} has nothing to rewrite; headings, tables, code (in Markdown, any indented block) "
            f"and paragraphs under {rewriter.settings.min_words} words are left as they are"
        )
    if not is_english(" ".join(passage.text for passage in passages)):
        print(f"{file.name} does not look like English, in which the fact gate reads names and numbers.")
    _announce_costs(rewriter, passages)
    outcomes = rewriter.rewrite(passages)
    write_text(out, manuscript.render([outcome.text for outcome in outcomes]))
    write_rows(fates, FATE_COLUMNS, fate_rows(outcomes))
    write_records(delivered, (Delivered(*map(list, zip(*outcome.texts, strict=True))) for outcome in outcomes))
    print(f"Text: {out}\nEvery candidate's fate: {fates}")
    if aside := manuscript.words_set_aside:
        print(f"{aside:,} words of headings, tables, code and short lines were set aside and put back.")
    print(f"{summary(outcomes)}.")


def _announce_costs(rewriter: Rewriter, passages: list[Passage]) -> None:
    settings, found = rewriter.settings, Forecast("", rewriter.writer, "", 0, 0)
    parts = [piece.passage for passage in passages for piece in pieces_of(passage, settings.by_sentence)]
    announce_cost(settings.facts, rewriter.checker, [part.text for part in parts])
    if rewriter.writer.paid:
        for part in parts:
            for request in requests_for(part, rewriter.instruction.messages, settings, settings.rounds[0]):
                found.add(request, count_words(part.text), 0)
        print(f"{rewriter.writer.name} is paid: expect a first round of {found.describe(found.expected)}", flush=True)


if __name__ == "__main__":
    run_job(rewrite_file)
