"""The simulation study."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from periodlab.config.base import ExistingPath, Name, Settings, require_distinct
from periodlab.config.models import Sampling, TransformersModel

_SHIPPED = Path("resources/prompts/simulation")

Part = Literal["system", "biography", "year", "length", "aim", "plan"]
Tokens = Annotated[int, Field(ge=16)]


class Genre(Settings):
    """A genre that models write in, or that the corpora know by several names."""

    name: str = Field(min_length=1)
    """The genre as the corpora spell it."""
    also: list[str] = []
    """Other genres of the corpora that count as this one."""
    kind: str = ""
    """What prompts call it, as in "a mystery novel"; by default, its name."""
    aim: str = "It should stand with the best books of its kind."
    """The sentence of a complex prompt that says what the novel should achieve."""


class Biographies(Settings):
    """Invented lives, one for each real author in a genre. Only complex prompts use them."""

    model: Name
    """The one of `models` that writes them."""
    guesser: Name | None = None
    """The one of `models` that tries to name the real author behind each. Unset, there is no such check."""
    year: int = 2010
    """The year as of which they are written."""
    words: int = Field(100, ge=20)
    """The length to ask for."""
    per_genre: int | None = Field(None, ge=1)
    """Use a seeded sample of this many of each genre's authors; by default, all."""
    max_tokens: Tokens = 400
    """The cap on a biography, before any allowance for thinking."""
    sampling: Sampling = Sampling()
    """For the biographies. The guesser takes its own defaults."""


class Event(Settings):
    """One version of a life event."""

    name: Name
    """Names the version in results."""
    text: str = ""
    """The sentence that is added to the biography. Empty, the biography stays as it is."""


class Arm(Settings):
    """A row of chapters to write, in every combination of its genres, models and years."""

    prompt: Name
    """Names the prompt in results. Rows with one name are pooled, and may differ only in genres, models and years."""
    style: Literal["complex", "basic"] = "complex"
    """`complex` has all six parts; `basic` is one sentence that names the genre."""
    genres: list[str] = Field(min_length=1)
    """The genres to write in."""
    models: list[Name] = Field(min_length=1)
    """The names of the models that write."""
    years: list[int] = []
    """The years in which the writer is told to be. With none, the chapters are undated."""
    chapters: int = Field(ge=1, le=100_000)
    """Chapters for each combination; with `events`, pairs of chapters."""
    words: int = Field(5000, ge=20)
    """The length that a complex prompt asks for."""
    max_tokens: Tokens = 24_000
    """The cap on a chapter, before any allowance for thinking. Models may write twice the length asked for."""
    sampling: Sampling = Sampling()
    """For the chapters."""
    ablate: list[Part] = []
    """Repeat the row once without each of these parts, on the same biographies, as the prompt `NAME-no-PART`."""
    events: list[Event] = []
    """Two versions of one life event. Each drawn biography writes a chapter under both."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.style == "basic" and (extra := [key for key in ("years", "ablate", "events") if getattr(self, key)]):
            raise ValueError(f"a basic prompt has no {extra[0]}; remove that, or set `style: complex`")
        if "year" in self.ablate and not self.years:
            raise ValueError("there is no year to ablate; add `years`, or take `year` out of `ablate`")
        if self.events and (len(self.events) != 2 or self.events[0].text == self.events[1].text):
            raise ValueError("`events` takes exactly two versions with different `text`; use a row for each event")
        if self.events and "biography" in self.ablate:
            raise ValueError("`events` change the biography, so it cannot be ablated; use two rows")
        if self.sampling.temperature == 0 or self.sampling.top_k == 1:
            raise ValueError("always taking the likeliest token repeats one chapter; raise temperature and top_k")
        require_distinct("events", [event.name for event in self.events])
        return self

    def variants(self) -> dict[str, Part | None]:
        """Each prompt of this row, with the part that it lacks."""
        return {self.prompt: None, **{f"{self.prompt}-no-{part}": part for part in self.ablate}}


class SimulationTemplates(Settings):
    """Files that replace the wording of the requests. See docs/simulation.md."""

    system: ExistingPath = _SHIPPED / "system.txt"
    """The system message of a complex prompt."""
    complex: ExistingPath = _SHIPPED / "complex.txt"
    """Asks for a chapter, with every part but the system message."""
    basic: ExistingPath = _SHIPPED / "basic.txt"
    """Asks for a chapter in one sentence."""
    biography: ExistingPath = _SHIPPED / "biography.txt"
    """Asks for a biography."""
    guess: ExistingPath = _SHIPPED / "guess.txt"
    """Asks for the author behind a biography."""


class Writing(Settings):
    """Everything that decides which texts are generated."""

    genres: list[Genre] = []
    """How prompts describe a genre, and its other names. A genre that needs neither may be left out."""
    biographies: Biographies | None = None
    """The personas of complex prompts."""
    design: list[Arm] = []
    """The chapters to write. With none, only the corpora's texts are measured."""
    seed: int = 0
    """Change it to draw new biographies and chapters."""
    retries: int = Field(2, ge=0, le=20)
    """How often a refused, looping, short or empty reply is asked for again."""
    thinking_tokens: int = Field(8000, ge=0)
    """Extra room in each reply if the model reasons."""
    min_words: int = Field(200, ge=1)
    """A chapter or a book with fewer words is left out."""
    templates: SimulationTemplates = SimulationTemplates()
    """Files that replace the shipped templates."""

    def genre(self, name: str) -> Genre:
        """The genre that has this name, or counts it as its own, in any letter case."""
        for genre in self.genres:
            if name.casefold() in map(str.casefold, [genre.name, *genre.also]):
                return genre
        return Genre(name=name)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_distinct("genres", [name for genre in self.genres for name in (genre.name, *genre.also)])
        if not self.biographies and any(arm.style == "complex" for arm in self.design):
            raise ValueError("a complex prompt draws a biography; add `biographies` with a `model`")
        cells = Counter(
            (prompt.casefold(), self.genre(genre).name.casefold(), model, year)
            for arm in self.design
            for prompt in arm.variants()
            for genre in arm.genres
            for model in arm.models
            for year in [*map(str, arm.years)] or ["undated"]
        )
        if repeated := [cell for cell, uses in cells.items() if uses > 1]:
            raise ValueError(f"`design` has {', '.join(repeated[0])} twice; keep one, or rename a `prompt`")
        wordings: dict[str, object] = {}
        for arm in self.design:
            wording = (arm.style, arm.words, arm.sampling, arm.events)
            if wordings.setdefault(arm.prompt, wording) != wording:
                raise ValueError(f"rows of prompt {arm.prompt} differ in style, words, sampling or events; rename one")
        return self


