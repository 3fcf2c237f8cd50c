"""The adapter study."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from periodlab.config.base import ExistingPath, Name, Settings, require_distinct
from periodlab.config.corpora import Corpus
from periodlab.config.evaluation import Evaluation
from periodlab.config.models import Sampling
from periodlab.config.rewriting import Rewriting

_SHIPPED = Path("resources/prompts/adapter")
REGISTERS = ("formal", "casual", "slang", "terse", "tumblr", "fandom", "fanfic", "rapper", "beat")

Kind = Literal["prose", "verse"]
AuthorSet = Literal["adapter", "judge", "evaluation"]


class Books(Settings):
    """Which books are used, and how their authors are divided."""

    years: tuple[int, int] | None = None
    """Keep books from the first year to the last. A book without a year is then left out."""
    max_books: int | None = Field(None, ge=3)
    """Use at most this many books, drawn by their ids; by default, all."""
    judge_share: float = Field(0.2, gt=0, lt=1)
    """The share of authors kept for training a judge."""
    evaluation_share: float = Field(0.1, gt=0, lt=1)
    """The share of authors that neither the adapter nor the judge sees."""
    calibration_share: float = Field(0.5, gt=0, le=1)
    """At least this share of the authors on the scale's period side stay outside the adapter's set."""
    seed: int = 0
    """Change it to draw other books and another partition."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.years and self.years[0] > self.years[1]:
            raise ValueError("`years` runs backwards; give the first year and then the last")
        if self.judge_share + self.evaluation_share >= 1:
            raise ValueError("judge_share and evaluation_share leave no authors for the adapter; lower them")
        return self


class Targets(Settings):
    """The real passages that are taken from the books."""

    prose: int = Field(52_000, ge=0)
    """The most prose paragraphs in the adapter's set."""
    verse: int = Field(7_000, ge=0)
    """The most verse blocks in the adapter's set."""
    judge: int = Field(100_000, ge=1)
    """The most passages in the judge's set, with prose and verse in the adapter's proportion."""
    evaluation: int = Field(2_000, ge=1)
    """The most passages in the evaluation set, in the same proportion."""
    min_words: int = Field(30, ge=5)
    """The fewest words in a prose paragraph."""
    min_verse_words: int = Field(8, ge=2)
    """The fewest words in a verse block, which has two lines or more."""
    max_words: int = Field(220, ge=20, le=2000)
    """The most words in a passage. A longer paragraph is left out; longer verse is divided after a sentence."""
    seed: int = 0
    """Change it to draw other passages."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not self.prose + self.verse:
            raise ValueError("`prose` and `verse` are both 0; raise one")
        if max(self.min_words, self.min_verse_words) > self.max_words:
            raise ValueError("no passage can be that long and that short; lower the minimum or raise max_words")
        return self


class Register(Settings):
    """Modern manners of writing, by default the nine shipped ones. A shipped one needs only its name."""

    name: Name
    """Names the register in results."""
    prompt: ExistingPath | None = None
    """A template that asks for a passage from a plan."""

    @model_validator(mode="before")
    @classmethod
    def _by_name(cls, block: object) -> object:
        return {"name": block} if isinstance(block, str) else block

    @model_validator(mode="after")
    def _has_prompt(self) -> Self:
        if not self.prompt and self.name not in REGISTERS:
            raise ValueError(
                f"no register named {self.name} is shipped; give a `prompt`, or use {', '.join(REGISTERS)}"
            )
        return self

    @property
    def template(self) -> Path:
        return self.prompt or _SHIPPED / "registers" / f"{self.name}.txt"


class Modernising(Settings):
    """How a model writes a modern version (the source) of each real passage (the target)."""

    enabled: bool = True
    """Switch it off to train on `adapter.pairs` alone."""
    model: Name | None = None
    """The one of `models` that writes them; by default, the adapter's base."""
    plan: ExistingPath = _SHIPPED / "plan.txt"
    """The template that asks for a passage's content plan."""
    registers: list[Register] = Field([Register(name=name) for name in REGISTERS], min_length=1)
    """The modern manners to write in."""
    registers_per_target: int = Field(1, ge=1)
    """In how many of the registers each training target is written."""
    held_out: int = Field(100, ge=1)
    """How many targets of the evaluation set are modernised, to test the adapter on."""
    held_out_registers: int | None = Field(None, ge=1)
    """In how many registers each of those is written; by default, all."""
    sampling: Sampling = Sampling(temperature=0.8, top_p=0.95)
    """For both the plan and the passage."""
    thinking_tokens: int = Field(8000, ge=0)
    """Extra room in each reply if the model reasons."""
    retries: int = Field(1, ge=0, le=20)
    """How often an unusable plan or passage is asked for again."""
    max_copied: float = Field(0.5, gt=0, le=1)
    """A source is a copy if more than this share of the target's words recur in it in runs of four."""
    min_overlap: float = Field(0.2, ge=0, le=1)
    """A source is unrelated if it has less than this share of the target's content words."""
    length: tuple[float, float] = (0.4, 1.8)
    """The least and the most words in a source, for each word of its target."""
    entailed: float = Field(0.2, ge=0, le=1)
    """Both of the fact gate's thresholds, when it checks these pairs."""
    min_faithful: float = Field(0.25, ge=0, le=1)
    """The run stops before training if less than this share of the training pairs, tables included, is kept."""
    seed: int = 0
    """Change it to draw new modernisations."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        require_distinct("registers", [register.name for register in self.registers])
        for name in ("registers_per_target", "held_out_registers"):
            if (getattr(self, name) or 0) > len(self.registers):
                raise ValueError(f"{name} is more than the {len(self.registers)} registers; lower it")
        if not 0 < self.length[0] <= 1 <= self.length[1] <= 10:
            raise ValueError("`length` takes a ratio up to 1 and one from 1 to 10, such as [0.4, 1.8]")
        return self


class PairTable(Settings):
    """Pairs that were made elsewhere. They are taken as faithful."""

    table: ExistingPath
    """A CSV, TSV or xlsx file with a modern `source`, and its period `target` or a `book` and a `locator`."""
    count: int | None = Field(None, ge=1)
    """Train on the first so many of its pairs that belong to the adapter's set; by default, all."""
    held_out: int = Field(100, ge=0)
    """Hold out at most this many of its pairs by the evaluation set's authors."""


