"""Language models, how they are reached, and how they sample."""

import ipaddress
import re
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from periodlab.config.base import Name, Settings
from periodlab.core.errors import UserError

Device = Literal["cpu", "cuda"]
Dialect = Literal["openai", "deepseek", "vllm", "llama.cpp", "ollama"]

_DEFAULT_URLS = {"openai": "https://api.openai.com/v1", "deepseek": "https://api.deepseek.com/v1"}
# A provider's key goes, unasked, to that provider alone.
_DEFAULT_KEYS = {"https://api.openai.com": "OPENAI_API_KEY", "https://api.deepseek.com": "DEEPSEEK_API_KEY"}
# OpenAI's models that reason unless told not to. GPT-5.1 to 5.4 and the chat models do not.
_REASONING_NAME = re.compile(r"(?:^|/)(?:o\d|gpt-(?:oss|5(?!\.[1-4])|[6-9]))(?!.*chat)", re.IGNORECASE)
_LACKING = {
    "openai": ["top_k", "repetition_penalty"],
    "deepseek": ["top_k", "repetition_penalty"],
    # Ollama accepts a penalty for every model, and applies it to some.
    "ollama": ["repetition_penalty"],
}


class Sampling(Settings):
    """How a model chooses its next token. A setting that is left out takes the model's or the server's own default."""

    temperature: float | None = Field(None, ge=0, allow_inf_nan=False)
    """Higher is more varied; 0 always takes the likeliest token."""
    top_p: float | None = Field(None, gt=0, le=1)
    """Sample among the likeliest tokens that together hold this much probability."""
    top_k: int | None = Field(None, ge=1)
    """Sample among this many of the likeliest tokens."""
    repetition_penalty: float | None = Field(None, gt=0, allow_inf_nan=False)
    """Above 1, discourages every token already in the prompt or the reply, function words included."""


class BaseModelSettings(Settings):
    name: Name
    """What workflows call this model."""
    model: str = Field(min_length=1)
    """A Hugging Face id, a local folder, or the name that a server knows."""
    context_tokens: int = Field(8192, ge=256)
    """The most tokens that a prompt and its reply may hold together."""
    input_price: float | None = Field(None, ge=0)
    """The price of a million prompt tokens, for the estimate and `max_cost`."""
    output_price: float | None = Field(None, ge=0)
    """The price of a million generated tokens, hidden reasoning included."""

    # Whether the model runs outside the job, which then needs neither a GPU nor torch.
    remote: ClassVar[bool] = False

    @property
    def paid(self) -> bool:
        """Whether its tokens count against the budget."""
        return False

    @property
    def reasons(self) -> bool:
        """Whether it thinks before it answers, and so needs room for more tokens."""
        return False

    @property
    def reasons_by_default(self) -> bool:
        """Whether its name shows that it thinks, though the config does not ask it to."""
        return bool(self.spare_tokens(1) and _REASONING_NAME.search(self.model))

    def spare_tokens(self, thinking_tokens: int) -> int:
        """The allowance to hold ready, if the config leaves it to the provider whether the model thinks."""
        return 0

    def check(self, sampling: Sampling, place: str = "") -> None:
        """Raise UserError if this model would ignore or reject one of the settings at that `place` in the config."""


class WeightsModel(BaseModelSettings):
    """A model whose weights the job loads."""

    revision: str | None = None
    """The model's version on Hugging Face: a commit, tag or branch. It is fixed at first use."""
    adapter: str | None = None
    """A PEFT adapter: a Hugging Face id or a local folder."""
    thinking: bool = False
    """Let a reasoning model think first. Thoughts count as tokens and never reach the text."""

    @property
    def reasons(self) -> bool:
        return self.thinking


class TransformersModel(WeightsModel):
    """A model that runs inside the job."""

    backend: Literal["transformers"]
    """Run the model on this machine, with or without a GPU."""
    precision: Literal["bf16", "fp16", "fp32", "nf4"] = "bf16"
    """How exactly the model's numbers are held. `nf4` needs the least memory."""
    max_batch: int = Field(64, ge=1)
    """The most replies written at once."""
    batch_tokens: int | None = Field(None, ge=256)
    """The most tokens held in the attention cache; by default, what free memory allows."""
    cuda_graphs: bool = False
    """On a GPU, record each decoding step once and replay it. It should change only the speed, and is untested."""


class VllmModel(WeightsModel):
    """A model on a vLLM server that the job starts and stops."""

    backend: Literal["vllm"]
    """Run `vllm serve` for the length of the job, on a GPU."""
    precision: Literal["bf16", "fp16", "nf4"] = "bf16"
    """As for `transformers`. A model that is already quantised stays as it is."""
    gpus: int = Field(1, ge=1)
    """The number of GPUs that share the model."""
    gpu_memory: float = Field(0.9, gt=0, le=1)
    """The share of each GPU's memory that the server takes."""
    concurrency: int = Field(128, ge=1, le=1000)
    """The most requests sent at once."""
    startup_seconds: float = Field(1800, gt=0)
    """How long the server may take to load the model."""


