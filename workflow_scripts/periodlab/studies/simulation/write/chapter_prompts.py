"""The first request of each kind of reply."""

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


class Prompts:
    def __init__(self, writing: Writing, model: Model) -> None:
        self.writing = writing
        self._templates = {name: Template(path, PLACEHOLDERS[name]) for name, path in writing.templates}
        self._thinking = writing.thinking_tokens * model.reasons

    def biography(self, author: str) -> Request:
        settings = self.writing.biographies
        assert settings
        message = Message(
            "user", self._templates["biography"].render(author=author, year=settings.year, words=settings.words)
        )
        seed = stable_number(self.writing.seed, author)
        return Request((message,), settings.sampling, settings.max_tokens + self._thinking, seed)

    def guess(self, biography: str) -> Request:
        message = Message("user", self._templates["guess"].render(biography=biography))
        return Request((message,), Sampling(), GUESS_TOKENS + self._thinking, self.writing.seed)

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
        cap = order.arm.max_tokens + self._thinking
        return Request(tuple(messages), order.arm.sampling, cap, order.seed(self.writing.seed))
