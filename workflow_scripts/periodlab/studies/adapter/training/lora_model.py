"""A frozen base model with a LoRA adapter that learns."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint
from transformers.pytorch_utils import Conv1D

from periodlab.config.adapter import Training
from periodlab.config.models import Device, TransformersModel, WeightsModel
from periodlab.core.errors import UserError
from periodlab.core.files import write_text
from periodlab.core.locks import sync
from periodlab.llm.local.devices import dtype_of
from periodlab.llm.local.loading import is_tested, language_model_class, load_config, load_weights, window_of
from periodlab.llm.weights import ADAPTER_FILES
from periodlab.studies.adapter.training.examples import Example
from periodlab.studies.adapter.training.sequence_packing import ATTENTION, pack, passes

RECOMPUTE_FROM_PARAMETERS = 10**9
# Log-probabilities are taken in fp32 for this many logits at a time. A CPU's cache can hold its chunk.
LOGITS_PER_CHUNK = {"cpu": 2**21, "cuda": 2**25}


class LoraModel:
    """Loads `base` in the precision of training. `start` is the folder of an adapter to go on from."""

    def __init__(
        self, base: WeightsModel, commit: str, settings: Training, device: Device, start: Path | None = None
    ) -> None:
        model = TransformersModel(
            name=base.name, backend="transformers", model=base.model, precision=settings.precision
        )
        config = load_config(model, commit)
        self.max_tokens = window_of(config, settings.max_tokens)
        # Others may carry state from token to token, and so from one packed example to the next.
        self._packs = is_tested(config, self.max_tokens)
        # Embeddings stay in 16 bits. In fp32, as `prepare_model_for_kbit_training` has them, they take gigabytes more.
        network = load_weights(model, commit, device, ATTENTION if self._packs else None)
        # PEFT names the base by this, which would otherwise be a folder in this computer's cache.
        network.name_or_path = model.model
        self.settings, self.device, self.dtype = settings, network.device, dtype_of(settings.precision, device)
        large = network.num_parameters() >= RECOMPUTE_FROM_PARAMETERS
        self._recompute = large if settings.recompute is None else settings.recompute
        if self._recompute and network.supports_gradient_checkpointing:
            network.activation_checkpointing_enable({"use_reentrant": False})
        torch.manual_seed(settings.seed)
        self.model = get_peft_model(network, _lora_config(network, settings, start))
        if start:
            self.load(start)
        # Never `eval()`: on some CPUs it makes bitsandbytes repack its weights in a form that has no backward pass.
        for layer in self.model.train().modules():
            _switch_off_noise(layer)
            if isinstance(layer, LoraLayer):
                # Autocast would only turn the fp32 copy of each input back into bf16.
                layer.cast_input_dtype_enabled = False
        self.parameters = [parameter for parameter in self.model.parameters() if parameter.requires_grad]

    def log_probabilities(self, examples: Sequence[Example]) -> Tensor:
        """The log-probability of each whole reply, as (example, reply), from one forward pass."""
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            logits = self._packed_logits(examples) if self._packs else self._padded_logits(examples)
        replies = [reply for example in examples for reply in example.replies]
        labels = torch.tensor([token for reply in replies for token in reply], device=self.device)
        rows = max(1, LOGITS_PER_CHUNK[self.device.type] // logits.shape[1])
        # Recomputing spares an fp32 copy of all the logits, which is over a gigabyte for Qwen3.
        losses = [
            checkpoint(_token_losses, *chunk, use_reentrant=False) if self._recompute else _token_losses(*chunk)
            for chunk in zip(torch.split(logits, rows), torch.split(labels, rows), strict=True)
        ]
        by_reply = torch.split(-torch.cat(losses), [len(reply) for reply in replies])
        return torch.stack([reply.sum() for reply in by_reply]).view(len(examples), -1)

    def _packed_logits(self, examples: Sequence[Example]) -> Any:
        """A line of logits for each token of each reply, with no padding and with shared starts computed once."""
        packed = pack(examples, self.device)
        return self.model.get_base_model()(
            input_ids=packed.tokens[None],
            position_ids=packed.positions[None],
            logits_to_keep=packed.predictors,
            use_cache=False,
            pack=packed,
        ).logits.squeeze(0)

    def _padded_logits(self, examples: Sequence[Example]) -> Any:
        """The same lines from a row for each reply. Padding goes on the right, where no causal model can see it."""
        turns = [(example.prompt, reply) for example in examples for reply in example.replies]
        tokens = pad_sequence([torch.tensor(prompt + reply[:-1]) for prompt, reply in turns], batch_first=True)
        wanted = torch.zeros_like(tokens, dtype=torch.bool)
        for row, (prompt, reply) in zip(wanted, turns, strict=True):
            row[len(prompt) - 1 : len(prompt) + len(reply) - 1] = True
        tokens = tokens.to(self.device)
        output = self.model.get_base_model()(input_ids=tokens, attention_mask=torch.ones_like(tokens), use_cache=False)
        return output.logits[wanted.to(self.device)]

    @torch.no_grad()
    def score(self, examples: Sequence[Example]) -> dict[Example, Tensor]:
        """The log-probabilities of each example's replies, with no gradient."""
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

    def save(self, folder: Path) -> None:
        """Write the adapter as PEFT reads it. PEFT's own order for a set would change from run to run."""
        config_file, weights_file = (folder / name for name in ADAPTER_FILES)
        config = self.model.peft_config["default"].to_dict() | {"inference_mode": True}
        write_text(config_file, json.dumps(config, indent=2, sort_keys=True, default=sorted) + "\n")
        save_file(self.weights(), weights_file, {"format": "pt"})
        # The checkpoint is about to go.
        for file in (config_file, weights_file):
            sync(file)


