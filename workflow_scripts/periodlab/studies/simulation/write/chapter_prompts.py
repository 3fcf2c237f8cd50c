"""The requests for a biography, a guess at its author, and a chapter."""

from periodlab.config.models import Model, Sampling
from periodlab.config.simulation import Writing
from periodlab.core.files import stable_number
from periodlab.llm.request import Message, Request
from periodlab.llm.templates import Template
from periodlab.studies.simulation.write.orders import Order

_IN_A_CHAPTER = ("kind", "aim", "biography", "year", "words", "plan")
PLACEHOLDERS = {
    "system": _IN_A_CHAPTER,
    "complex": _IN_A_CHAPTER,
    "basic": ("kind",),
    "biography": ("author", "year", "words"),
    "guess": ("biography",),
}
GUESS_TOKENS = 32
# The share of the words asked for that a biography must have.
MIN_LENGTH = 0.3


class Prompts:
    def __init__(self, writing: Writing, model: Model) -> None:
        self.writing, self.model = writing, model
        self._templates = {name: Template(path, PLACEHOLDERS[name]) for name, path in writing.templates}

    def biography(self, author: str) -> Request:
        settings = self.writing.biographies
        assert settings
        prompt = self._templates["biography"].render(author=author, year=settings.year, words=settings.words)
        seed, enough = stable_number(self.writing.seed, author), round(MIN_LENGTH * settings.words)
        return self._request([Message("user", prompt)], settings.sampling, settings.max_tokens, seed, enough)

    def guess(self, biography: str) -> Request:
        prompt = self._templates["guess"].render(biography=biography)
        return self._request([Message("user", prompt)], Sampling(), GUESS_TOKENS, self.writing.seed, 1)

    def chapter(self, order: Order, biography: str) -> Request:
        values = {
            "kind": order.genre.kind or order.genre.name,
            "aim": order.genre.aim if order.has("aim") else "",
            "biography": f"{biography} {order.event.text if order.event else ''}".strip(),
            "year": order.year if order.has("year") else None,
            "words": order.arm.words if order.has("length") else None,
            "plan": order.has("plan"),
        }
        messages = [Message("system", self._templates["system"].render(**values))] if order.has("system") else []
        messages.append(Message("user", self._templates[order.arm.style].render(**values)))
        seed = order.seed(self.writing.seed)
        return self._request(messages, order.arm.sampling, order.arm.max_tokens, seed, self.writing.min_words)

    def _request(self, messages: list[Message], sampling: Sampling, cap: int, seed: int, enough: int) -> Request:
        thinking = self.writing.thinking_tokens
        cap, spare = cap + thinking * self.model.reasons, self.model.spare_tokens(thinking)
        return Request(tuple(messages), sampling, cap, seed, spare_tokens=spare, enough_words=enough)
