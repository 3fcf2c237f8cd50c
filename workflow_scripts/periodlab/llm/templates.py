"""Prompt files. Premises, passages and replies go in as values, never as templates."""

import re
from pathlib import Path

from jinja2 import StrictUndefined, TemplateSyntaxError, meta
from jinja2.sandbox import SandboxedEnvironment

from periodlab.core.errors import UserError
from periodlab.llm.prompt_files import read_lines
from periodlab.llm.request import Message

# What `{{ user }}` and `{{ assistant }}` stand for. They start a new turn, so that a template can show worked examples.
_TURNS = {"user": "\0user\0", "assistant": "\0assistant\0"}


class Template:
    def __init__(self, path: Path, placeholders: tuple[str, ...]) -> None:
        environment, source = SandboxedEnvironment(undefined=StrictUndefined), "\n".join(read_lines(path))
        try:
            unknown = meta.find_undeclared_variables(environment.parse(source)).difference(placeholders)
            self.path, self._template = path, environment.from_string(source)
        except TemplateSyntaxError as error:
            raise UserError(f"{path}, line {error.lineno}: {error.message}; correct the template") from error
        if unknown:
            raise UserError(f"{path} has no placeholder named {min(unknown)}; use {', '.join(placeholders)}")

    def render(self, **values: object) -> str:
        try:
            return self._template.render(values).strip()
        except Exception as error:  # A user's template can raise anything.
            raise UserError(f"{self.path}: {error}; correct the template") from error


class ChatTemplate(Template):
    def __init__(self, path: Path, placeholders: tuple[str, ...]) -> None:
        super().__init__(path, (*placeholders, *_TURNS))

    def messages(self, **values: object) -> tuple[Message, ...]:
        texts = {name: value.replace("\0", "") for name, value in values.items() if isinstance(value, str)}
        parts = ["user", *re.split("\0(user|assistant)\0", self.render(**values | texts | _TURNS))]
        return tuple(
            Message("user" if role == "user" else "assistant", content.strip())
            for role, content in zip(parts[::2], parts[1::2], strict=True)
            if content.strip()
        )