class Instructions(Settings):
    """What an adapter is told, in training and in use. The passage follows, after a blank line."""

    prose: ExistingPath = _SHIPPED / "prose.txt"
    """A template for prose, which may use `{{ style }}`."""
    verse: ExistingPath = _SHIPPED / "verse.txt"
    """A template for verse."""


class Published(Settings):
    """An adapter that was trained elsewhere, which is used as `main`."""

    adapter: str = Field(min_length=1)
    """A Hugging Face id or a local folder, for the model that `base` names."""
    instructions: Instructions
    """The instructions that it was trained with."""


class Dpo(Settings):
    """Direct preference optimisation: training `main` further on its own better rewrites. `dpo: {}` switches it on."""

    beta: float = Field(0.1, gt=0, allow_inf_nan=False)
    """Higher keeps the adapter closer to the main one."""
    learning_rate: float = Field(1e-5, gt=0, lt=1)
    """The peak learning rate."""


class Training(Settings):
    """How adapters are trained: by QLoRA, or by plain LoRA in another precision."""

    precision: Literal["nf4", "bf16", "fp16", "fp32"] = "nf4"
    """The base's number format in training. Rewriting uses the one that `models` gives it."""
    rank: int = Field(32, ge=1, le=512)
    """The size of the adapter, as the rank of each update."""
    alpha: int = Field(32, ge=1)
    """Updates are scaled by alpha / rank."""
    modules: list[str] = Field(
        ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"], min_length=1
    )
    """The linear layers that are adapted."""
    epochs: int = Field(1, ge=1, le=100)
    """Passes over the pairs."""
    learning_rate: float = Field(2e-4, gt=0, lt=1)
    """The peak learning rate, reached after 3% of the steps; it then falls in a line to 0."""
    batch_size: int = Field(16, ge=1)
    """Pairs in one step of the optimiser."""
    max_tokens: int = Field(1024, ge=32)
    """The most tokens in a pair with its instruction. A longer pair is left out and counted, never cut."""
    pass_tokens: int = Field(2048, ge=32)
    """The most tokens in one forward pass. It sets speed and memory, and leaves the gradient as it is."""
    recompute: bool | None = None
    """Recompute activations in the backward pass, to save memory; by default, for a billion parameters or more."""
    checkpoint_minutes: float = Field(5, ge=0)
    """The most training that a killed run loses."""
    share: bool = False
    """Keep a copy in your cache folder, so that the same study elsewhere need not train it."""
    seed: int = 0
    """Sets the first weights and the order of the pairs."""


class Adapter(Settings):
    """The adapter study, which trains a model to rewrite in the period. It needs `period.calibration`."""

    style: str = Field(min_length=1)
    """The period or genre as instructions name it, such as `Victorian` or `Elizabethan`."""
    base: Name
    """The one of `models` that is trained. Its back end must be `transformers` or `vllm`."""
    corpora: list[Corpus] = Field(min_length=1)
    """The period's books, from which the adapter learns."""
    books: Books = Books()
    """Which books are used, and the partition of their authors."""
    targets: Targets = Targets()
    """The passages taken from them."""
    modernising: Modernising = Modernising()
    """How the modern half of each pair is made."""
    pairs: list[PairTable] = []
    """Tables of further pairs."""
    instructions: Instructions = Instructions()
    """What the trained adapters are told."""
    training: Training = Training()
    """How adapters are trained."""
    published: Published | None = None
    """Use this adapter as `main`, and train none in its place."""
    ablation: bool = False
    """Also train `formal`, on the same targets in the first register alone."""
    dpo: Dpo | None = None
    """Also train `dpo`, on the selector's preferences. `dpo: {}` takes the defaults."""
    rewriting: Rewriting = Rewriting()
    """How text is rewritten."""
    evaluation: Evaluation = Evaluation()
    """How the adapters are compared."""

    @property
    def names(self) -> list[str]:
        """The study's adapters."""
        return ["main", *["formal"] * self.ablation, *["dpo"] * bool(self.dpo)]

    def instructions_of(self, name: str) -> Instructions:
        return self.published.instructions if self.published and name != "formal" else self.instructions

    @model_validator(mode="after")
    def _has_texts(self) -> Self:
        require_distinct("adapter.corpora", [corpus.name for corpus in self.corpora])
        if not (self.modernising.enabled or self.pairs or (self.names == ["main"] and self.published)):
            raise ValueError("with `modernising` switched off there are no pairs; give a table in `pairs`")
        if counted := [corpus.name for corpus in self.corpora if corpus.counts]:
            raise ValueError(f"corpus {counted[0]} has counts but no text; give the adapter a folder or a manifest")
        return self
