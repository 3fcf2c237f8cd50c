"""One spelling for what printers and models spell in many ways, chosen so that spaCy tokenises it well.

Each pattern starts with a literal and looks back from there, because that is many times faster to search for.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from periodlab.corpus.text.quotes import normalise_quotes

COMMON_CHARACTERS = {"’": "'", "‘": "'", "“": '"', "”": '"', "—": "--", "…": "...", "\t": " ", "_": "", "*": ""}
RARE_CHARACTERS = {
    **dict.fromkeys("‚‛‹›ʼʻ′´`", "'"),
    **dict.fromkeys("„‟«»″", '"'),
    **dict.fromkeys("―‒⸺⸻─", "--"),
    **dict.fromkeys("‐‑−", "-"),
    **dict.fromkeys("¹²³⁰⁴⁵⁶⁷⁸⁹†‡∣\ufffd", ""),
    "\x85": " ",
}
RARE = re.compile(r"[^\n -_a-~]")
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
TYPEWRITER_QUOTES = re.compile(r"``((?:[^`'\n]|'(?!'))*+'?)''")

_SPLIT_BY_SPACY = (
    "do does did is are was were has have had ca could may might must need ought sha should wo would ai dare"
)
_CONTRACTED_SUBJECTS = "I you he she it we they that there here who what where let"


def _after(words: str, then: str) -> str:
    """A pattern that holds just past any of `words` and `then`, in any letter case."""
    return "(?i:" + "|".join(rf"(?<=\b{word}{then})" for word in words.split()) + ")"


def _compile(rules: list[tuple[str, str]]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in rules]


PUNCTUATION = _compile(
    [
        (r"–(?<=\d–)(?=\d)", "-"),
        (r"–", "--"),
        (r"  +", " "),
        # A lone hyphen is a dash unless it is inside a word, which a line break may have split after it.
        (r"-(?<!--)(?!-)(?:(?<![\w']-)(?:(?!\d)|(?<![ (]-))|(?!'?\w| \w))", "--"),
        (r"--(?: ?-)*+", " -- "),
        (r"\. ?\.(?: ?\.)++", " ... "),
        (r"- (?<=[\w']- )(?=\w)", "-"),
        # Early e-texts type a dash as a hyphen. No compound ends in these words.
        (r"-(?<=\w\w-)(?=(?:and|but|the|I|he|she|we|they|which) )", " -- "),
        (r"  +", " "),
    ]
)
SPELLING = _compile(
    [
        (rf"-(?=(?i:day|night|morrow)){_after('to', '-')}", ""),
        (rf"-(?=stairs\b){_after('up down', '-')}", ""),
        (rf"-(?=(?:body|thing|where|one)\b){_after('any every some', '-')}", ""),
        (rf"-bye?\b(?:{_after('good', '-by')}|{_after('good', '-bye')})", "bye"),
        (r"'nt\b(?<=[a-z]'nt)", "n't"),
        (rf"'n't\b{_after('a', '.n.t')}", "in't"),
        (rf"'n't\b{_after('ha', '.n.t')}", "ven't"),
        (rf"'n't\b{_after('hav', '.n.t')}", "en't"),
        (rf"'n't\b{_after('wa', '.n.t')}", "sn't"),
        (r"'n't\b(?<=\w'n't)", "n't"),
        (r"n't\b(?<=\b[Aa]n't)", "in't"),
        (r"'er\b(?i:(?<=e'er)|(?<=\bo'er))", "ver"),
        (rf"'en\b{_after('e', '.en')}", "ven"),
        (rf"'(?=(?:ye|you)\b){_after('d', '.')}", "o "),
    ]
)
SPACED_CONTRACTION = re.compile(
    rf" (?=n't\b|'(?:ll|ve|re|[mds])\b)(?:(?=n)(?<=\w )|{_after(_CONTRACTED_SUBJECTS, ' ')})"
)
HAS_SPACED_CONTRACTION = re.compile(r"'(?:(?<= n')t|(?<= ')(?:ll|ve|re|[mds]))\b")
SHOUTED_CONTRACTION = re.compile(r"[A-Z](?<!\w\w)[A-Z]*N'T\b")
# spaCy parts n't only from the verbs that it lists.
UNLISTED_NEGATIVE = re.compile(rf"n't\b(?<=\wn't)(?!{_after(_SPLIT_BY_SPACY, 'n.t')})")
_VERBS = r"(?=(?:is|was|were|will|would|ai|wo)n't\b|(?:is|was|were|will|would)\b)"
ELIDED_IT = _compile(
    [
        (rf"'(?<!\w')t ?{_VERBS}", "it "),
        (rf"'(?<!\w')T ?{_VERBS}", "It "),
        # One mark often serves both as the opening quote and as the apostrophe.
        (rf'"t ?{_VERBS}', '"it '),
        (rf'"T ?{_VERBS}', '"It '),
    ]
)


def normalise(text: str) -> str:
    """Normalise one paragraph. Its line breaks become spaces."""
    return normalise_paragraphs([text])


def normalise_paragraphs(paragraphs: Iterable[str]) -> str:
    """One line for each paragraph, even if nothing is left of it."""
    text = unicodedata.normalize("NFC", "\n".join(paragraph.replace("\n", " ") for paragraph in paragraphs))
    for character, replacement in COMMON_CHARACTERS.items():
        text = text.replace(character, replacement)
    text = TYPEWRITER_QUOTES.sub(r'"\1"', text)
    text = TERMINAL_COLOUR.sub("", text)
    text = RARE.sub(lambda match: _plain(match[0]), text)
    text = _rewrite(text, PUNCTUATION)
    if "N'T" in text:
        text = SHOUTED_CONTRACTION.sub(lambda match: match[0].lower(), text)
    if HAS_SPACED_CONTRACTION.search(text):
        text = SPACED_CONTRACTION.sub("", text)
    text = _rewrite(text, SPELLING)
    text = "\n".join([normalise_quotes(line.strip()) for line in text.split("\n")])
    return UNLISTED_NEGATIVE.sub(" n't", _rewrite(text, ELIDED_IT))


def _rewrite(text: str, rules: list[tuple[re.Pattern[str], str]]) -> str:
    for pattern, replacement in rules:
        text = pattern.sub(replacement, text)
    return text


@cache
def _plain(character: str) -> str:
    if character in RARE_CHARACTERS:
        return RARE_CHARACTERS[character]
    if character.isspace():
        return " "
    # Controls, soft hyphens, joiners and other marks that do not print.
    if unicodedata.category(character).startswith("C"):
        return ""
    # Ligatures and the long s, but not fractions or symbols.
    return unicodedata.normalize("NFKC", character) if character.isalpha() else character
