"""Which books the adapter study uses, and the set of each, decided from the listings alone."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from periodlab.config.adapter import AuthorSet, Books
from periodlab.config.calibration import Side
from periodlab.config.corpora import Corpus
from periodlab.core.errors import UserError
from periodlab.core.files import stable_number
from periodlab.corpus.listing.authors import author_keys
from periodlab.corpus.listing.pg19 import is_pg19, list_pg19
from periodlab.corpus.listing.sources import list_texts
from periodlab.corpus.manifest import Text


@dataclass(frozen=True)
class Book:
    """A row of partition.csv."""

    # The text's id, after its corpus's name if two corpora share it.
    id: str
    corpus: str
    group: str
    author: str
    # For a book without an author, "book:" and its id.
    author_key: str
    set: AuthorSet
    title: str
    year: int | None
    file: Path
    sha256: str = ""


def choose_books(corpora: Sequence[Corpus], settings: Books) -> list[tuple[str, Text]]:
    """Each book, with the name of its corpus."""
    listed = [(corpus.name, text) for corpus in corpora for text in _listing(corpus) if _within(text, settings.years)]
    if not listed and settings.years:
        raise UserError("adapter.books: no book has a year within `years`; give the books years, or widen the range")
    listed.sort(key=lambda book: stable_number(settings.seed, "book", book[1].id))
    return sorted(listed[: settings.max_books], key=lambda book: (book[0], book[1].id))


def _listing(corpus: Corpus) -> list[Text]:
    if corpus.folder and is_pg19(corpus.source):
        return list_pg19(corpus.source, corpus.default_group)
    return list_texts(corpus)


def scale_authors(corpora: Sequence[Corpus], side: Side) -> list[str]:
    """The authors on one side of a calibration."""
    texts = (text for corpus in corpora for text in list_texts(corpus))
    return [text.author for text in texts if not text.excluded and side.holds(text.group, text.year, text.generated)]


def _within(text: Text, years: tuple[int, int] | None) -> bool:
    return not text.excluded and (not years or (text.year is not None and years[0] <= text.year <= years[1]))


def divide(chosen: Sequence[tuple[str, Text]], settings: Books, calibrating: Sequence[str]) -> list[Book]:
    """Give all of an author's books to one set. `calibrating` are the authors on the period side of the calibration."""
    uses = Counter(text.id for _, text in chosen)
    ids = [text.id if uses[text.id] == 1 else f"{corpus}/{text.id}" for corpus, text in chosen]
    keys = author_keys([*(text.author for _, text in chosen), *calibrating])
    on_scale = set(keys[len(chosen) :]) - {""}
    keys = [key or f"book:{name}" for key, name in zip(keys, ids, strict=False)]
    groups = defaultdict(set)
    for key, (_, text) in zip(keys, chosen, strict=True):
        groups[text.group].add(key)
    sets = _assign(list(groups.values()), on_scale, settings)
    return [
        Book(name, corpus, text.group, text.author, key, sets[key], text.title, text.year, text.file)
        for name, key, (corpus, text) in zip(ids, keys, chosen, strict=True)
    ]


def _assign(groups: list[set[str]], on_scale: set[str], settings: Books) -> dict[str, AuthorSet]:
    """An author's set follows from a hash of the name, so new books move nobody, unless a rule below needs it."""
    lots = {key: stable_number(settings.seed, "author", key) / 2**63 for group in groups for key in group}
    if len(lots) < 3:
        raise UserError(f"adapter.corpora: three sets need three authors or more, and there are {len(lots)}; add books")
    held = settings.evaluation_share + settings.judge_share
    sets: dict[str, AuthorSet] = {
        key: "evaluation" if lot < settings.evaluation_share else "judge" if lot < held else "adapter"
        for key, lot in lots.items()
    }
    # Verse is often a small group of its own. Each group, and the whole, feeds as many sets as it can.
    for group in [*sorted(groups, key=lambda group: (len(group), min(group))), set(lots)]:
        _fill(sorted(group, key=lots.__getitem__), sets)
    used = sorted((key for key in on_scale if sets.get(key) == "adapter"), key=lots.__getitem__)
    allowed = len(on_scale) - math.ceil(settings.calibration_share * len(on_scale))
    for key in used[: max(0, len(used) - allowed)]:
        sets[key] = "judge"
    if "adapter" not in sets.values():
        raise UserError("adapter.books: the scale needs every author; add others' books, or lower calibration_share")
    return sets


def _fill(authors: list[str], sets: dict[str, AuthorSet]) -> None:
    """Move authors from the fullest set to empty ones, the adapter's first."""
    order: list[AuthorSet] = ["adapter", "evaluation", "judge"]
    wanted = order[: len(authors)]
    for name in wanted:
        sizes = Counter(sets[key] for key in authors)
        if not sizes[name]:
            donor = max(sizes, key=lambda other: (other not in wanted, sizes[other]))
            sets[next(key for key in authors if sets[key] == donor)] = name
