"""Tags and parses passages with spaCy's model, doing only the work that the features need."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import spacy
from thinc.api import NumpyOps, set_current_ops

from periodlab.core.errors import UserError
from periodlab.grammar.method import SPACY_MODEL, SPACY_MODEL_VERSION
from periodlab.grammar.parsing.tok2vec import Tok2Vec
from periodlab.grammar.parsing.tokens import PartsOfSpeech, Tokens, hashes

# The parser steps through a batch together. Few enough tokens for the processor's cache are fastest.
_PARSE_TOKENS = 3000
_ATTRIBUTES: list[int | str] = ["IDX", "LENGTH", "IS_ALPHA", "IS_SPACE", "LOWER", "DEP"]


class Annotator:
    def __init__(self) -> None:
        # NumPy's BLAS is several times faster than the BLIS that comes with spaCy.
        set_current_ops(NumpyOps(use_blis=False))
        nlp = spacy.load(SPACY_MODEL, exclude=["ner", "lemmatizer", "senter"])
        if nlp.meta["version"] != SPACY_MODEL_VERSION:
            raise UserError(f"{SPACY_MODEL} is version {nlp.meta['version']}; install {SPACY_MODEL_VERSION}")
        pipes: dict[str, Any] = dict(nlp.pipeline)
        self._tokenizer = cast(Any, nlp.tokenizer)
        self._tokenizer.max_cache_size = 200_000
        self._tok2vec = Tok2Vec(pipes["tok2vec"].model)
        self._tag_scores = pipes["tagger"].model.get_ref("output_layer")
        self._tags = hashes(pipes["tagger"].labels)
        self._parser = pipes["parser"]
        self._parts_of_speech = PartsOfSpeech(pipes["attribute_ruler"].patterns)

    def __call__(self, passages: Sequence[str]) -> Tokens:
        docs = [self._tokenizer(passage) for passage in passages]
        lengths = np.array([len(doc) for doc in docs])
        ends = np.cumsum(lengths)
        vectors = self._tok2vec(np.concatenate([doc.to_array(self._tok2vec.attributes) for doc in docs]), lengths)
        for doc, tensor in zip(docs, np.split(vectors, ends[:-1]), strict=True):
            doc.tensor = tensor

        by_length = np.argsort(lengths, kind="stable")
        batch_starts = np.flatnonzero(np.diff(np.cumsum(lengths[by_length]) // _PARSE_TOKENS)) + 1
        for indices in np.split(by_length, batch_starts):
            batch = [docs[index] for index in indices]
            self._parser.set_annotations(batch, self._parser.predict(batch))

        table = np.concatenate([doc.to_array(_ATTRIBUTES) for doc in docs])
        start, length, alphabetic, space, word, dep = table.T.copy()
        tag = self._tags[self._tag_scores.predict(vectors).argmax(axis=1)]
        passage = np.repeat(np.arange(len(docs)), lengths)
        pos = self._parts_of_speech({"TAG": tag, "DEP": dep, "LOWER": word, "IS_SPACE": space}, passage)
        span = start.astype(np.int64), (start + length).astype(np.int64)
        return Tokens(passage, *span, alphabetic.astype(np.bool_), word, tag, dep, pos)
