"""Keeps a self-hosted server to the model and the context size in the config.

Left alone, llama.cpp answers to any model name, and all three cut a reply short where their context ends.
"""

from pathlib import PurePosixPath
from typing import Any

import openai

from periodlab.llm.remote.api import Api, Failure
from periodlab.llm.replies.thoughts import OPEN_THOUGHT

OLDEST_OLLAMA = (0, 13)


def check_server(api: Api) -> None:
    model = api.model
    try:
        size = _ollama_context(api) if model.speaks == "ollama" else _listed_context(api)
    except (LookupError, TypeError, ValueError):
        raise Failure(f"{model.url} does not answer as {model.speaks} does; check `dialect`", "service") from None
    if size and size < model.context_tokens:
        raise Failure(
            f"{model.url} gives a request {size} tokens of context, and model {model.name} asks for "
            f"{model.context_tokens}; give the server more, or lower context_tokens",
            "service",
        )
    if model.speaks == "vllm" and not model.reasons and _opens_a_thought(api):
        raise Failure(
            f"{model.model} always thinks before it answers; set `thinking: true` for {model.name}", "service"
        )


def _opens_a_thought(api: Api) -> bool:
    """vLLM returns such a thought as the reply's text, and nothing marks one that is cut off."""
    chat = {"messages": [{"role": "user", "content": "Hello."}], "chat_template_kwargs": {"enable_thinking": False}}
    try:
        tokens = api.json("/tokenize", {"model": api.model.model} | chat)["tokens"]
        prompt: str = api.json("/detokenize", {"model": api.model.model, "tokens": tokens})["prompt"]
    except (openai.NotFoundError, openai.BadRequestError, KeyError):
        return False
    return prompt.rstrip().endswith(OPEN_THOUGHT)


def count_prompt(api: Api, body: dict[str, Any]) -> int:
    """The prompt's tokens, where the server can count them without generating; otherwise 0."""
    try:
        if api.model.speaks == "vllm":
            chat: dict[str, Any] = {
                name: body[name] for name in ("model", "messages", "chat_template_kwargs") if name in body
            }
            return int(api.json("/tokenize", chat)["count"])
        if api.model.speaks == "llama.cpp":
            text = {"model": body["model"], "content": api.json("/apply-template", body)["prompt"]}
            return len(api.json("/tokenize", text | {"add_special": True})["tokens"])
    except openai.NotFoundError:
        return 0  # A gateway may pass on /v1 alone.
    return 0


def _listed_context(api: Api) -> int | None:
    served = api.json("models")["data"]
    for entry in served:
        file = PurePosixPath(entry["id"])
        names = [entry["id"], *entry.get("aliases", [])] + [file.name, file.stem] * (file.suffix == ".gguf")
        if api.model.model in names:
            size: int | None = entry.get("max_model_len") or (entry.get("meta") or {}).get("n_ctx")
            return size
    listed = api.hide_key(", ".join(entry["id"] for entry in served[:10]))
    raise Failure(f"{api.model.url} serves {listed} and not {api.model.model}; correct `model`", "service")


def _ollama_context(api: Api) -> int | None:
    version = api.json("/api/version")["version"]
    if tuple(map(int, version.split(".")[:2])) < OLDEST_OLLAMA:
        raise Failure("this Ollama may cut long prompts in silence; upgrade to 0.13 or later", "service")
    facts = api.json("/api/show", {"model": api.model.model}).get("model_info") or {}
    size: int | None = facts.get(f"{facts.get('general.architecture')}.context_length")
    return size
