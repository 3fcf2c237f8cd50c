"""A frozen base model with an adapter that learns."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file, save_file
from torch import Tensor
from trl.trainer.utils import disable_dropout_in_model, selective_log_softmax

from periodlab.config.adapter import Training
from periodlab.core.errors import UserError
from periodlab.llm.weights import ADAPTER_FILES
from periodlab.studies.adapter.training.examples import Example
from periodlab.studies.adapter.training.sequence_packing import pack, passes

RECOMPUTE_FROM_PARAMETERS = 10**9
# Log-probabilities are taken in fp32 for this many logits at a time, which a CPU's cache can hold.
LOGITS_PER_CHUNK = 2**21


class Student:
    """`network` must have been loaded with the packed attention. `start` is an adapter's folder to go on from."""

    def __init__(self, network: Any, settings: Training, start: Path | None = None) -> None:
        self.settings, self.device = settings, network.device
        recompute = settings.recompute
        if recompute or (recompute is None and network.num_parameters() >= RECOMPUTE_FROM_PARAMETERS):
            network.activation_checkpointing_enable({"use_reentrant": False})
        torch.manual_seed(settings.seed)
        self.model = get_peft_model(network, _lora_config(network, settings, start))
        if start:
            self.load(start)
        for layer in self.model.modules():
            if isinstance(layer, LoraLayer):
                # Autocast would only turn the fp32 copy of each input back into bf16.
                layer.cast_input_dtype_enabled = False
        # Never `eval()`: on some CPUs it makes bitsandbytes repack its weights in a form that has no backward pass.
        disable_dropout_in_model(self.model.train())
        self.parameters = [parameter for parameter in self.model.parameters() if parameter.requires_grad]

    def log_probabilities(self, examples: Sequence[Example]) -> Tensor:
        """Of each whole reply, as (example, reply), in one pass."""
        packed = pack(examples, self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.settings.precision != "fp32"):
            logits = self.model.get_base_model()(
                input_ids=packed.tokens[None],
                position_ids=packed.positions[None],
                logits_to_keep=packed.predictors,
                use_cache=False,
                pack=packed,
            ).logits.squeeze(0)
        if logits.is_cuda:
            by_token = selective_log_softmax(logits[None], packed.labels[None])[0].float()
        else:
            rows = max(1, LOGITS_PER_CHUNK // logits.shape[1])
            chunks = zip(torch.split(logits, rows), torch.split(packed.labels, rows), strict=True)
            by_token = -torch.cat(
                [torch.nn.functional.cross_entropy(chunk.float(), labels, reduction="none") for chunk, labels in chunks]
            )
        return torch.stack([reply.sum() for reply in torch.split(by_token, packed.reply_lengths)]).view(
            len(examples), -1
        )

    @torch.no_grad()
    def score(self, examples: Sequence[Example]) -> dict[Example, Tensor]:
        groups = passes(examples, self.settings.pass_tokens)
        return {one: row for group in groups for one, row in zip(group, self.log_probabilities(group), strict=True)}

    def loss(self, examples: Sequence[Example]) -> float:
        """The mean negative log-likelihood of a reply's token."""
        scores = self.score(examples)
        return -sum(scores[one].sum().item() for one in examples) / sum(one.reply_tokens for one in examples)

    def weights(self) -> dict[str, Tensor]:
        # Asked for the whole state, bitsandbytes would serialise every frozen layer.
        trained = {name: value.detach() for name, value in self.model.named_parameters() if value.requires_grad}
        return dict(get_peft_model_state_dict(self.model, trained, save_embedding_layers=False))

    def restore(self, weights: dict[str, Tensor]) -> None:
        set_peft_model_state_dict(self.model, weights)

    def load(self, folder: Path) -> None:
        self.restore(load_file(folder / ADAPTER_FILES[1]))

    def save_weights(self, file: Path) -> None:
        save_file(self.weights(), file, {"format": "pt"})

    def description(self) -> dict[str, Any]:
        """adapter_config.json. PEFT's own order for a set changes from run to run."""
        config = self.model.peft_config["default"].to_dict() | {"inference_mode": True}
        return {name: sorted(value) if isinstance(value, set) else value for name, value in config.items()}


def _lora_config(network: Any, settings: Training, start: Path | None) -> Any:
    if start:
        config = PeftConfig.from_pretrained(str(start))
        config.inference_mode = False
        return config
    layers = {name.rpartition(".")[2] for name, layer in network.base_model.named_modules() if _is_linear(layer)}
    # PEFT is content if one name matches, and would silently train less than was asked for.
    if missing := [name for name in settings.modules if name not in layers]:
        raise UserError(f"the base has no layer named {missing[0]}; set `adapter.training.modules` to {sorted(layers)}")
    return LoraConfig(
        r=settings.rank, lora_alpha=settings.alpha, target_modules=settings.modules, task_type="CAUSAL_LM"
    )


def _is_linear(layer: torch.nn.Module) -> bool:
    return isinstance(layer, torch.nn.Linear) or type(layer).__name__ == "Conv1D"
