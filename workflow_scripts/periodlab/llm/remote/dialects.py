"""A request as each server spells it, and a completion out of each server's reply."""

import re
from typing import Any

from periodlab.config.models import ApiModel
from periodlab.llm.remote.api import CAP_REACHED, Api, Failure
from periodlab.llm.replies.thoughts import without_thoughts
from periodlab.llm.request import Completion, Finish, Request

_CUT_OFF = re.compile(r"length|max_\w*tokens|error|abort|insufficient_system_resource", re.IGNORECASE)
_FILTERED = re.compile(r"filter|refusal|safety|prohibited|recitation", re.IGNORECASE)
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum (context|model) length|exceeds the context length"
)
_REFUSAL = re.compile(r"content_filter|content_policy|invalid_prompt|Content Exists Risk")


def chat_body(model: ApiModel, request: Request, blanks: int = 0) -> dict[str, Any]:
    """`model.check` has refused every setting that has no spelling here.

    `blanks` counts the request's replies without content. Each moves the seed on, or it might bring the same again.
    """
    body: dict[str, Any] = {"model": model.model, "messages": [vars(message) for message in request.messages]}
    sampling = request.sampling.model_dump(exclude_none=True)
    penalty = sampling.pop("repetition_penalty", None)
    cap, seed = request.cap, (request.stream_seed + blanks) % 2**31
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


def read_reply(api: Api, reply: Any, cap: int) -> Completion:
    """Any reply that holds text is an answer, however odd the rest of it. It was allowed `cap` tokens."""
    model = api.model
    try:
        choice = reply if model.speaks == "ollama" else reply["choices"][0]
        message = choice.get("message") or choice.get("delta") or {"content": choice.get("text")}
        reason = str(choice.get("finish_reason") or choice.get("done_reason") or "")
        refusal = _text(message.get("refusal")) or _text(message.get("content"), "refusal")
        text = refusal or _text(message.get("content"))
    except (LookupError, TypeError, AttributeError):
        said = api.hide_key(str(reply))[:200]
        raise Failure(f"{model.url} sent no chat completion: {said}", "passing", billed=True) from None
    prompt_tokens, tokens = _token_counts(reply, bool(text))
    at_cap = reason.lower() == "length" or (reason != "stop" and (tokens or 0) >= cap)
    finish: Finish = "length" if at_cap or _CUT_OFF.search(reason) else "stop"
    set_apart = any(message.get(field) for field in ("reasoning", "reasoning_content", "thinking"))
    # A model that thought and then stopped has answered, though with nothing.
    null = not text and finish == "stop" and message.get("content") != "" and not set_apart
    if refusal or _FILTERED.search(reason) or (null and model.null_is_refusal):
        finish = "refusal"
    elif null or (not text and finish == "length" and not at_cap):
        said = api.hide_key(f"{model.url} sent a reply without content (finish_reason: {reason or 'null'})")
        raise Failure(
            said + null * "; if it always does for this prompt, set null_is_refusal", "passing", 200, billed=True
        )
    # Where the server does not set thoughts apart, a thinking model's reply opens inside one.
    inside = model.reasons and not model.hosted and not set_apart and (finish == "length" or not reason)
    names = str(reply.get("model") or model.model), str(reply.get("system_fingerprint") or "")
    return api.cleaned(Completion(without_thoughts(text, inside), finish, prompt_tokens, tokens, *names))


def _text(content: Any, field: str = "text") -> str:
    """Content is a string, or parts of which those of a thought are left out."""
    if isinstance(content, list):
        return "".join(_text(part, field) for part in content)
    if isinstance(content, dict):
        return "" if re.search("think|reason", str(content.get("type"))) else _text(content.get(field))
    # A server may cut a reply in the middle of a character, which no UTF-8 file could then hold.
    return content.encode(errors="replace").decode() if isinstance(content, str) and field == "text" else ""


def _token_counts(reply: dict[str, Any], has_text: bool) -> tuple[int | None, int | None]:
    """The prompt's and the reply's, or None for one that is missing or cannot be true."""
    usage = reply["usage"] if isinstance(reply.get("usage"), dict) else reply
    given = (
        usage.get("prompt_tokens", usage.get("prompt_eval_count")),
        usage.get("completion_tokens", usage.get("eval_count")),
    )
    prompt, generated, total = (
        int(str(n)) if str(n).isdecimal() else None for n in (*given, usage.get("total_tokens"))
    )
    # Some providers count hidden reasoning in the total alone.
    if prompt and total:
        generated = max(generated or 0, total - prompt)
    return prompt or None, generated or (None if has_text else generated)


def read_rejection(model: ApiModel, failure: Failure) -> Completion:
    """The errors that are answers, since asking again would bring the same. Any other is raised."""
    if failure.fault == "request":
        said = f"{failure.code} {failure}"
        if _OVERFLOW.search(said):
            return Completion("", "overflow", 0, 0, model.model)
        if CAP_REACHED in said:
            return Completion("", "length", None, None, model.model)
        if _REFUSAL.search(said):
            return Completion("", "refusal", 0, 0, model.model)
    raise failure
