"""All that decides one adapter's weights, and so their place in the store."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from periodlab.config.adapter import Training
from periodlab.config.models import WeightsModel
from periodlab.core.files import digest, file_digest
from periodlab.llm.weights import ADAPTER_FILES, Weights
from periodlab.studies.adapter.training.examples import ChatExample, fingerprint

# These change the time and the memory that training takes, and the weights only by rounding.
_INCIDENTAL = {"pass_tokens", "recompute", "checkpoint_minutes", "share"}


@dataclass(frozen=True)
class TrainingRun:
    """A base model, its training settings and its examples."""

    model: WeightsModel
    base: Weights
    settings: Training
    examples: list[ChatExample]
    store: Path
    # For DPO: its beta, and the folder of the adapter that it goes on from.
    beta: float | None = None
    start: Path | None = None

    @cached_property
    def folder(self) -> Path:
        key = {
            "base": self.base.revision,
            "settings": self.settings.model_dump(exclude=_INCIDENTAL) | {"modules": sorted(self.settings.modules)},
            # Stored adapters are found under this spelling.
            "lessons": fingerprint(self.examples),
            "beta": self.beta,
            "start": self.start and [file_digest(self.start / name) for name in ADAPTER_FILES],
        }
        return self.store / "adapters" / digest(key)[:32]

    @property
    def record(self) -> Path:
        """The file of the steps' losses. It is written last, so it vouches for the weights."""
        return self.folder / "training.json"

    def held_out_record(self, held_out: list[ChatExample]) -> Path:
        """The file of the held-out loss. It is kept apart, so that other held-out pairs need no new training."""
        return self.folder / f"held_out_{fingerprint(held_out)[:16]}.json"
