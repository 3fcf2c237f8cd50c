"""Runs an entailment classifier."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging

from periodlab.config.models import Device
from periodlab.config.rewriting import Entailment
from periodlab.core.errors import UserError
from periodlab.llm.local.packing import pack

BATCH_TOKENS = {"cpu": 2048, "cuda": 16_384}
# A batch ends where a text would be more than this share padding.
MAX_PADDING = 0.3


class Classifier:
    def __init__(self, settings: Entailment, folder: Path, device: Device) -> None:
        logging.disable_progress_bar()
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            network, report = AutoModelForSequenceClassification.from_pretrained(
                folder,
                dtype=torch.float32 if settings.precision == "fp32" else torch.bfloat16,
                trust_remote_code=False,
                use_safetensors=True,
                output_loading_info=True,
            )
            labels = {label.lower(): index for index, label in network.config.id2label.items()}
            if report["missing_keys"] or "entailment" not in labels:
                raise ValueError("it is not a trained classifier with an `entailment` label")
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0][:200]
            raise UserError(
                f"Cannot load {settings.model} ({cause}); choose another `rewriting.facts.entailment.model`"
            ) from error
        if device == "cpu":
            pack(network)
        self._network, self._device, self._label = network.to(device).eval(), device, labels["entailment"]
        self._window = min(self._tokenizer.model_max_length, network.config.max_position_embeddings)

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
