"""The job that joins every source's counts into one table, and lists each text that is left out."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import pandas as pd

from periodlab.config.corpora import Corpus
from periodlab.config.features import Features
from periodlab.core.errors import UserError
from periodlab.core.job import run_job
from periodlab.core.tables import write_table
from periodlab.corpus.listing.attribution import FOUND_IN
from periodlab.corpus.listing.authors import author_keys
from periodlab.corpus.listing.sources import list_texts
from periodlab.corpus.manifest import COLUMNS, LABEL
from periodlab.corpus.text.duplicates import find_duplicates
from periodlab.corpus.text.removal import write_accounts
from periodlab.grammar.counts import REMOVAL, Counts, concatenate, read_counts, write_counts
from periodlab.grammar.method import describe_method, require_same_method

_LISTED = ["id", "corpus", "group", "author", "title", "workflow", "condition", "pair"]
_FROM_CATALOGUE = [column for column in COLUMNS if column not in ("id", "file", "sha256")]


def merge(
    stored: list[Corpus],
    counted: list[Path],
    features: Features,
    preferred: list[str],
    counts: Path,
    excluded: Path,
    removed: Path,
    excerpts: bool = False,
) -> None:
    """Of two copies of a text, the one in a `preferred` group stays, or else the one whose corpus comes first.

    `excerpts` keeps those too. They are large, and only an export or a model of the year needs them.
    """
    parts = [*map(read_stored, stored), *map(read_counts, counted)]
    for source, part in zip([*(corpus.counts for corpus in stored), *counted], parts, strict=True):
        require_same_method(part.method, describe_method(features), source)
    parts = parts if excerpts else [replace(part, excerpts=None) for part in parts]
    everything = concatenate(_with_distinct_ids(parts))
    texts = everything.texts
    texts["author_key"] = [
        key or f"unknown: {id_}" for key, id_ in zip(author_keys(texts["author"].tolist()), texts["id"], strict=True)
    ]
    floor = features.sample.min_words
    texts.loc[(texts["excluded"] == "") & (texts["words"] < floor), "excluded"] = f"too short: under {floor} words"

    corpus_order = pd.factorize(texts["corpus"])[0]
    ranked = texts.assign(later=~texts["group"].isin(preferred), order=corpus_order)
    usable = ranked[texts["excluded"] == ""].sort_values(["later", "order", "id"])
    # Two conditions that give nearly the same text are a finding, so copies are sought within each.
    for _, alike in usable.groupby(["workflow", "condition"]):
        for copy, first in find_duplicates([sketch.tolist() for sketch in alike["sketch"]]).items():
            original = alike.iloc[first]
            texts.loc[alike.index[copy], "excluded"] = f"duplicate of {original['id']} in {original['corpus']}"

    left_out = _left_out(texts)
    write_table(excluded, left_out)
    kept = everything.take(usable.index[texts.loc[usable.index, "excluded"] == ""].to_numpy())
    write_counts(counts, kept)
    write_accounts(removed, kept.texts[["id", *REMOVAL]].dropna().to_dict("records"))
    _say_where_authors_were_found(kept.texts)
    if number := int((texts["excluded"] != "").sum()):
        print(f"Left out {number} of {len(texts)} texts; {excluded} gives the reasons")


def _say_where_authors_were_found(texts: pd.DataFrame) -> None:
    """That was decided for the user, and may be wrong."""
    for (corpus, source), found in texts.groupby(["corpus", LABEL + FOUND_IN]) if LABEL + FOUND_IN in texts else ():
        authors = found.drop_duplicates("author_key")["author"].tolist()
        print(f"{corpus}: authors taken from {source}, {len(authors)} in all, such as {'; '.join(authors[:3])}")


def read_stored(corpus: Corpus) -> Counts:
    """Counts kept without their texts. Their catalogue says which are used and how they are grouped."""
    counts = read_counts(corpus.source / "counts.parquet")
    catalogue = pd.DataFrame(map(vars, list_texts(corpus)), columns=list(COLUMNS))
    rows = pd.Index(counts.texts["id"]).get_indexer(pd.Index(catalogue["id"]))
    if unknown := catalogue["id"][rows < 0].tolist():
        raise UserError(f"{corpus.counts} has no counts for {unknown[0]}; remove it from catalogue.csv")
    chosen = counts.take(rows)
    facts = catalogue[_FROM_CATALOGUE].astype(chosen.texts.dtypes[_FROM_CATALOGUE].to_dict())
    return replace(
        chosen, texts=chosen.texts.assign(**{name: facts[name] for name in _FROM_CATALOGUE}, corpus=corpus.name)
    )


def _with_distinct_ids(parts: list[Counts]) -> list[Counts]:
    """Put the corpus's name before an id that two corpora share."""
    uses = Counter(id_ for part in parts for id_ in part.texts["id"])
    renamed = []
    for part in parts:
        names = {
            id_: f"{corpus}/{id_}"
            for id_, corpus in zip(part.texts["id"], part.texts["corpus"], strict=True)
            if uses[id_] > 1
        }
        texts, blocks = (
            table.assign(id=table["id"].map(names).fillna(table["id"]).astype("str"))
            for table in (part.texts, part.blocks)
        )
        renamed.append(replace(part, texts=texts, blocks=blocks))
    return renamed


def _left_out(texts: pd.DataFrame) -> pd.DataFrame:
    gone = texts[texts["excluded"] != ""]
    lost_partner = gone[gone["pair"] != ""].groupby(["workflow", "pair"])["id"].agg(", ".join).rename("partner")
    unpaired = texts[texts["excluded"] == ""].join(lost_partner, on=["workflow", "pair"], how="inner")
    return pd.concat(
        [
            gone[_LISTED].assign(left_out_of="every analysis", reason=gone["excluded"]),
            unpaired[_LISTED].assign(
                left_out_of="paired comparisons", reason=[f"its pair lost {partner}" for partner in unpaired["partner"]]
            ),
        ]
    ).sort_values(["corpus", "id"])


if __name__ == "__main__":
    run_job(merge)