class ApiModel(BaseModelSettings):
    """A model behind an HTTP API."""

    remote: ClassVar[bool] = True
    base_url: str | None = None
    """The API's address, such as `http://localhost:8080/v1`. OpenAI and DeepSeek need none."""
    api_key_env: str | None = None
    """The environment variable with the key: by default OPENAI_API_KEY or DEEPSEEK_API_KEY, at their own hosts only."""
    billed: bool | None = None
    """Whether tokens count against the budget. By default they do, unless the server is on this computer."""
    revision: str | None = None
    """Your label for the weights behind the name. Change it when they change, and the texts are generated anew."""
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    """The reasoning effort, at OpenAI or DeepSeek; by default, the model's own. Reasoning counts as output."""
    retries: int = Field(8, ge=0, le=100)
    """How often a request is sent again after a rate limit, a server error, a lost reply or an expired batch."""
    timeout_seconds: float = Field(1800, gt=0)
    """How long to wait for one reply."""
    null_is_refusal: bool = False
    """Store a reply with `content: null` as a refusal, for a provider whose filter gives no other sign."""

    # It checks the whole block, since the message about a single field quotes its value.
    @model_validator(mode="before")
    @classmethod
    def _holds_no_key(cls, block: object) -> object:
        if isinstance(block, dict):
            if re.search("[@?#]", str(block.get("base_url"))):
                raise ValueError("base_url takes the address alone; name the variable with the key in api_key_env")
            if "api_key" in block or not re.fullmatch(r"[A-Z_][A-Z0-9_]*", str(block.get("api_key_env") or "UNSET")):
                raise ValueError("give api_key_env a variable's name, such as MY_API_KEY, and never the key itself")
        return block

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give a whole address, such as http://localhost:8080/v1")
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        return f"{parts.scheme}://{parts.netloc.lower()}{path or '/v1'}"

    @property
    def speaks(self) -> Dialect:
        return "openai"

    @property
    def hosted(self) -> bool:
        """Whether this is a provider's API, as against a server program that anyone can run."""
        return self.speaks in _DEFAULT_URLS

    @property
    def url(self) -> str:
        return self.base_url or _DEFAULT_URLS[self.speaks]

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def key_variable(self) -> str | None:
        parts = urlsplit(self.url)
        return self.api_key_env or _DEFAULT_KEYS.get(f"{parts.scheme}://{parts.netloc}")

    @property
    def loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def paid(self) -> bool:
        return not self.loopback if self.billed is None else self.billed

    @property
    def reasons(self) -> bool:
        return self.effort not in (None, "none")

    def spare_tokens(self, thinking_tokens: int) -> int:
        return thinking_tokens if self.speaks == "openai" and self.effort is None else 0

    def check(self, sampling: Sampling, place: str = "") -> None:
        given, subject = sampling.model_dump(exclude_none=True), f"{place}{place and ': '}model {self.name}"
        if given.get("repetition_penalty") == 1:
            del given["repetition_penalty"]
        if lacking := [name for name in _LACKING.get(self.speaks, []) if name in given]:
            raise UserError(
                f"{subject} is reached through {self.speaks}, which does not honour {' or '.join(lacking)}; "
                "remove that from `sampling`, or use another back end"
            )
        if not self.hosted:
            return
        if self.reasons and (fixed := [name for name, value in given.items() if value != 1]):
            raise UserError(
                f"{subject} does not honour {' or '.join(fixed)} while it reasons; "
                "remove that from `sampling`, or turn reasoning off"
            )
        if given.get("temperature", 0) > 2:
            raise UserError(f"{subject} takes a temperature of at most 2")


class ServerModel(ApiModel):
    """A model on a running OpenAI-compatible server."""

    backend: Literal["server"]
    """Send each request to a paid service or to a server of your own."""
    dialect: Dialect
    """Which kind of server it is."""
    thinking: bool = False
    """Let a reasoning model think first. OpenAI takes `effort` instead."""
    concurrency: int = Field(8, ge=1, le=1000)
    """The most requests that one job sends at once."""

    @model_validator(mode="after")
    def _fits_dialect(self) -> Self:
        if self.base_url is None and not self.hosted:
            raise ValueError(f"a {self.dialect} server needs a base_url, such as http://localhost:8080/v1")
        if self.thinking and self.dialect == "openai":
            raise ValueError("the openai dialect has no `thinking`; set `effort` instead")
        if self.effort and not (self.dialect == "openai" or (self.dialect == "deepseek" and self.thinking)):
            raise ValueError("`effort` is for the openai dialect, or deepseek with `thinking: true`; remove it")
        return self

    @property
    def speaks(self) -> Dialect:
        return self.dialect

    @property
    def reasons(self) -> bool:
        return self.thinking or super().reasons


class BatchModel(ApiModel):
    """A model behind the OpenAI Batch API."""

    backend: Literal["openai_batch"]
    """Send requests to OpenAI in batches, each of which may take a day."""
    poll_seconds: float = Field(60, gt=0)
    """How long to wait between looks at a batch."""


Model = Annotated[TransformersModel | VllmModel | ServerModel | BatchModel, Field(discriminator="backend")]


class Budget(Settings):
    """A cap on what a run may buy. With neither limit set it buys nothing; with both, both hold."""

    max_tokens: int | None = Field(None, ge=0)
    """The most tokens, prompts and replies together, that a run may buy."""
    max_cost: float | None = Field(None, ge=0)
    """The most that a run may spend, in the currency of the models' prices."""
