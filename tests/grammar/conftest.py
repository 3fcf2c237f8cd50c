import pytest

from periodlab.config.features import Features
from periodlab.grammar.method import read_lists
from periodlab.grammar.parsing.annotate import Annotator


@pytest.fixture(scope="session")
def annotate():
    return Annotator()


@pytest.fixture(scope="session")
def lists():
    return read_lists(Features())
