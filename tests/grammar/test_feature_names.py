import pytest

from periodlab.core.errors import UserError
from periodlab.corpus.sample import Block, Passage
from periodlab.grammar.feature_examples import EXAMPLES
from periodlab.grammar.feature_names import example, example_parts, find_feature, full_name, near_features, plain_name
from periodlab.grammar.features import count_blocks
from periodlab.scoring.wording import named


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


@pytest.mark.parametrize("printed", [plain_name, full_name, named, str])
def test_every_feature_is_found_by_whatever_it_is_called(lists, printed):
    names = lists.names()
    assert [find_feature(printed(name).upper(), names) for name in names] == names


def test_a_pair_is_named_in_school_grammar():
    assert full_name("bigram:AUX_SCONJ") == "auxiliaries followed by a subordinating conjunction"
    assert full_name("bigram:PART_ADJ") == "uses of “to”, “not” or “'s” followed by an adjective"


@pytest.mark.parametrize(
    ("typed", "feature"),
    [
        (" *Upon* ", "word:upon"),
        ("passive", "agg:passives"),
        ("modals", "agg:modals"),
        ("Relative clause", "dep:relcl"),
        ("adjective noun", "bigram:ADJ_NOUN"),
        ("to, not or 's + determiner pairs", "bigram:PART_DET"),
        ("*Whilst*", "text:whilst"),
        ("hers", "text:hers"),
        ("Mark", "text:mark"),
        ("word  that", "text:word that"),
        ("text:passive", "text:passive"),
        ("later:airport", "text:airport"),
        ("verbs", "pos:VERB"),
        ("a", "word:a"),
    ],
)
def test_a_feature_is_found_as_people_spell_it(lists, typed, feature):
    assert find_feature(typed, lists.names()) == feature


@pytest.mark.parametrize(
    ("typed", "near"),
    [
        ("pasives", ["agg:passives"]),
        ("contraction", ["agg:negative_contractions"]),
        *((typed, []) for typed in ("whilst", "hers", "massive", "of a", "noun + adverbs pair")),
    ],
)
def test_a_near_miss_suggests_no_wrong_feature(lists, typed, near):
    assert near_features(typed, lists.names()) == near


@pytest.mark.parametrize("typed", ["", "?", "dep:nothing"])
def test_what_can_be_neither_counted_nor_sought_is_refused(lists, typed):
    with pytest.raises(UserError, match="is not a feature"):
        find_feature(typed, lists.names())
