"""Normalise text, to decide when two spellings are the same column name or category."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

# Padding that fixed-width exports and web pages leave, and that nobody sees.
_INVISIBLE = dict.fromkeys(map(ord, "\0\u00ad\u200b\u200e\u200f\u2060\ufeff"))
# A "formula guard" is an apostrophe that keeps a spreadsheet from running a cell as a formula.
_GUARDED = ("'=", "'+", "'-", "'@")
# Captures a number's sign, whole part and fraction, without leading or trailing zeros.
# Three digits after a mark may be thousands, so such a value is left as it is written.
_NUMERAL = re.compile(r"(-?)0*([0-9]+)(?:[.,](?![0-9]{3}$)([0-9]*?)0*)?")


def tidy_spelling(text: str) -> str:
    """Return the text without stray spacing or a formula guard, and with accents composed."""
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    text = " ".join(text.split())
    return text[1:] if text.startswith(_GUARDED) else text


def caseless(text: str) -> str:
    """Return a key that ignores case, spacing, and the form of accents and full-width letters."""
    if text.isascii():
        return tidy_spelling(text).lower()
    # Turkish has two letters i, so its upper and lower case meet only without the dot.
    folded = tidy_spelling(unicodedata.normalize("NFKC", text)).casefold()
    return folded.replace("i\u0307", "i").replace("ı", "i")


@lru_cache(maxsize=4096)
def category_key(text: str) -> str:
    """Return the key under which spellings of one category are equal.

    It ignores what `caseless` does. Also, 7030, 07030 and 7030.0 are equal, as are "Ltd" and
    "Ltd.".
    """
    key = caseless(text)
    if numeral := _NUMERAL.fullmatch(key):
        sign, whole, fraction = numeral.groups()
        return f"{sign}{whole}.{fraction}" if fraction else sign + whole
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def level_key(text: str, exact: bool, exact_spellings: Collection[str] = ()) -> str:
    """Return the key under which spellings of one level (a column's distinct value) are equal.

    If the column is `exact`, or the text is one of its `exact_spellings`, only stray spacing is
    ignored. Otherwise this is the `category_key`.
    """
    if exact or (exact_spellings and tidy_spelling(text) in exact_spellings):
        return tidy_spelling(text)
    return category_key(text)


@lru_cache(maxsize=4096)
def loose_name(name: str) -> str:
    """Return the key under which "Claim date", "claim_date" and "ClaimDate" are one name."""
    return re.sub(r"[\s_:.\-]+", "", caseless(name))
