"""Where a text uses words that are later than the period, or any others that are sought."""

import re
import string
from collections import defaultdict

from periodlab.corpus.text.normalise import normalise
from periodlab.grammar.concordance import Concordance, Line
from periodlab.studies.adapter.evaluation.lexicon import Lexicon

_SPACES = str.maketrans(dict.fromkeys(string.punctuation, " "))


def later_lines(concordance: Concordance, lexicon: Lexicon) -> dict[str, list[Line]]:
    """By term, the commonest first. All of the text is read, not only its sample."""
    longest = {max(_words(term), key=len, default="") for term in lexicon.terms}
    found = defaultdict(list)
    for paragraph in range(len(concordance.paragraphs)):
        text, base = concordance.search(paragraph)
        # Few paragraphs can have a term, and the lexicon's own search is slow.
        if longest.isdisjoint(_words(text)):
            continue
        at = 0
        for term in lexicon.find(text):
            pattern = re.compile(r"(?<!\w)" + r"[\s-]*".join(map(re.escape, term.split())) + r"(?!\w)", re.IGNORECASE)
            # A term in capitals, such as `US`, is not its twin in small letters.
            matches = (match for match in pattern.finditer(text, at) if lexicon.find(match[0]))
            if match := next(matches, None):
                start, at = base + match.start(), match.end()
                found[term].append(concordance.line(start, base + at, concordance.is_speech(start)))
    return dict(sorted(found.items(), key=lambda item: -len(item[1])))


def phrase_lines(concordance: Concordance, phrase: str) -> list[Line]:
    return next(iter(later_lines(concordance, Lexicon([normalise(phrase)])).values()), [])


def _words(text: str) -> list[str]:
    return text.casefold().translate(_SPACES).split()
