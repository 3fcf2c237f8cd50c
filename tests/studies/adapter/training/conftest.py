"""Tiny models with random weights, and pairs that they can learn."""

import pytest

from periodlab.config.models import TransformersModel
from tests.fixtures.random_model import save_tiny_model


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    def save(architecture="qwen3", **settings):
        folder = tmp_path_factory.mktemp(f"tiny {architecture}")
        save_tiny_model(folder, architecture, **{"initializer_range": 0.1} | settings)
        return TransformersModel(name="tiny", backend="transformers", model=str(folder), precision="fp32")

    return save


@pytest.fixture(scope="session")
def model(tiny):
    return tiny()
