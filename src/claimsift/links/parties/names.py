"""Normalise the names of people and businesses.

All functions take folded text: lower case, without accents. A normalised name is its words,
separated by single spaces. Its qualifier is what was taken out of it but can still tell two parties
apart: the sex that a title shows, "junior" or "senior", or a business's legal form.
"""

import re
from functools import cache
from typing import NamedTuple

from claimsift.links.values.folding import fold_text

# Spaces and punctuation. Other characters, such as the vowel marks of Hindi, are parts of words.
_SEPARATORS = re.compile(r"[\x00-/:-@\[-`{-\x7f\u00a1-\u00bf\u2010-\u2027\u3001\u3002\u30fb]+")
_APOSTROPHES = re.compile("['`’]")

SEXES = MALE, FEMALE = "male", "female"
GENERATIONS = SENIOR, JUNIOR, THIRD, FOURTH = "senior", "junior", "third", "fourth"
# Words before a name, and the qualifier that each gives.
_TITLES = {
    **dict.fromkeys(
        ("mr", "mister", "sir", "herr", "monsieur", "senor", "sr", "signor", "dhr"), MALE
    ),
    **dict.fromkeys(("mrs", "ms", "miss", "frau", "mme", "mlle", "madame", "mevr"), FEMALE),
    **dict.fromkeys(("senora", "sra", "srta", "signora"), FEMALE),
    **dict.fromkeys(("dr", "doctor", "prof", "professor", "rev", "mx"), ""),
}
# Words after a name, and the qualifier that each gives.
_SUFFIXES = {
    **dict.fromkeys(("jr", "jnr", "junior", "ii"), JUNIOR),
    **dict.fromkeys(("sr", "snr", "senior"), SENIOR),
    "iii": THIRD,
    "iv": FOURTH,
    **dict.fromkeys(("esq", "phd", "mbe", "obe"), ""),
}
# A claims system has these where a person's name is not known.
_NOBODY = re.compile(
    "(the |an? )?(third party|other (driver|party)|police( officer)?|passer ?by|witness|passenger|"
    "driver|member of (the )?public|(name|details) (withheld|refused|not given|to follow))( [0-9])?"
)

# `normalise_person` changes a name only if this pattern matches it. It is in RE2's syntax.
UNTIDY_PERSON = "|".join(
    (
        "[^a-z ]|^ |  | $",
        f"^({'|'.join(_TITLES)})( |$)",
        f"(^| )({'|'.join(_SUFFIXES)})$",
        f"^({_NOBODY.pattern})$",
    )
)

_TRADE_ABBREVIATIONS = {
    "bros": "brothers",
    "ctr": "centre",
    "center": "centre",
    "intl": "international",
    "mtr": "motor",
    "mtrs": "motors",
    "svc": "service",
    "svcs": "services",
    "assoc": "associates",
    "saint": "st",
}
# The longest legal forms, such as "gmbh co kg" and "s de r l", have this many words.
_LEGAL_FORM_WORDS = 4


class NormalName(NamedTuple):
    """A normalised name, and its qualifiers separated by spaces."""

    name: str
    qualifier: str


def split_words(text: str) -> list[str]:
    """Split a text at spaces and punctuation. An apostrophe is dropped, as in O'Brien."""
    return _SEPARATORS.sub(" ", _APOSTROPHES.sub("", text)).split()


def normalise_person(text: str) -> NormalName:
    """Put the given names first, and take out titles and suffixes.

    >>> normalise_person("o'brien jr., mr john p.")
    NormalName(name='john p obrien', qualifier='junior male')
    """
    if _NOBODY.fullmatch(" ".join(split_words(text))):
        return NormalName("", "")
    qualifiers = set()
    parts = []
    for part in text.split(","):
        words = split_words(part)
        # A lone "sr" after a comma is "senior", and not the Spanish title.
        while words and words[0] in _TITLES and words != ["sr"]:
            qualifiers.add(_TITLES[words.pop(0)])
        # In "Ann Senior", the last word is the surname.
        while words and words[-1] in _SUFFIXES and (len(words[-1]) <= 3 or len(words) > 2):
            qualifiers.add(_SUFFIXES[words.pop()])
        if words:
            parts.append(" ".join(words))
    # The part before a comma is the surname.
    return NormalName(" ".join(parts[1:] + parts[:1]), " ".join(sorted(qualifiers - {""})))


@cache
def _legal_forms() -> frozenset[str]:
    """Return the legal forms of all countries, such as "ltd" and "gmbh", without punctuation."""
    from cleanco.clean import get_unique_terms

    return frozenset("".join(_business_words(fold_text(term))) for term in get_unique_terms())


def _business_words(text: str) -> list[str]:
    """Split a business's name into words, without "the" and "and", and with no abbreviations."""
    words = (word for word in split_words(text) if word not in ("the", "and"))
    return [_TRADE_ABBREVIATIONS.get(word, word) for word in words]


def normalise_business(text: str) -> NormalName:
    """Take the legal forms off the end of a business's name. The last one is its qualifier.

    >>> normalise_business("the smith bros. motor co. ltd")
    NormalName(name='smith brothers motor', qualifier='ltd')
    """
    words = _business_words(text)
    forms = []
    while size := _legal_form_size(words):
        forms.append("".join(words[-size:]))
        del words[-size:]
    return NormalName(" ".join(words), forms[0] if forms else "")


def _legal_form_size(words: list[str]) -> int:
    """Return how many of the last words spell a legal form, or 0. One word is always left."""
    for size in range(min(_LEGAL_FORM_WORDS, len(words) - 1), 0, -1):
        if "".join(words[-size:]) in _legal_forms():
            return size
    return 0
