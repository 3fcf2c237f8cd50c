"""Runs an entailment classifier."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForSequenceClassification

from periodlab.config.models import Device
from periodlab.config.rewriting import Entailment
from periodlab.core.errors import UserError
from periodlab.llm.local.cpu_linear import pack_linear_layers
from periodlab.llm.local.loading import load_tokenizer, load_weights, window_of

BATCH_TOKENS = {"cpu": 2048, "cuda": 16_384}
# A batch ends where a text would be more than this share padding.
MAX_PADDING = 0.3


class Classifier:
    """`commit` is the model's hub commit, or empty for a folder."""

    def __init__(self, settings: Entailment, commit: str, device: Device) -> None:
        model = settings.weights.model_copy(update={"precision": settings.precision})
        network = load_weights(model, commit, device, auto_class=AutoModelForSequenceClassification)
        labels = {label.lower(): index for index, label in network.config.id2label.items()}
        if "entailment" not in labels:
            raise UserError(
                f"{model.model} has no `entailment` label; choose another `rewriting.facts.entailment.model`"
            )
        if device == "cpu":
            pack_linear_layers(network)
        self._network, self._device, self._label = network.eval(), device, labels["entailment"]
        self._tokenizer = load_tokenizer(model.model, commit)
        self._window = window_of(network.config, self._tokenizer.model_max_length)

    @torch.inference_mode()
    def entailments(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The probability that each premise entails its hypothesis. Nothing is cut: see `_in_halves`."""
        encoded = self._tokenizer(*map(list, zip(*pairs, strict=True)), verbose=False)
        lengths = [len(tokens) for tokens in encoded["input_ids"]]
        found = {index: self._in_halves(*pairs[index]) for index, size in enumerate(lengths) if size > self._window}
        order = sorted(set(range(len(pairs))) - found.keys(), key=lambda index: (-lengths[index], index))
        while order:
            longest = lengths[order[0]]
            most = order[: max(1, BATCH_TOKENS[self._device] // longest)]
            batch = [index for index in most if lengths[index] >= (1 - MAX_PADDING) * longest]
            del order[: len(batch)]
            inputs = self._tokenizer.pad({name: [rows[i] for i in batch] for name, rows in encoded.items()})
            logits = self._network(**inputs.convert_to_tensors("pt").to(self._device)).logits
            if not logits.isfinite().all():
                raise UserError("the entailment model gave numbers that are not finite; set its `precision: fp32`")
            found.update(zip(batch, logits.float().softmax(-1)[:, self._label].tolist(), strict=True))
        return [found[index] for index in range(len(pairs))]

    def _in_halves(self, premise: str, hypothesis: str) -> float:
        """Past the window, one of three overlapping halves of the premise must entail both halves of the hypothesis."""
        if len(hypothesis) > len(premise):
            half = len(hypothesis) // 2
            return min(self.entailments([(premise, hypothesis[:half]), (premise, hypothesis[half:])]))
        half = len(premise) // 2
        parts = (premise[:half], premise[half // 2 : half // 2 + half], premise[half:])
        return max(self.entailments([(part, hypothesis) for part in parts]))
