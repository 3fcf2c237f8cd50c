"""Messages to tokens, and tokens to a reply."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from typing import Any

from jinja2 import TemplateError

from periodlab.config.models import TransformersModel
from periodlab.core.errors import UserError
from periodlab.llm.replies.thoughts import CLOSE_THOUGHT, OPEN_THOUGHT, without_thoughts
from periodlab.llm.request import Message

# Some templates print today's date, which would make a prompt depend on the day. This is Llama 3.1's fixed one.
TEMPLATE_DATE = date(2024, 7, 26)
TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


class Chat:
    def __init__(self, model: TransformersModel, tokenizer: Any, generation_config: Any) -> None:
        self.model, self.tokenizer = model, tokenizer
        self._template = TODAY.sub(lambda call: repr(TEMPLATE_DATE.strftime(call[2])), tokenizer.get_chat_template())
        stops = generation_config.eos_token_id
        self.stop_ids = {*(stops if isinstance(stops, list) else [stops]), tokenizer.eos_token_id} - {None}
        self._control_ids = self.stop_ids | {
            number
            for number, token in tokenizer.added_tokens_decoder.items()
            if token.special and token.content not in (OPEN_THOUGHT, CLOSE_THOUGHT)
        }

    def prompt(self, messages: Sequence[Message]) -> list[int]:
        try:
            text = self.tokenizer.apply_chat_template(
                [asdict(message) for message in messages],
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=self.model.thinking,
                chat_template=self._template,
            )
        except TemplateError as error:
            raise UserError(
                f"The chat template of {self.model.model} rejects the prompt ({error}); change the prompt or the model"
            ) from error
        # The template writes BOS itself.
        tokens: list[int] = self.tokenizer.encode(text, add_special_tokens=False, verbose=False)
        return tokens

    def reply(self, prompt: Sequence[int], generated: Sequence[int]) -> str:
        """The text without control tokens or thinking."""
        return without_thoughts(self._decode(generated), self._decode(prompt[-8:]).rstrip().endswith(OPEN_THOUGHT))

    def _decode(self, tokens: Sequence[int]) -> str:
        kept = [token for token in tokens if token not in self._control_ids]
        return str(self.tokenizer.decode(kept, clean_up_tokenization_spaces=False))