def save_blank_adapter(base: WeightsModel, commit: str, settings: Training, folder: Path) -> None:
    """Write an adapter that changes nothing, in the shape that training will give. The base's weights are not read."""
    config = load_config(base, commit)
    with torch.device("meta"):
        network = language_model_class(config).from_config(config)
        adapted = get_peft_model(network, _lora_config(network, settings))
    shapes = get_peft_model_state_dict(adapted, save_embedding_layers=False)
    adapted.peft_config["default"].save_pretrained(str(folder))
    save_file({name: torch.zeros(weight.shape) for name, weight in shapes.items()}, folder / ADAPTER_FILES[1])


def _token_losses(logits: Tensor, labels: Tensor) -> Tensor:
    return cross_entropy(logits.float(), labels, reduction="none")


def _switch_off_noise(layer: torch.nn.Module) -> None:
    """Without dropout or a router's jitter, a held-out loss is exact and a resumed run ends alike."""
    if isinstance(layer, torch.nn.Dropout):
        layer.p = 0
    for name, value in vars(layer).items():
        if isinstance(value, float) and re.search("drop|jitter", name):
            setattr(layer, name, 0.0)


def _lora_config(network: Any, settings: Training, start: Path | None = None) -> Any:
    """PEFT's settings. A base that lacks one of the default layers has all its linear layers adapted instead."""
    if start:
        config = PeftConfig.from_pretrained(str(start))
        config.inference_mode = False
        return config
    found = network.base_model.named_modules()
    layers = {name.rpartition(".")[2] for name, layer in found if isinstance(layer, torch.nn.Linear | Conv1D)}
    modules = settings.modules
    # PEFT is content if one name matches, and would silently train less than was asked for.
    if missing := [name for name in modules if name not in layers]:
        if modules != Training().modules:
            raise UserError(
                f"the base has no layer named {missing[0]}; set `adapter.training.modules` to {sorted(layers)}"
            )
        # A Mamba block reads the weights of these two itself, so an adapter on them would do nothing.
        modules = sorted(layers - ({"out_proj", "dt_proj"} if "in_proj" in layers else set()))
        print(f"the base has no layer named {missing[0]}, so the adapter is on {', '.join(modules)}")
    return LoraConfig(r=settings.rank, lora_alpha=settings.alpha, target_modules=modules, task_type="CAUSAL_LM")
