"""A request as each server spells it, and a completion out of each server's reply."""

import re
from typing import Any

from periodlab.config.models import ApiModel
from periodlab.llm.remote.api import Api, Failure
from periodlab.llm.replies.thoughts import without_thoughts
from periodlab.llm.request import Completion, Finish, Request

_FINISHES: dict[str | None, Finish] = {
    "stop": "stop",
    "eos": "stop",
    "length": "length",
    "content_filter": "refusal",
}
_INTERRUPTED = (None, "error", "abort", "aborted", "insufficient_system_resource")
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum (context|model) length|exceeds the context length"
)
_REFUSAL = re.compile(r"content_filter|content_policy|invalid_prompt|Content Exists Risk")


def chat_body(model: ApiModel, request: Request) -> dict[str, Any]:
    """`model.check` has refused every setting that has no spelling here."""
    body: dict[str, Any] = {"model": model.model, "messages": [vars(message) for message in request.messages]}
    sampling = request.sampling.model_dump(exclude_none=True)
    penalty = sampling.pop("repetition_penalty", None)
    cap, seed = request.max_tokens, request.stream_seed
    template = {"chat_template_kwargs": {"enable_thinking": model.reasons}}
    match model.speaks:
        case "openai":
            body |= sampling | {"max_completion_tokens": cap, "seed": seed, "reasoning_effort": model.effort}
        case "deepseek":
            body |= sampling | {"max_tokens": cap, "reasoning_effort": model.effort}
            body["thinking"] = {"type": "enabled" if model.reasons else "disabled"}
        case "vllm":
            body |= sampling | template | {"max_tokens": cap, "seed": seed, "repetition_penalty": penalty}
        case "llama.cpp":
            body |= sampling | template | {"max_tokens": cap, "seed": seed, "repeat_penalty": penalty}
            # As transformers and vLLM do it: the penalty has no window, temperature comes first, and there is no min-p.
            body |= {"repeat_last_n": model.context_tokens, "min_p": 0}
            body["samplers"] = ["penalties", "temperature", "top_k", "top_p"]
        case "ollama":
            # For /api/chat. Ollama's /v1 ignores top-k, cannot size the context, and cuts a long prompt in silence.
            body |= {"stream": False, "think": model.reasons, "truncate": False, "shift": False}
            # Ollama penalises repetition unless told not to.
            options = {"num_predict": cap, "num_ctx": model.context_tokens, "seed": seed, "repeat_penalty": 1}
            body["options"] = sampling | options
    return {name: value for name, value in body.items() if value is not None}


def read_reply(api: Api, reply: Any) -> Completion:
    try:
        if api.model.speaks == "ollama":
            message, reason = reply["message"], reply.get("done_reason")
            tokens = reply.get("prompt_eval_count", 0), reply.get("eval_count", 0)
        else:
            message, reason = reply["choices"][0]["message"], reply["choices"][0].get("finish_reason")
            usage = reply.get("usage") or {}
            tokens = usage.get("prompt_tokens", 0), usage.get("completion_tokens", 0)
        # A server may cut a reply in the middle of a character, which no UTF-8 file could then hold.
        text = (message.get("refusal") or message.get("content") or "").encode(errors="replace").decode()
    except (LookupError, TypeError, AttributeError):
        said = api.hide_key(str(reply))[:200]
        raise Failure(f"{api.model.url} sent no chat completion: {said}", "passing") from None
    finish = "refusal" if message.get("refusal") else _FINISHES.get(reason)
    if finish is None:
        fault = api.hide_key(f"{api.model.url} broke off its reply ({reason!r})")
        raise Failure(fault, "passing" if reason in _INTERRUPTED else "request")
    # Where the server does not set thoughts apart, a thinking model's reply opens inside one.
    set_apart = any(message.get(field) for field in ("reasoning", "reasoning_content", "thinking"))
    inside = api.model.reasons and not api.model.hosted and not set_apart and finish == "length"
    answered_by, revision = reply.get("model") or api.model.model, reply.get("system_fingerprint") or ""
    return api.cleaned(Completion(without_thoughts(text, inside), finish, *tokens, answered_by, revision))


def read_rejection(model: ApiModel, failure: Failure) -> Completion:
    """The errors that are answers, since asking again would bring the same. Any other is raised."""
    if failure.fault == "request":
        said = f"{failure.code} {failure}"
        if _OVERFLOW.search(said):
            return Completion("", "overflow", 0, 0, model.model)
        if _REFUSAL.search(said):
            return Completion("", "refusal", 0, 0, model.model)
    raise failure
