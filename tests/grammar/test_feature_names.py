import pytest

from periodlab.core.errors import UserError
from periodlab.corpus.sample import Block, Passage
from periodlab.grammar.feature_examples import EXAMPLES
from periodlab.grammar.feature_names import example, example_parts, find_feature, plain_name
from periodlab.grammar.features import count_blocks


def test_every_feature_has_a_name_of_its_own_without_a_tag(lists):
    names = [plain_name(feature) for feature in lists.names()]
    assert len(set(names)) == len(names)
    assert not [name for name in names if "_" in name or ":" in name or (name != "“I”" and not name.islower())]
    assert plain_name("bigram:ADJ_NOUN") == "adjective + noun"


def test_every_example_has_its_feature(lists, annotate):
    names = lists.names()
    assert set(names) <= set(EXAMPLES)
    counts = count_blocks([Block((Passage(example(name)),), 1, 0, 1) for name in names], lists, annotate).sum(axis=1)
    assert [name for row, name in enumerate(names) if not counts[row, 1 + row]] == []
    assert example_parts("word:upon") == ("She laid it ", "upon", " the table.")


@pytest.mark.parametrize(
    ("feature", "name"),
    [
        ("word:whilst", "“whilst”"),
        ("agg:archaic_pronouns", "archaic pronouns"),
        ("bigram:NUM_NOUN", "number + noun"),
        ("dep:dobj", "direct objects"),
        ("dep:novel", "words parsed as novel"),
    ],
)
def test_a_users_own_feature_has_a_name(feature, name):
    assert (plain_name(feature), example(feature)) == (name, "")


def test_every_feature_is_found_by_its_name_and_its_key(lists):
    names = lists.names()
    assert [find_feature(plain_name(name).upper(), names) for name in names] == names
    assert [find_feature(name, names) for name in names] == names


@pytest.mark.parametrize(
    ("typed", "feature"),
    [
        (" *Upon* ", "word:upon"),
        ("passive", "agg:passives"),
        ("modals", "agg:modals"),
        ("Relative clause", "dep:relcl"),
        ("adjective noun", "bigram:ADJ_NOUN"),
        ("to/not/'s + the/a/this pairs", "bigram:PART_DET"),
        ("verbs", "pos:VERB"),
        ("a", "word:a"),
    ],
)
def test_a_feature_is_found_as_people_spell_it(lists, typed, feature):
    assert find_feature(typed, lists.names()) == feature


@pytest.mark.parametrize(("typed", "hint"), [("hers", "“herself”"), ("contractions", "contractions in n't"), ("", "")])
def test_what_is_not_counted_is_refused_with_a_hint(lists, typed, hint):
    with pytest.raises(UserError, match=f"is not a feature.*{hint}"):
        find_feature(typed, lists.names())