class Embedding(Settings):
    """The model that turns each text into a list of numbers, by which texts are compared."""

    model: str = Field("Qwen/Qwen3-Embedding-0.6B", min_length=1)
    """A sentence-transformers model: a Hugging Face id or a local folder."""
    revision: str | None = None
    """Its version, as under `models`."""
    instruction: ExistingPath = _SHIPPED / "embedding.txt"
    """A text file that says what the vectors should reflect."""
    prefix: str = "Instruct: {instruction}\nQuery:"
    """What goes before every chunk, in the form that the model was trained on. The default is Qwen's."""
    chunk_tokens: Tokens | None = None
    """The most tokens of text in a chunk; by default, all that the model's window leaves, up to 32,000."""
    precision: Literal["auto", "bf16", "fp16", "fp32"] = "auto"
    """`auto` is bf16 on a GPU, or on a CPU that has instructions for it, and otherwise fp32."""
    shards: int = Field(1, ge=1, le=1000)
    """The number of jobs among which the texts are divided."""

    @property
    def weights(self) -> TransformersModel:
        return TransformersModel(name="embedding", backend="transformers", model=self.model, revision=self.revision)


class Comparisons(Settings):
    """Tests and intervals on similarities."""

    matched_tokens: list[Tokens] = [500, 5000]
    """Repeat every comparison on the first so many tokens of each text that has them."""
    opening_tokens: list[Tokens] = [2000, 5000, 32_000]
    """The lengths of the openings that are checked against their books."""
    split_year: int | None = None
    """The first year of the late books; by default, the year that divides each genre most evenly."""
    resamples: int = Field(1999, ge=99, le=100_000)
    """Random sign flips in the test that two groups lie apart."""
    confidence: float = Field(0.95, gt=0.5, lt=1)
    """The level of every interval."""


class Lexical(Settings):
    """The search for each side's distinctive words, by the method called Fightin' Words."""

    background: list[str] = []
    """The groups of human texts whose other genres give the prior; by default, all."""
    prior_words: float = Field(10_000, gt=0, allow_inf_nan=False)
    """The prior's strength: it weighs as much as this many words of text. More holds rare words nearer to 0."""
    min_count: int = Field(20, ge=1)
    """List only words that the two sides together use this often. It changes no word's score."""


class Simulation(Writing):
    """The simulation study: chapters written in a genre, compared with human books by embeddings and words."""

    corpora: list[Name] = Field(min_length=1)
    """The names of the corpora to measure. A text with a `model` counts as generated, and any other as human."""
    metadata: ExistingPath | None = None
    """A table with CONLIT's columns, which gives the human books their group, genre, year and author."""
    embedding: Embedding = Embedding()
    """The document embeddings."""
    comparisons: Comparisons = Comparisons()
    """Tests and intervals."""
    lexical: Lexical = Lexical()
    """The comparison of words."""

    @property
    def writing(self) -> Writing:
        return Writing(**{name: getattr(self, name) for name in Writing.model_fields})
