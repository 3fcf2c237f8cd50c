import pytest
from hypothesis import given
from hypothesis import strategies as st

from periodlab.corpus.listing.authors import author_keys

PEOPLE = [
    ["Brontë, Charlotte", "charlotte bronte", "BRONTE CHARLOTTE", "Bronte\u0308, Charlotte, 1816-1855", "C. Brontë"],
    ["Brontë, Anne", "Anne Brontë (1820–49)", "Anne Bronte [d. 1849]"],
    ["H. G. Wells", "Wells, H.G.", "HG Wells", "Wells, H. G. (Herbert George), 1866-1946", "Herbert George Wells"],
    ["G. H. Wells"],
    ["Fitz-James O’Brien", "O'Brien, Fitz James", "Fitzjames O Brien"],
    ["Le Fanu, Joseph Sheridan", "Joseph Sheridan LeFanu", "J. Sheridan Le Fanu", "Le Fanu, J. S."],
    ["Bjørnson, Bjørnstjerne", "Bjornstjerne Bjornson"],
    ["Savage, Les, Jr.", "Les Savage Jr", "Les Savage, Jr."],
    ["Besant, Walter and Rice, James", "James Rice & Walter Besant"],
    ["Толстой, Лев", "лев толстой"],
    ["Eliot, George [pseud.]", "George Eliot", "Eliot, George [Mary Ann Evans] (1819-1880)", "George Eliot (pseud.)"],
    ["Sir Walter Scott", "Scott, Walter", "Scott, Sir Walter", "Scott, Walter, Sir, 1771-1832", "Scott"],
    ["Mrs. Gaskell", "Gaskell, Elizabeth", "Gaskell"],
    ["Bronte"],
    ["Mark Tarn (tarn.example)", "Tarn, Mark"],
    ["Lord, Walter", "Walter Lord"],
    ["Author A"],
    ["Author B"],
    ["Author 1"],
    ["Author 12"],
    ["Author 21"],
    ["Author 1001"],
    ["model-2024-05"],
    ["model-2025-03"],
]


def test_each_person_has_one_key_of_their_own():
    names = [name for spellings in PEOPLE for name in spellings]
    keys = author_keys(names)
    found = [[name for name, other in zip(names, keys, strict=True) if other == key] for key in dict.fromkeys(keys)]
    assert found == PEOPLE
    assert keys[0] == "bronte charlotte"


@pytest.mark.parametrize("name", ["", " ", "Anonymous", "anon.", "[Unknown]", "Unknown author", "N/A", "?"])
def test_nobody_has_the_empty_key(name):
    assert author_keys([name, "Ouida"]) == ["", "ouida"]


def test_initials_that_fit_two_people_join_neither():
    assert len(set(author_keys(["C. Kingsley", "Charles Kingsley", "Charlotte Kingsley"]))) == 3


@given(st.lists(st.text("abé ,.-&'", max_size=8) | st.text(max_size=8), max_size=6))
def test_keys_do_not_depend_on_the_order_of_the_list(names):
    assert author_keys(names[::-1]) == author_keys(names)[::-1]
