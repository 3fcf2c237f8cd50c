"""Replays a decoding step as a CUDA graph, since launching its kernels one by one takes longer than running them."""

import logging
import warnings
from collections.abc import Callable, Hashable

import torch
from torch import Tensor

log = logging.getLogger(__name__)

Forward = Callable[[Tensor], Tensor]

# Recording costs about three steps, so a shape must last a little before it is worth it.
STEPS_BEFORE_RECORDING = 4


def record(forward: Forward, example: Tensor) -> Forward:
    inputs, graph, stream = example.clone(), torch.cuda.CUDAGraph(), torch.cuda.Stream()  # type: ignore[no-untyped-call]
    # Libraries set up their workspaces at the first call on a stream, which must not happen while recording.
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        # Raise if the host reads a GPU value. That would break a recording, which is harder to recover from.
        with warnings.catch_warnings(action="ignore"):
            torch.cuda.set_sync_debug_mode("error")
        try:
            forward(inputs)
        finally:
            torch.cuda.set_sync_debug_mode("default")
        with torch.cuda.graph(graph, stream=stream):
            output = forward(inputs)
    torch.cuda.current_stream().wait_stream(stream)

    def replay(values: Tensor) -> Tensor:
        inputs.copy_(values)
        graph.replay()
        return output

    return replay


class Replayer:
    """Holds one recording, that of the current shape. If recording fails or changes the result, it is given up."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self._shape: Hashable = None
        self._steps = 0
        self._replay: Forward | None = None

    def run(self, shape: Hashable, forward: Forward, inputs: Tensor) -> Tensor:
        """`shape` must change whenever `forward` would use other sizes or other memory."""
        if shape != self._shape:
            self._shape, self._steps, self._replay = shape, 0, None
        if self._replay:
            return self._replay(inputs)
        self._steps += 1
        output = forward(inputs)
        if self.enabled and self._steps >= STEPS_BEFORE_RECORDING:
            try:
                replay = record(forward, inputs)
                # A step only rewrites its own cache entries, so it can be repeated.
                torch.testing.assert_close(replay(inputs), output, rtol=0.02, atol=0.25)
                self._replay = replay
            except (RuntimeError, AssertionError) as error:
                log.warning("Decoding without CUDA graphs: %s", error)
                self.enabled = False
                return forward(inputs)
        return output
