import pytest

from periodlab.core.code_hash import _parse, reachable

CODE = 'def rate(count, words=0):\n    return f"""{count / words:.2f}\n""", None\n'


def test_comments_docstrings_and_layout_do_not_count():
    reworded = '"""Rates."""\n' + CODE.replace(":\n", ':  # Per word.\n    """A rate."""\n\n', 1).replace("(", "(\n")
    assert _parse(reworded) == _parse(CODE)


@pytest.mark.parametrize(
    "edit", [("=0", "=0.0"), ("=0", "=False"), ("=0", ""), ("2f", "3f"), ("}\n", "}\n\n"), ("None", "[]")]
)
def test_any_change_of_meaning_counts(edit):
    assert _parse(CODE.replace(*edit)) != _parse(CODE)


def test_asking_twice_finds_the_same_modules():
    first = reachable("periodlab.grammar.merge")
    assert "counts.py" in {path.name for path in first}
    assert reachable("periodlab.grammar.merge") == first


def test_the_hash_is_the_one_that_python_3_11_gives():
    """Or a study would be run again whenever Snakemake's Python changed."""
    assert _parse(CODE)[0].startswith("762cb0d83934972e")
