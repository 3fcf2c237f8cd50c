"""Linear layers for x86 CPUs, with weights laid out for oneDNN once rather than at every token."""

from typing import Any

import torch
from torch import Tensor, nn

from periodlab.llm.local.devices import free_bytes

TYPICAL_ROWS = 32
# The share of free memory that packed weights may take, in 16 bits and in 32.
MEMORY_SHARE = {2: 0.8, 4: 0.5}
OUTPUTS_AT_ONCE = 512


class PackedLinear(nn.Module):
    """Uses the two operators that `torch.compile` uses for frozen weights, without its need for a compiler."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach().to(dtype), TYPICAL_ROWS)
        self.bias = None if linear.bias is None else linear.bias.detach().to(dtype, copy=True)

    def forward(self, inputs: Tensor) -> Tensor:
        output: Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs.to(self.packed.dtype), self.packed, self.bias, "none", [], ""
        )
        return output.to(inputs.dtype)


class WideningLinear(nn.Module):
    """Takes the product in fp32 a strip at a time, where memory cannot hold all the weights so."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, inputs: Tensor) -> Tensor:
        # For so few rows, widening costs more than it saves.
        if inputs.numel() <= 2 * inputs.shape[-1]:
            return self.linear.forward(inputs)
        wide, bias = inputs.float(), self.linear.bias
        strips = torch.split(self.linear.weight, OUTPUTS_AT_ONCE)
        output = torch.cat([wide @ strip.float().T for strip in strips], dim=-1)
        return (output if bias is None else output + bias).to(inputs.dtype)


def pack_linear_layers(network: Any) -> None:
    """Replace the plain linear layers of a network on the CPU.

    Without instructions for it, a 16-bit product is taken in fp32 and rounded. That is the same arithmetic, since the
    product is summed in fp32 anyway, at the price of holding the weights in fp32, or of widening them at each step.
    """
    features = torch.cpu.get_capabilities()
    if not (features.get("avx2") and torch.backends.mkldnn.is_available()):  # type: ignore[no-untyped-call]
        return
    # PEFT reads the weights of its own layers, and for variants such as DoRA those of the layer beneath.
    places = [
        (parent, name)
        for path, parent in network.named_modules()
        for name, child in parent.named_children()
        if type(child) is nn.Linear and "lora_" not in path and not getattr(parent, "lora_variant", None)
    ]
    native = features.get("avx512_bf16") and network.dtype != torch.float16
    weights = sum(getattr(*place).weight.numel() for place in places)
    size = 2 if native and network.dtype != torch.float32 else 4
    if weights * size > free_bytes(torch.device("cpu")) * MEMORY_SHARE[size]:
        for parent, name in places if not native and network.dtype != torch.float32 else []:
            setattr(parent, name, WideningLinear(getattr(parent, name)))
        return
    # Weights are mapped from their files. With the others copied out, each file is let go as its last layer is packed.
    for module in network.modules():
        for parameter in module.parameters(recurse=False) if type(module) is not nn.Linear else []:
            parameter.data = parameter.data.clone()
    for parent, name in places:
        linear = getattr(parent, name)
        setattr(parent, name, PackedLinear(linear, linear.weight.dtype if native else torch.float32))
