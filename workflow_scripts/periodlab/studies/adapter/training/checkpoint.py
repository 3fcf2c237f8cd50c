"""The state of a training run on disk, from which a killed one goes on."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from periodlab.core.errors import UserError
from periodlab.core.locks import FORMAT_VERSION, check_version, sync

# A row for each step so far.
History = list[dict[str, float]]


class Checkpoint:
    """`weights` gives what is being trained, and `restore` takes it back."""

    def __init__(self, path: Path, minutes: float, weights: Callable[[], Any], restore: Callable[[Any], Any]) -> None:
        self.path, self._minutes, self._weights, self._restore = path, minutes, weights, restore
        self._saved = time.monotonic()

    def resume(self, optimiser: torch.optim.Optimizer) -> History:
        if not self.path.exists():
            return []
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True)
        except Exception as error:  # A damaged archive fails in many ways.
            raise UserError(f"{self.path} is damaged; delete it, and training starts again") from error
        check_version(state["version"], self.path)
        self._restore(state["weights"])
        optimiser.load_state_dict(state["optimiser"])
        return list(state["history"])

    def save_if_due(self, optimiser: torch.optim.Optimizer, history: History) -> None:
        """The last whole checkpoint stays until the next is on disk. With one name, kills leave no heap of drafts."""
        if time.monotonic() - self._saved >= 60 * self._minutes:
            state = {"weights": self._weights(), "optimiser": optimiser.state_dict(), "history": history}
            torch.save({"version": FORMAT_VERSION, **state}, draft := self.path.with_suffix(".draft"))
            sync(draft)
            draft.replace(self.path)
            self._saved = time.monotonic()
