import json
import random

import numpy as np
import pytest
import torch
from huggingface_hub import snapshot_download
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Normalize, Pooling, Transformer
from tokenizers.processors import TemplateProcessing
from transformers import AutoTokenizer, Qwen3Config, Qwen3Model

from periodlab.config.simulation import Embedding
from periodlab.core.array_cache import load_arrays
from periodlab.core.errors import UserError
from periodlab.core.progress import Progress
from periodlab.studies.simulation.embed.embed_texts import EmbeddingStore
from periodlab.studies.simulation.embed.embedder import Tokens

SMALL = {"model": "sentence-transformers/all-MiniLM-L6-v2", "prefix": "{instruction} ", "precision": "fp32"}
WORDS = ["the", "harbour", "was", "quiet", "unaccountably", "she", "walked", "home", "lamplighters", "rain"]


def prose(words, seed=0):
    return " ".join(random.Random(seed).choices(WORDS, k=words))


def embed(store, texts, lengths=()):
    return [load_arrays(path) for path in store.embed(texts, lengths, Progress("", len(texts), ""))]


def by_encode(store, model, text, spans):
    ids = store.embedder.tokenise(text).ids
    chunks = [model.tokenizer.decode(ids[start:end].tolist()) for start, end in spans]
    total = np.array([end - start for start, end in spans]) @ model.encode(chunks, prompt=store.prefix)
    return total / np.linalg.norm(total)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return EmbeddingStore(Embedding(**SMALL), tmp_path_factory.mktemp("store"), "cpu")


def test_a_document_is_the_weighted_mean_of_what_encode_gives(store):
    text = prose(420)
    (entry,) = embed(store, [text], [100])
    model, tokens = SentenceTransformer(SMALL["model"], device="cpu"), store.embedder.tokenise(text)
    spans = tokens.spans(0, int(entry["tokens"]), store.embedder.chunk_tokens)
    assert len(spans) > 2
    assert entry["tokens"] == len(model.tokenizer.tokenize(text))
    assert store.embedder.chunk_tokens + len(model.tokenizer(store.prefix)["input_ids"]) == model.max_seq_length
    for name, part in (("whole", spans), ("first_100", [(0, tokens.cut(0, 100))]), ("after_100", spans[1:])):
        assert entry[name] == pytest.approx(by_encode(store, model, text, part), abs=1e-5)


def test_two_texts_that_differ_only_at_the_end_embed_differently(store):
    one, other = embed(store, [prose(600) + " she lived", prose(600) + " she died"], [100])
    assert np.abs(one["whole"] - other["whole"]).max() > 1e-4
    assert one["first_100"] == pytest.approx(other["first_100"], abs=1e-6)


def test_each_text_is_embedded_once(store, monkeypatch):
    sizes, real = [], store.embedder.embed
    monkeypatch.setattr(store.embedder, "embed", lambda chunks: sizes.append(len(chunks)) or real(chunks))
    text = prose(300, seed=1)
    first, copy = embed(store, [text, text])
    assert sizes == [len(first["chunks"])]
    embed(store, [text], [50, 10_000])
    assert sizes[1:] == [1]

    later = EmbeddingStore(store.settings, store.folder.parents[1], "cpu")
    assert np.array_equal(embed(later, [text], [50, 10_000])[0]["whole"], copy["whole"])
    assert "embedder" not in vars(later)
    assert EmbeddingStore(Embedding(**SMALL | {"prefix": ""}), store.folder.parents[1], "cpu").folder != store.folder


def test_a_chunk_beyond_the_window_is_refused(tmp_path):
    with pytest.raises(UserError, match="reads 256 tokens"):
        embed(EmbeddingStore(Embedding(**SMALL, chunk_tokens=256), tmp_path, "cpu"), ["rain"])


def test_a_decoder_that_pools_its_end_token_as_qwen_does(tmp_path):
    files = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["tokenizer*.json"])
    tokenizer = AutoTokenizer.from_pretrained(files, padding_side="left", chat_template=None)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "max_position_embeddings": 128}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 8, "initializer_range": 0.5}
    Qwen3Model(Qwen3Config(vocab_size=len(tokenizer), **sizes, **heads)).save_pretrained(tmp_path / "base")
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing("$A <|endoftext|>", None, [("<|endoftext|>", 0)])
    tokenizer.save_pretrained(tmp_path / "base")
    model = SentenceTransformer(modules=[Transformer(str(tmp_path / "base")), Pooling(16, "lasttoken"), Normalize()])
    model.save(str(tmp_path / "model"), create_model_card=False)
    settings = Embedding(model=str(tmp_path / "model"), precision="fp32")
    store, text = EmbeddingStore(settings, tmp_path, "cpu"), prose(200)
    (entry,) = embed(store, [text])
    assert store.prefix.startswith("Instruct: ")
    assert store.embedder._after == [0]
    assert len(entry["spans"]) > 2
    assert entry["whole"] == pytest.approx(by_encode(store, model, text, entry["spans"]), abs=1e-4)

    (pooling := tmp_path / "model/1_Pooling/config.json").write_text(json.dumps(json.loads(pooling.read_text())))
    assert EmbeddingStore(settings, tmp_path, "cpu").folder != store.folder


@given(st.lists(st.integers(1, 30), min_size=1), st.integers(1, 20))
def test_chunks_cover_every_token_once(word_lengths, most):
    starts = np.cumsum([0, *word_lengths])
    spans = Tokens(np.zeros(starts[-1], np.int32), starts).spans(0, starts[-1], most)
    assert [token for span in spans for token in range(*span)] == list(range(starts[-1]))
    assert max(end - start for start, end in spans) <= most
    assert max(word_lengths) > most or all(end in starts for _, end in spans)


def test_a_gpu_without_bf16_embeds_in_fp16(store, tmp_path, t4):
    half = EmbeddingStore(Embedding(**SMALL | {"precision": "bf16"}), tmp_path, "cpu")
    assert embed(half, [prose(30)])[0]["whole"] @ embed(store, [prose(30)])[0]["whole"] > 0.9999
    assert half.embedder.model.dtype == torch.float16
