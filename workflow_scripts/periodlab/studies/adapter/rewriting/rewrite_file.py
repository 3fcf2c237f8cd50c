"""The job behind `periodlab rewrite FILE`."""

from pathlib import Path

from periodlab.core.errors import Excluded, UserError
from periodlab.core.files import write_text
from periodlab.core.job import run_job
from periodlab.core.tables import write_rows
from periodlab.corpus.formats import FORMATS
from periodlab.corpus.text.english import is_english
from periodlab.studies.adapter.facts.checker import announce_cost
from periodlab.studies.adapter.rewriting.manuscript import read_manuscript
from periodlab.studies.adapter.rewriting.rewriter import Rewriter
from periodlab.studies.adapter.rewriting.selector import FATE_COLUMNS, fate_rows, summary

MOST_LISTED = 10


def rewrite_file(file: Path, rewriter: Rewriter, out: Path, fates: Path) -> None:
    """Write the rewritten document and every candidate's fate, and say what was left as it was."""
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
    announce_cost(rewriter.settings.facts, rewriter.checker, [passage.text for passage in passages])
    choices = rewriter.rewrite(passages)
    write_text(out, manuscript.render([choice.text for choice in choices]))
    write_rows(fates, FATE_COLUMNS, fate_rows(choices))
    print(f"{summary(choices)}.")
    left = [(number, choice) for number, choice in enumerate(choices, 1) if not choice.chosen]
    for number, choice in left[:MOST_LISTED]:
        opening = "".join(filter(str.isprintable, " ".join(choice.passage.text.split()[:8])))
        print(f"  unchanged, passage {number}: {opening[:80]} ...")
    if aside := manuscript.words_set_aside:
        print(f"{aside:,} words of headings, tables, code and short lines were set aside and put back.")
    print(f"Text: {out}\nEvery candidate's fate: {fates}")


if __name__ == "__main__":
    run_job(rewrite_file)
