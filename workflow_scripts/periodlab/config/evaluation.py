"""How adapters are evaluated."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from periodlab.config.base import ExistingPath, Name, Settings, require_distinct
from periodlab.config.corpora import Corpus

HEAD_WIDTH = 64
_SHIPPED = Path("resources/prompts/adapter")


class SmallJudge(Settings):
    """That small judge, which is trained from scratch on the judge's set."""

    vocabulary: int = Field(8192, ge=300, le=100_000)
    """The most tokens that its tokenizer learns."""
    layers: int = Field(6, ge=1, le=48)
    """Transformer layers."""
    width: int = Field(384, ge=HEAD_WIDTH, le=2048, multiple_of=HEAD_WIDTH)
    """The hidden size."""
    context_tokens: int = Field(512, ge=32, le=4096)
    """The length of its training rows, and so of its window."""
    batch_tokens: int = Field(16_384, ge=32)
    """Tokens in one step of the optimiser."""
    epochs: int = Field(4, ge=1, le=100)
    """Passes over the judge's set."""
    learning_rate: float = Field(1.5e-3, gt=0, lt=1)
    """The peak learning rate."""
    checkpoint_minutes: float = Field(5, ge=0)
    """The most training that a killed run loses."""
    seed: int = 0
    """Sets the first weights and the order of the passages."""


class JudgeSettings(Settings):
    """The model that rates how much a text sounds like the period. It should have read nothing later."""

    model: Name | None = None
    """The name of one of `models`, with `backend: transformers`; by default, a small judge is trained."""
    training: SmallJudge = SmallJudge()
    """That small judge."""


class Inputs(Settings):
    """The modern paragraphs that every system rewrites."""

    corpora: list[Corpus] = Field(
        default_factory=lambda: [Corpus(name="brown", package=Path("resources/starter/genres.toml"))], min_length=1
    )
    """Modern prose; by default, fiction of 1961 from the Brown corpus. WikiText's tokenised form is undone."""
    count: int = Field(600, ge=2, le=100_000)
    """The most paragraphs."""
    min_words: int = Field(40, ge=5)
    """The fewest words in a paragraph, and in a real period passage beside it."""
    max_words: int = Field(160, ge=10, le=2000)
    """The most words in either."""
    period_compatible: bool = True
    """Take only plain prose with no later year, no term of the lexicon and few words that the period's books lack."""
    last_year: int | None = None
    """A paragraph that names a later year is not period-compatible; by default, the year of the latest book."""
    max_unknown: float = Field(0.1, ge=0, le=1)
    """Nor is one if the period's books lack over this share of its lower-case words."""
    seed: int = 0
    """Change it to draw other paragraphs."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        require_distinct("adapter.evaluation.inputs.corpora", [corpus.name for corpus in self.corpora])
        if counted := [corpus.name for corpus in self.corpora if corpus.counts]:
            raise ValueError(f"corpus {counted[0]} has counts but no text; give a folder or a manifest")
        if self.min_words > self.max_words:
            raise ValueError("min_words is more than max_words; lower it")
        return self


class Join(Settings):
    """The period study's control novels, rewritten by the main adapter as one more condition."""

    novels: int | None = Field(None, ge=0)
    """The most control novels of each workflow that are rewritten; by default, all. 0 turns the comparison off."""
    workflows: list[Name] | None = None
    """The workflows that take part; by default, all that have the control condition."""
    condition: Name = "adapter"
    """What results call the new condition."""


class Evaluation(Settings):
    """How adapters are tested."""

    judge: JudgeSettings = JudgeSettings()
    """The judge of perplexity, for rewriting and for the table."""
    inputs: Inputs = Field(default_factory=Inputs)
    """The modern paragraphs."""
    anachronisms: ExistingPath | None = None
    """A list of later words and phrases, one a line, with `#` comments; by default, the shipped one."""
    naive: ExistingPath = _SHIPPED / "naive.txt"
    """The template of the naive prompt, which the base model is given with no adapter. It may use `{{ style }}`."""
    headed: int = Field(100, ge=0)
    """How many of the paragraphs are also rewritten with a heading attached."""
    heading: ExistingPath = _SHIPPED / "heading.txt"
    """The title and byline that are attached to them."""
    join: Join = Join()
    """The comparison of the adapter with the period study's prompts."""
    resamples: int = Field(2000, ge=100, le=100_000)
    """Bootstrap resamples behind each interval of the table."""
    seed: int = 0
    """Sets those resamples."""
