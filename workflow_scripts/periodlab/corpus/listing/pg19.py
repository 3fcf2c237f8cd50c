"""PG-19's layout: numbered books in train/, validation/ and test/, and a metadata.csv without a header."""

import re
from pathlib import Path

from periodlab.core.decoding import read
from periodlab.core.errors import Excluded, UserError
from periodlab.corpus.manifest import Text

METADATA = "metadata.csv"
SPLITS = ("train", "validation", "test")


def is_pg19(folder: Path) -> bool:
    return (folder / METADATA).is_file() and any((folder / split).is_dir() for split in SPLITS)


def list_pg19(folder: Path, group: str) -> list[Text]:
    """The books that are both listed and present, so that a part of the collection serves as well as the whole."""
    files = {file.stem: file for split in SPLITS for file in (folder / split).glob("*.txt")}
    metadata = folder / METADATA
    try:
        lines = read(metadata).split("\n")
    except Excluded as error:
        raise UserError(f"{metadata} is {error}") from error
    texts = {}
    for number, line in enumerate(lines, 1):
        # Not as CSV: nothing in the file is quoted, so a title's own quotation marks need not match.
        name, *cells = [cell.strip(' "') for cell in line.split(",")]
        if name not in files:
            continue
        if len(cells) < 3 or not re.fullmatch(r"\d{0,4}", cells[-2]):
            raise UserError(
                f"{metadata}, row {number}: give the id, the title, the year and the address, as PG-19 does"
            )
        heading = ", ".join(cells[:-2])
        title, author = heading.rsplit(" by ", 1) if " by " in heading else (heading, "")
        # Periodicals and anthologies are "by Various", who is no one author.
        author = "" if author.casefold() == "various" else author
        texts[name] = Text(name, files[name], group, author, title, int(cells[-2]) if cells[-2] else None)
    if not texts:
        raise UserError(f"{metadata} lists none of the books in {', '.join(SPLITS)}; restore PG-19's own file")
    return [texts[name] for name in sorted(texts)]
