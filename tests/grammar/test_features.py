from collections import Counter

import numpy as np
import pytest

from periodlab.config.features import Sample
from periodlab.corpus.sample import Block, Passage, sample_file
from periodlab.grammar import extras
from periodlab.grammar import features as tally
from periodlab.grammar.features import count_blocks
from tests.fixtures import plain_features
from tests.fixtures.real_novels import book


@pytest.fixture(scope="module")
def blocks(tmp_path_factory):
    path = tmp_path_factory.mktemp("books") / "novel.txt"
    path.write_text(book("chesterton-thursday") + book("melville-moby_dick")[:300_000])
    return sample_file(path, Sample(words=12_000)).blocks


@pytest.fixture(scope="module")
def stock(blocks):
    nlp = plain_features.load()
    return [list(nlp.pipe(passage.text for passage in block.passages)) for block in blocks]


def named(row, lists):
    return dict(zip(["tokens", *lists.names()], row.tolist(), strict=False))


def count(passages, lists, annotate):
    narration, speech = count_blocks([Block(tuple(passages), 1, 0, 1)], lists, annotate)[0]
    return named(narration, lists), named(speech, lists)


def test_the_lists_have_the_papers_sizes(lists):
    sizes = Counter(name.split(":")[0] for name in lists.names())
    assert sizes == {"word": 131, "pos": 11, "bigram": 121, "dep": 11, "agg": 12}
    assert set(lists.subsets["personal_pronouns"]) <= set(lists.names())


def test_annotations_agree_with_stock_spacy(blocks, stock, annotate):
    ours = annotate([passage.text for block in blocks for passage in block.passages])
    theirs = np.concatenate([doc.to_array(["LOWER", "TAG", "POS", "DEP"]) for docs in stock for doc in docs])
    assert (theirs == np.stack([ours.word, ours.tag, ours.pos, ours.dep], axis=1)).all(axis=1).mean() >= 0.999


@pytest.mark.parametrize("words_at_once", [30_000, 1_000])
def test_counts_agree_with_a_plain_loop(blocks, stock, lists, annotate, monkeypatch, words_at_once):
    monkeypatch.setattr(tally, "_WORDS_AT_ONCE", words_at_once)
    ours = count_blocks(blocks, lists, annotate).sum(axis=1)[:, : 1 + len(lists.names())]
    plain = [plain_features.count(docs) for docs in stock]
    theirs = np.array([[counts[name] for name in ["tokens", *lists.names()]] for counts in plain])
    assert np.abs(ours - theirs).sum() <= 1e-3 * theirs.sum()
    assert (ours.sum(axis=0) > 0).mean() > 0.95


def test_the_extras_agree_with_a_plain_loop(blocks, stock, lists, annotate):
    ours = count_blocks(blocks, lists, annotate).sum(axis=(0, 1))[1 + len(lists.names()) :]
    plain = Counter()
    for doc in (doc for docs in stock for doc in docs):
        sentences = [[]]
        for token in doc:
            pair = (doc[token.i - 1].lower_, token.lower_) if token.i else ()
            word = "".join(pair) if pair in extras.OPEN_COMPOUNDS else token.lower_
            plain.update([f"word:{word}", f"tag:{token.tag_}", f"dep:{token.dep_}"])
            sentences[-1] += [token] * token.is_alpha
            sentences += [[]] * (token.tag_ == ".")
        for words in filter(None, sentences):
            bound = max(bound for bound in extras.SENTENCE_WORDS if bound <= len(words))
            plain.update([f"opening:{words[0].tag_}", f"sentence:{bound}"])
    theirs = np.array([plain[name] for name in extras.NAMES])
    assert np.abs(ours - theirs).sum() <= 1e-3 * theirs.sum() and (ours > 0).mean() > 0.6
    assert not set(extras.NAMES) & set(lists.names())


def test_hits_are_the_counted_tokens_across_batches(blocks, lists, annotate, monkeypatch):
    monkeypatch.setattr(tally, "_WORDS_AT_ONCE", 1000)
    counts, hits = tally.count_with_hits(blocks, lists, annotate)
    assert [len(hits.spans(name)) for name in lists.names()] == counts.sum(axis=(0, 1))[1:287].tolist()
    assert {hits.passages[at].text[start:end].lower() for _, at, start, end, _ in hits.spans("word:of")} == {"of"}


def test_contracted_negatives_keep_their_verbs(lists, annotate):
    counts, _ = count([Passage("I can't go, and I shan't, for she won't come and he does not care.")], lists, annotate)
    assert [counts[f"word:{word}"] for word in ("can", "shall", "will", "not")] == [1, 1, 1, 1]
    assert (counts["agg:negative_contractions"], counts["agg:modals"], counts["agg:first_person"]) == (3, 3, 2)


def test_speech_is_counted_apart_from_narration(lists, annotate):
    passages = [Passage("The door was shut."), Passage('"You may open the gate," she said.', ((0, 24),))]
    narration, speech = count(passages, lists, annotate)
    assert (narration["tokens"], narration["word:the"], narration["word:she"], narration["word:may"]) == (6, 1, 1, 0)
    assert (speech["tokens"], speech["word:the"], speech["word:you"], speech["word:may"]) == (5, 1, 1, 1)


def test_a_pair_never_spans_passages(lists, annotate):
    counts, _ = count([Passage("She saw the dog"), Passage("The cat ran")], lists, annotate)
    assert (counts["bigram:DET_NOUN"], counts["bigram:NOUN_DET"]) == (2, 0)


def test_a_single_token_is_counted(lists, annotate):
    assert count([Passage("Never")], lists, annotate)[0]["word:never"] == 1
