"""Regular expressions for the ways in which a word is spelt: Müller, Mueller and Muller."""

import re
import unicodedata
from functools import cache

# These letters have transliterations of their own, so `simplified` keeps them.
TRANSLITERATED = "äåæöøœüß"
# Unicode does not split these letters into a base and an accent.
_STROKED = dict(zip("łŁđĐðÐı", "lLdDdDi", strict=True))
# For each letter, an expression for the ways in which it may be written.
_SPELLINGS = {
    "ä": "[aäå]e?|æ",
    "æ": "ae?|[äæ]",
    "å": "[aäå]a?",
    "ö": "[oöø]e?|œ",
    "ø": "[oöø]e?|œ",
    "œ": "oe?|[öøœ]",
    "ü": "[uü]e?",
    "ß": "ss|ß",
    "a": "[aäå]",
    "o": "[oöø]",
    "u": "[uü]",
}
_LETTERS_OF_PAIRS = {"ae": "äæ", "aa": "å", "oe": "öøœ", "ue": "ü", "ss": "ß"}
# A pair of letters that may stand for one, or else any single character.
_UNIT = re.compile("|".join([*_LETTERS_OF_PAIRS, "."]))
# In a loose spelling, any run of the letters of one group stands for any other.
_INTERCHANGEABLE = ("aeouäåæöøœü", "sß", "lł", "dđð", "iı")
_IN_ASCII = str.maketrans(dict(zip("äåæöøœü", "aaaooou", strict=True)))


@cache
def _simplified_letter(letter: str) -> str:
    """Return a letter without its accents, unless it has a transliteration of its own."""
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if letter.lower() in TRANSLITERATED or not all(map(unicodedata.combining, marks)):
        return letter
    return _STROKED.get(base, base)


def simplified(text: str) -> str:
    """Remove accents, letter for letter, so that each position matches that in the NFC text."""
    if text.isascii():
        return text
    return "".join(map(_simplified_letter, unicodedata.normalize("NFC", text)))


def words_of(text: str) -> list[str]:
    """Split a text into its runs of letters and digits, as they are written."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text))


def spelling_key(text: str) -> str:
    """Return a key that the spellings of a text have in common."""
    letters = simplified("".join(words_of(text))).casefold().translate(_IN_ASCII)
    return re.sub("(?<=[aou])e", "", letters)


def any_spelling(word: str, gap: str = "") -> str:
    """Return an expression for a word in simplified text, with `gap` between its letters."""
    units, parts = _UNIT.findall(simplified(word).lower()), []
    for position, unit in enumerate(units, 1):
        part = gap.join(
            f"(?:{_SPELLINGS[letter]})" if letter in _SPELLINGS else re.escape(letter)
            for letter in unit
        )
        if unit in _LETTERS_OF_PAIRS:
            part = f"(?:{part}|[{_LETTERS_OF_PAIRS[unit]}])"
        elif unit in "aou" and position < len(units) and word.isalpha():
            # The stored Muller may be a Müller who lost the dots, and so be Mueller elsewhere.
            part += "e?"
        parts.append(part)
    return gap.join(parts)


def loose_spelling(word: str) -> str:
    """Return a simple expression that finds every spelling of a word, and some other words.

    It is for decomposed (NFD) text from which all but letters and digits have been removed.
    """
    parts: list[str] = []
    for letter in "".join(words_of(simplified(word))).lower():
        group = next((group for group in _INTERCHANGEABLE if letter in group), None)
        if group is None:
            parts.append(re.sub(r"\W", "", unicodedata.normalize("NFD", letter)))
        elif parts[-1:] != [f"[{group}]+"]:
            parts.append(f"[{group}]+")
    return "".join(parts)
