import uuid

import pytest

from tests.fixtures.fake_openai import FakeOpenAI
from tests.llm.novels import chapter_of


@pytest.fixture
def api(monkeypatch):
    """A service that never says the same thing twice, so equal texts can only have come from the store."""
    monkeypatch.setattr("periodlab.llm.remote.api.FIRST_PAUSE", 0.002)
    with FakeOpenAI(lambda body: f"{chapter_of(body)} {uuid.uuid4().hex}") as fake:
        yield fake
