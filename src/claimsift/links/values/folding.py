"""Fold text: remove differences of letter case, accents, digit scripts and look-alike letters."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from claimsift.links.values.texts import rewrite_where, transform_where
from claimsift.reading.cells.arrays import matches_pattern

# Cyrillic and Greek letters whose capitals look Latin. A transliterator goes by sound instead,
# and would turn the plate ВС into VS.
_LOOK_ALIKES = dict(
    zip("авеёкмнорстухіјѕαβεζηικμνορτυχ", "abeekmhopctyxijsabezhikmnoptyx", strict=True)
)
# Accents, Hebrew and Arabic vowel points, and the Arabic stretching stroke are optional in writing.
# The marks of other scripts, such as Hindi vowels and Japanese voicing, make another word.
_OPTIONAL_MARK = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u0652]")
# The sign in "n° 5", which stands for an o.
_DEGREE_AS_ORDINAL = re.compile(r"(?<=\bn)°")
# Japanese writers often type the long vowel mark as a hyphen between digits.
_LONG_VOWEL_AS_HYPHEN = re.compile("(?<=[0-9])ー(?=[0-9])")


class _SpacedNumerals(dict[int, str]):
    """A translation table that keeps the ½ of 12½ from running into the 12."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = f" {character} " if unicodedata.category(character) == "No" else character
        return self[code]


class _PlainCharacters(dict[int, str]):
    """A translation table from lower-case characters to their plain forms, filled on demand."""

    def __missing__(self, code: int) -> str:
        self[code] = _plain_character(chr(code))
        return self[code]


def _plain_character(character: str) -> str:
    """Return the plain form of a lower-case character, or "" if it is to be ignored."""
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if character.isspace():
        return "\n" if character == "\n" else " "
    # Unicode's categories: Cf and Cc are invisible, Nd is a digit, and Pd is a dash.
    if category in ("Cf", "Cc") or _OPTIONAL_MARK.match(character):
        return ""
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if category == "Pd" or character == "−":
        return "-"
    if name.startswith(("LATIN", "MODIFIER LETTER")):
        return anyascii(character).lower()
    if name.startswith("GREEK"):
        character = unicodedata.normalize("NFD", character)[0]
    return _LOOK_ALIKES.get(character, character)


_SPACED_NUMERALS = _SpacedNumerals()
_PLAIN_CHARACTERS = _PlainCharacters()


def fold_text(text: str) -> str:
    """Return a text in lower case, with plain letters, ASCII digits and plain hyphens."""
    composed = unicodedata.normalize("NFKC", text.translate(_SPACED_NUMERALS))
    plain = unicodedata.normalize("NFC", composed.casefold()).translate(_PLAIN_CHARACTERS)
    return _LONG_VOWEL_AS_HYPHEN.sub("-", _DEGREE_AS_ORDINAL.sub("o", plain))


def fold_texts(texts: pa.Array) -> pa.Array:
    """Fold each text, and remove the quote or the ".0" that a spreadsheet adds to a number."""
    plain = rewrite_where(pc.ascii_lower(texts), matches_pattern(texts, r"[^ -~]"), fold_text)
    plain = pc.ascii_trim(plain, " '\n")
    is_whole_number = matches_pattern(plain, r"^[0-9]+\.0$")
    return transform_where(
        plain, is_whole_number, lambda numbers: pc.utf8_slice_codeunits(numbers, 0, -2)
    )
