"""Progress as plain lines, which read well on a terminal shared by several jobs and in a cluster's log."""

import time


class Progress:
    """Prints `label: done/total unit` at most once every `interval` seconds."""

    def __init__(self, label: str, total: int, unit: str, interval: float = 10.0) -> None:
        self.label, self.total, self.unit, self.interval = label, total, unit, interval
        self.done = 0
        self._shown = time.monotonic()

    def advance(self, steps: int = 1, note: str = "") -> None:
        self.done += steps
        if time.monotonic() - self._shown >= self.interval:
            self._shown = time.monotonic()
            print(f"{self.label}: {self.done}/{self.total} {self.unit}{note and ', ' + note}", flush=True)
