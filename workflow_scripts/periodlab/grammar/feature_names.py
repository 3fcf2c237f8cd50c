"""What each feature is called, for a reader who knows "adjective" but not "SCONJ"."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from periodlab.core.errors import UserError
from periodlab.grammar.feature_examples import EXAMPLES

# Before a word or phrase that is no feature, and is sought as it stands.
SOUGHT = "text:"
# Alone, and as one of two words in a row.
_PARTS_OF_SPEECH = {
    "NOUN": ("nouns", "noun"),
    "VERB": ("main verbs", "verb"),
    "ADJ": ("adjectives", "adjective"),
    "ADV": ("adverbs", "adverb"),
    "PRON": ("pronouns", "pronoun"),
    "DET": ("articles and other determiners", "determiner"),
    "ADP": ("prepositions and particles", "preposition"),
    "AUX": ("auxiliaries and forms of be", "auxiliary"),
    "CCONJ": ("coordinating conjunctions", "coordinating conjunction"),
    "SCONJ": ("subordinating conjunctions", "subordinating conjunction"),
    "PART": ("to, not and possessive 's", "“to”, “not” or “'s”"),
    "PROPN": ("proper names", "name"),
    "NUM": ("numbers", "number"),
    "INTJ": ("interjections", "interjection"),
    "PUNCT": ("punctuation marks", "punctuation"),
    "SYM": ("symbols", "symbol"),
    "X": ("unclassified words", "unclassified word"),
}
# Every label of spaCy's English parser, since a user's lists may hold any.
_DEPENDENCIES = {
    "relcl": "relative clauses",
    "acl": "clauses that complete a noun",
    "advcl": "clauses of time, cause or purpose",
    "ccomp": "reported clauses",
    "xcomp": "verbs that complete a verb",
    "mark": "words that open a subordinate clause",
    "conj": "items joined in a series",
    "cc": "words that join a series",
    "appos": "nouns in apposition",
    "amod": "adjectives attached to a noun",
    "advmod": "adverbs attached to a word",
    "ROOT": "main clauses",
    "acomp": "adjectives that complete a verb",
    "agent": "agents of a passive",
    "attr": "nouns after be",
    "aux": "auxiliaries of an active verb",
    "auxpass": "auxiliaries of a passive verb",
    "case": "possessive endings",
    "compound": "nouns that qualify a noun",
    "csubj": "clauses as subjects",
    "csubjpass": "clauses as subjects of a passive",
    "dative": "indirect objects",
    "dep": "unclassified constructions",
    "det": "determiners attached to a noun",
    "dobj": "direct objects",
    "expl": "there as a subject",
    "intj": "interjections in a clause",
    "meta": "asides outside the grammar",
    "neg": "negations",
    "nmod": "other words that qualify a noun",
    "npadvmod": "nouns used as adverbs",
    "nsubj": "subjects",
    "nsubjpass": "subjects of a passive",
    "nummod": "numbers attached to a noun",
    "oprd": "words that complete an object",
    "parataxis": "clauses set side by side",
    "pcomp": "clauses after a preposition",
    "pobj": "objects of a preposition",
    "poss": "possessives",
    "preconj": "both, either and neither before a series",
    "predet": "words before a determiner",
    "prep": "prepositions attached to a word",
    "prt": "particles of a phrasal verb",
    "punct": "punctuation in a clause",
    "quantmod": "words that qualify a number",
}
# Any other aggregate is called what its list calls it.
_AGGREGATES = {
    "modals": "modal verbs",
    "auxiliaries": "auxiliaries before a verb",
    "first_person": "first-person pronouns",
    "second_person": "second-person pronouns",
    "third_person": "third-person pronouns",
    "wh_words": "wh-words",
    "prepositions": "prepositional phrases",
    "negative_contractions": "contractions in n't",
    "verb_contractions": "contracted verbs",
}


def word_of(feature: str) -> str:
    """The word that a feature counts, or the phrase that is sought, or "" for anything else."""
    kind, _, name = feature.partition(":")
    return "" if kind not in ("word", "text") else "I" if name == "i" else name


def plain_name(feature: str) -> str:
    """Such as `“upon”`, `passives` or `adjective + noun`. No two of the shipped features share one."""
    kind, _, name = feature.partition(":")
    match kind:
        case "word" | "text":
            return f"“{word_of(feature)}”"
        case "pos":
            return _PARTS_OF_SPEECH.get(name, (f"words tagged {name}",))[0]
        case "bigram":
            return " + ".join(_PARTS_OF_SPEECH.get(tag, (tag,))[-1] for tag in name.split("_"))
        case "dep":
            return _DEPENDENCIES.get(name, f"words parsed as {name}")
    return _AGGREGATES.get(name, (name or kind).replace("_", " "))


def full_name(feature: str) -> str:
    """For a sentence, which has more room than a figure: `adjectives followed by a noun`."""
    if not feature.startswith("bigram:"):
        return plain_name(feature)
    first, _, second = plain_name(feature).partition(" + ")
    first = f"uses of {first}" if "," in first else re.sub("y$", "ie", first) + "s"
    article = "" if "," in second else "an " if second.startswith(tuple("aeiou")) else "a "
    return f"{first} followed by {article}{second}"


def example(feature: str) -> str:
    """An invented sentence that has the feature. A feature that is only in a user's own lists has none."""
    return "".join(example_parts(feature))


def example_parts(feature: str) -> tuple[str, str, str]:
    """The example's words before the feature, those that are counted, and those after."""
    before, hit, after = re.split(r"[\[\]]", EXAMPLES.get(feature, "[]"))
    return before, hit, after


def find_feature(typed: str, features: Sequence[str]) -> str:
    """The feature that a user means by its word, a name or its key, in any letter case, or else the words to seek."""
    if key := {feature.casefold(): feature for feature in features}.get(typed := typed.strip().casefold()):
        return key
    # Where two features share a name, the last of these ways of naming decides.
    spelt = {
        _loosely(name(key)): key for name in (_listed_as, _as_one_of_a_pair, full_name, plain_name) for key in features
    }
    wanted = _loosely(typed)
    for form in (wanted, wanted.removesuffix(" pairs"), f"{wanted}s", wanted.removesuffix("s")):
        # "hers" is not "her", nor "a" "as".
        if form and form in spelt and (form == wanted or not word_of(spelt[form])):
            return spelt[form]
    if not wanted or re.match("(pos|bigram|dep|agg):", typed):
        raise UserError(f"`{typed}` is not a feature that is counted; `periodlab score --features` lists them")
    return SOUGHT + " ".join(re.sub("^(text|later|word):", "", typed).strip(' *"“”').split())


def near_features(typed: str, features: Sequence[str]) -> list[str]:
    """Those whose names may have been meant. Never a word, nor a pair: each is one letter or word from another."""
    names = {_loosely(plain_name(key)): key for key in features if not key.startswith(("word:", "bigram:"))}
    wanted = _loosely(typed)
    near = [name for name in names if re.search(rf"\b{wanted.removesuffix('s')}s\b", name)]
    return [names[name] for name in near[:3] or get_close_matches(wanted, names, 1, 0.9)]


def _listed_as(feature: str) -> str:
    return feature.removeprefix("agg:") if feature.startswith("agg:") else ""


def _as_one_of_a_pair(feature: str) -> str:
    kind, _, name = feature.partition(":")
    return _PARTS_OF_SPEECH.get(name, ("",))[-1] if kind == "pos" else ""


def _loosely(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))
