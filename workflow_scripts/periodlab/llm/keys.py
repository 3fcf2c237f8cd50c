"""What makes two requests the same. A change here would orphan every stored completion."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from periodlab.config.models import Model, Sampling, ServerModel, WeightsModel
from periodlab.core.files import canonical_json
from periodlab.llm.request import Request
from periodlab.llm.weights import Weights, find_weights


def identify(model: Model, store: Path, resolve: bool = True) -> dict[str, Any]:
    """All that the model's settings decide about its answers.

    Empty values are left out, so a setting added later keeps old keys for as long as it is unset.
    Without `resolve`, weights that have never been used raise `Unpinned`, and the hub is not asked.
    """
    identity: dict[str, Any]
    if isinstance(model, WeightsModel):
        base, adapter = find_weights(model, store, resolve)
        identity = {"engine": model.backend, "precision": model.precision, "thinking": model.thinking}
        identity |= _named(base, "model", "revision") | _named(adapter, "adapter", "adapter_revision")
    else:
        identity = {
            "engine": f"{model.speaks} api",
            # Providers mean different things by one name, whereas a server of one's own moves from node to node.
            "provider": model.host if model.hosted and not model.loopback else None,
            "model": model.model,
            "revision": model.revision,
            "effort": model.effort,
            "thinking": isinstance(model, ServerModel) and model.thinking,
        }
    return {name: value for name, value in identity.items() if value}


def _named(weights: Weights, name: str, revision: str) -> dict[str, str]:
    return {name: weights.source if weights.commit else "", revision: weights.revision}


def request_settings(request: Request) -> dict[str, Any]:
    """The request less its prompt, as a record keeps it."""
    sampling = request.sampling.model_dump(exclude_none=True)
    numbers = ("max_tokens", "spare_tokens", "seed", "attempt")
    favour = {"favour": request.favour} if request.favoured else {}
    return {"sampling": sampling} | favour | {name: getattr(request, name) for name in numbers}


def request_key(identity_digest: str, request: Request) -> str:
    sampling = _sampling_json(request.sampling)
    header = f"{identity_digest} {sampling} {request.max_tokens} {request.seed} {request.attempt}"
    if request.favoured:
        header += f" {canonical_json([request.favour, request.favoured])}"
    key = hashlib.sha256(header.encode())
    for message in request.messages:
        key.update(f"\n{message.role} {len(message.content)}\n".encode())
        key.update(message.content.encode())
    return key.hexdigest()


@lru_cache(maxsize=256)
def _sampling_json(sampling: Sampling) -> str:
    return canonical_json(sampling.model_dump(exclude_none=True))
