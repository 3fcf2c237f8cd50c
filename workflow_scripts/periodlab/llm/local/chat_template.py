"""Turns messages into tokens by a model's chat template, and its tokens into a reply."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import date
from typing import Any

from jinja2 import TemplateError

from periodlab.config.models import WeightsModel
from periodlab.core.errors import UserError
from periodlab.llm.replies.thoughts import CLOSE_THOUGHT, OPEN_THOUGHT, without_thoughts
from periodlab.llm.request import Message

# Some templates print today's date, which would make a prompt depend on the day. This is Llama 3.1's fixed one.
TEMPLATE_DATE = date(2024, 7, 26)
TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


class Chat:
    """Refuses a model with no template, and one that would think although it is given no room to."""

    def __init__(self, model: WeightsModel, tokenizer: Any, generation_config: Any) -> None:
        if not tokenizer.chat_template:
            raise UserError(f"{model.model} has no chat template; choose an instruction-tuned model")
        self.model, self.tokenizer, self.generation_config = model, tokenizer, generation_config
        self._template = TODAY.sub(lambda call: repr(TEMPLATE_DATE.strftime(call[2])), tokenizer.get_chat_template())
        stops = generation_config.eos_token_id
        self.stop_ids = {*(stops if isinstance(stops, list) else [stops]), tokenizer.eos_token_id} - {None}
        self._control_ids = self.stop_ids | {
            number
            for number, token in tokenizer.added_tokens_decoder.items()
            if token.special and token.content not in (OPEN_THOUGHT, CLOSE_THOUGHT)
        }
        if not model.thinking and self._opens_thought(self.prompt([Message("user", "?")])):
            raise UserError(
                f"{model.model} always thinks before it answers; give {model.name} `thinking: true`, "
                "which leaves room for its thoughts, or choose a model that does not"
            )

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        """A template that refuses a system message, as Gemma's do, gets it at the head of the first user turn."""
        if [message.role for message in messages[:2]] == ["system", "user"]:
            with suppress(TemplateError):
                return self._render(messages)
            messages = [Message("user", f"{messages[0].content}\n\n{messages[1].content}"), *messages[2:]]
        try:
            return self._render(messages)
        except TemplateError as error:
            raise UserError(
                f"The chat template of {self.model.model} rejects the prompt ({error}); change the prompt or the model"
            ) from error

    def reply(self, prompt: Sequence[int], generated: Sequence[int]) -> str:
        """The text without control tokens or thinking."""
        return without_thoughts(self._decode(generated), self._opens_thought(prompt))

    def _render(self, messages: Sequence[Message]) -> list[int]:
        text = self.tokenizer.apply_chat_template(
            [asdict(message) for message in messages],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=self.model.thinking,
            chat_template=self._template,
        )
        # The template writes BOS itself.
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _opens_thought(self, prompt: Sequence[int]) -> bool:
        return self._decode(prompt[-12:]).rstrip().endswith(OPEN_THOUGHT)

    def _decode(self, tokens: Sequence[int]) -> str:
        kept = [token for token in tokens if token not in self._control_ids]
        return str(self.tokenizer.decode(kept, clean_up_tokenization_spaces=False))
