import pytest

from periodlab.config.features import Sample
from periodlab.corpus.sample import measured_prose
from periodlab.corpus.text.document import Document, Paragraph
from periodlab.corpus.text.normalise import normalise_paragraphs
from periodlab.corpus.text.old_printing import modernise_printing
from tests.fixtures.real_novels import book

OLD = (
    "Now my Uncle had a Mill at Dunwich, where his Servants liv'd in Idleness; and tho' Mr. Mill, his Neighbour, "
    "envy'd him, he wou'd give no Occasion of Offence. I carry'd my self to his Door with some Hopes, for I'd a "
    "Letter from Susan, and he'd an Ear for Flattery, which flattery I agree'd to furnish."
)


def test_capitals_and_elisions_are_undone_and_names_are_kept():
    assert measured_prose(Document((Paragraph(OLD.replace("Mr. Mill", "Mr. Ayres"), False, 1),)), Sample()) == (
        "Now my uncle had a mill at Dunwich, where his servants lived in idleness; and though Mr. Ayres, his "
        "neighbour, envied him, he would give no occasion of offence. I carried myself to his door with some hopes, "
        "for I'd a letter from Susan, and he'd an ear for flattery, which flattery I agreed to furnish."
    )
    assert "Mr. Mill" in modernise_printing(OLD)


@pytest.mark.parametrize("name", ["austen-emma", "carroll-alice", "melville-moby_dick", "chesterton-thursday"])
def test_later_books_are_untouched_whole_or_in_short_parts(name):
    text = normalise_paragraphs(book(name).split("\n\n"))
    parts = [text, *(text[start : start + 1200] for start in range(0, len(text), 1200))]
    assert [part for part in parts if modernise_printing(part) != part] == []
