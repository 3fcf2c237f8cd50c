"""What a job's device can do: whether it runs at all, in which number format, and with how much memory."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from transformers.integrations import sdpa_attention
from transformers.utils.logging import disable_progress_bar

from periodlab.core.errors import UserError
from periodlab.core.gpus import BF16_CAPABILITY, obstacle, too_old
from periodlab.core.memory import free_memory


def prepare(device: str) -> None:
    """Call before loading a model. It refuses a GPU that cannot work, and chooses the attention kernels."""
    disable_progress_bar()
    # On an H100 or later torch prefers cuDNN's attention, which plans anew for every shape, and ours all differ.
    os.environ.setdefault("TORCH_CUDNN_SDPA_DEPRIORITIZED", "1")
    if device == "cuda":
        if torch.cuda.is_available():
            fault = too_old(torch.cuda.get_device_name(), _capability())
        else:
            fault = obstacle() or "this job sees no CUDA GPU"
        if fault:
            raise UserError(f"`device` is cuda, but {fault}. To run without a GPU, set `device: cpu`")
    if before_ampere(device):
        logging.getLogger(__name__).warning("this GPU has no bf16, so 16-bit arithmetic is in fp16")
        # Its one fast kernel needs a key head for each query head. The other holds length x length scores.
        sdpa_attention.use_gqa_in_sdpa = lambda *_: False


def _capability() -> float:
    major, minor = torch.cuda.get_device_capability()
    return major + minor / 10


def before_ampere(device: str) -> bool:
    """Whether the device is a GPU that has neither bf16 nor flash attention, such as a T4."""
    return device == "cuda" and _capability() < BF16_CAPABILITY


def arithmetic(precision: str, device: str) -> str:
    """The format in which a model of that `precision` computes here: `fp32`, `bf16` or `fp16`."""
    if precision in ("fp32", "fp16"):
        return precision
    return "fp16" if before_ampere(device) else "bf16"


def dtype_of(precision: str, device: str) -> torch.dtype:
    return {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}[arithmetic(precision, device)]


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        torch.cuda.empty_cache()
        return torch.cuda.mem_get_info(device)[0]
    return free_memory()


def is_out_of_memory(error: Exception) -> bool:
    # The CPU allocator, cuBLAS and the CUDA runtime raise plain RuntimeErrors.
    signs = ("can't allocate memory", "not enough memory", "ALLOC_FAILED", "out of memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


@contextmanager
def if_out_of_memory(message: str) -> Iterator[None]:
    """Turn running out of memory into a UserError with this message."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if is_out_of_memory(error):
            raise UserError(message) from error
        raise
