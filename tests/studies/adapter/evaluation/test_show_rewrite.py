import re
from types import SimpleNamespace

import pytest

from periodlab.config.features import Features
from periodlab.grammar.method import read_lists
from periodlab.studies.adapter.evaluation import show_rewrite
from periodlab.studies.adapter.records import Delivered, write_records


@pytest.fixture
def show(tmp_path, monkeypatch, capsys):
    """On a scale whose position is the share of `shall` among the words."""
    column = 1 + read_lists(Features()).names().index("word:shall")
    scale = SimpleNamespace(
        position=lambda sums: sums[..., column] / sums[..., 0], modern_label="new", period_label="old"
    )
    monkeypatch.setattr(show_rewrite.Scale, "load", lambda _: scale)

    def run(*passages):
        write_records(tmp_path / "delivered", passages)
        show_rewrite.show_rewrite(tmp_path / "delivered", tmp_path, Features(), "<b>.txt", tmp_path / "page.html")
        return capsys.readouterr().out, (tmp_path / "page.html").read_text()

    return run


def test_it_says_how_far_the_text_moved_and_what_stayed(show):
    kept = "We saw <script>it</script>"
    said, page = show(
        Delivered(["We will go.", "It was late."], ["We shall go.", "It was late."]), Delivered([kept], [kept])
    )
    assert re.search(r"moved by \+0\.1\d \(a rough figure", said)
    assert "unchanged, in passage 1: It was late.\n  unchanged, passage 2: We saw" in said
    assert "We shall go. <mark>It was late.</mark>" in page
    assert "<script>" not in page and "<b>" not in page


def test_enough_passages_give_an_interval(show):
    sources = ["We will go now.", "It is very late."] * 5
    said, _ = show(*(Delivered([text], [text.replace("will", "shall")]) for text in sources))
    shift, low, high = map(float, re.findall(r"\+(\d\.\d\d)", said))
    assert 0 < low < shift == 0.12 < high < 0.25
