"""Counts kept without their texts: a folder with counts.parquet, catalogue.csv and method.json."""

from dataclasses import replace

import numpy as np
import pandas as pd

from periodlab.config.corpora import Corpus
from periodlab.core.errors import UserError
from periodlab.corpus.listing.sources import list_texts
from periodlab.corpus.manifest import COLUMNS
from periodlab.grammar.counts import Counts, read_counts
from periodlab.layout import locate

_FROM_CATALOGUE = [column for column in COLUMNS if column not in ("id", "file", "sha256")]


def read_stored(corpus: Corpus) -> Counts:
    """The catalogue decides which texts are used and what is known of them, so that users can regroup them."""
    assert corpus.counts
    counts = read_counts(locate(corpus.counts) / "counts.parquet")
    catalogue = pd.DataFrame(map(vars, list_texts(corpus)), columns=list(COLUMNS))
    rows = pd.Index(counts.texts["id"]).get_indexer(pd.Index(catalogue["id"]))
    if len(unknown := np.flatnonzero(rows < 0)):
        raise UserError(
            f"{corpus.counts} has no counts for {catalogue['id'][unknown[0]]}; remove it from catalogue.csv"
        )
    chosen = counts.take(rows)
    facts = catalogue[_FROM_CATALOGUE].astype(chosen.texts.dtypes[_FROM_CATALOGUE].to_dict())
    return replace(
        chosen, texts=chosen.texts.assign(**{name: facts[name] for name in _FROM_CATALOGUE}, corpus=corpus.name)
    )
