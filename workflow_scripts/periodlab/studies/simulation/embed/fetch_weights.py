"""The job that pins the embedding model and downloads it, for compute nodes that have no network."""

import json
from pathlib import Path

from periodlab.config.models import TransformersModel
from periodlab.core.files import digest, file_digest, write_text
from periodlab.core.job import run_job
from periodlab.llm.weights import MODEL_FILES, MODULE_FILES, Weights, find_weights, local_folder


def embedding_folder(weights: Weights) -> Path:
    """Unlike a language model, it has subfolders: they hold its pooling and any further layers."""
    return local_folder(weights, MODEL_FILES, ["onnx/*", "openvino/*"])


def embedding_identity(weights: Weights) -> list[str]:
    """What the weights are, wherever they lie."""
    if weights.commit:
        return [weights.source, weights.commit]
    layers = sorted(Path(weights.source).glob(MODULE_FILES))
    return [weights.content, digest([file_digest(file) for file in layers if file.is_file()])]


def fetch_embedding_model(model: TransformersModel, store: Path, record: Path) -> None:
    weights, _ = find_weights(model, store)
    embedding_folder(weights)
    write_text(record, json.dumps({"model": model.model, "revision": weights.revision}, indent=2) + "\n")


if __name__ == "__main__":
    run_job(fetch_embedding_model)
