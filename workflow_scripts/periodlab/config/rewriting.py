"""How text is rewritten with an adapter."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from periodlab.config.base import ExistingPath, Name, Settings, require_distinct
from periodlab.config.models import Sampling, TransformersModel


class Entailment(Settings):
    """The check that each text's sentences follow from the other text."""

    model: str = Field("MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli", min_length=1)
    """A classifier with an `entailment` label: a Hugging Face id or a local folder."""
    revision: str | None = None
    """Its version, as under `models`."""
    precision: Literal["bf16", "fp16", "fp32"] = "bf16"
    """As under `models`."""
    supported: float = Field(0.99, ge=0, le=1)
    """The least probability that the source entails each sentence of the rewrite. It stops added and altered facts."""
    covered: float = Field(0.99, ge=0, le=1)
    """The least probability that the rewrite entails each sentence of the source. It stops dropped facts."""

    @property
    def weights(self) -> TransformersModel:
        """In the form by which every model is pinned and fetched."""
        return TransformersModel(name="entailment", backend="transformers", model=self.model, revision=self.revision)


class Facts(Settings):
    """The fact gate: names and numbers, entailment both ways, and any checker's verdict. All must pass."""

    not_names: ExistingPath = Path("resources/gate/not_names.txt")
    """Words that take a capital without naming anyone, such as `Sir` and `Providence`."""
    entailment: Entailment = Entailment()
    """The classifier and its thresholds."""
    checker: Name | None = None
    """The one of `models` that gives a verdict; by default, none is asked."""
    prompt: ExistingPath = Path("resources/prompts/adapter/check.txt")
    """The checker's template. It shows `{{ source }}` and `{{ rewrite }}`, and asks for `Yes` (faithful) or `No`."""
    thinking_tokens: int = Field(4000, ge=0)
    """Extra room in each verdict if the checker reasons."""
    audit: ExistingPath = Path("resources/gate/real_held_out.csv")
    """A table of `source, rewrite, fault` on which the study measures its own gate."""


class Rewriting(Settings):
    """How text is rewritten. A candidate is one attempt at a sentence or passage."""

    by_sentence: bool = True
    """Rewrite, check and choose each sentence of prose by itself, so that a fault costs only its sentence."""
    keep_words: list[Annotated[float, Field(ge=0, le=20)]] = [2, 1]
    """How strongly each of the first attempts favours the source's own words. Each number is added to their logits."""
    candidates: int = Field(2, ge=1, le=256)
    """The most attempts: first those of `keep_words`, and then random samples."""
    sampling: Sampling = Sampling(temperature=0.6, top_p=0.9, top_k=40)
    """For those samples."""
    min_tokens: int = Field(220, ge=1)
    """A candidate may always take this many tokens."""
    tokens_per_word: float = Field(2.2, gt=0, le=20)
    """It may take this many for each word of its source, if that is more."""
    length: tuple[float, float] = (0.6, 1.6)
    """The least and the most words in a candidate, for each word of its source."""
    min_words: int = Field(4, ge=1)
    """A paragraph with fewer words stays as it is."""
    max_words: int = Field(200, ge=10, le=2000)
    """A paragraph with more words is rewritten in runs of whole sentences."""
    facts: Facts = Facts()
    """The fact gate."""
    prompt: ExistingPath = Path("resources/prompts/adapter/prompted.txt")
    """The instruction for `rewrite --model`, which uses no adapter. It may use `{{ style }}`."""
    preferences: int = Field(2000, ge=1)
    """How many of the training sources are rewritten to find preferences for DPO."""
    corpora: list[Name] = []
    """The study's corpora that are rewritten whole."""
    max_texts: int | None = Field(None, ge=1)
    """Rewrite at most this many texts of each corpus, drawn by their ids; by default, all."""
    shards: int = Field(1, ge=1, le=1000)
    """The number of jobs among which each corpus, or each workflow's control novels, are divided."""
    seed: int = 0
    """Change it to draw new candidates."""

    @property
    def rounds(self) -> list[int]:
        """How many candidates a passage has after each round."""
        return [*range(1, min(len(self.keep_words) + 1, self.candidates)), self.candidates]

    @model_validator(mode="after")
    def _possible(self) -> Self:
        require_distinct("rewriting.corpora", self.corpora)
        if not 0 < self.length[0] <= 1 <= self.length[1] <= 10:
            raise ValueError("`length` takes a ratio up to 1 and one from 1 to 10, such as [0.6, 1.6]")
        if self.min_words > self.max_words:
            raise ValueError("min_words is above max_words; lower it")
        if self.candidates > max(1, len(self.keep_words)) and (
            self.sampling.temperature == 0 or self.sampling.top_k == 1
        ):
            raise ValueError("greedy decoding makes every candidate the same; raise it, or set `candidates: 1`")
        return self
