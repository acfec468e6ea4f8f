"""List the other ways in which the words of a search may have been written in a claim.

The search's index ignores accents, so Müller is Muller there, and it splits words at apostrophes.
It does not know that Mueller is Müller, or that OBrien is O'Brien.
"""

import re
import unicodedata
from itertools import islice, product

_MAX_SPELLINGS = 16
_APOSTROPHES = "'’‘`´ʼ"
_WORD = re.compile(rf"(?:[^\W_]|[{_APOSTROPHES}])+")
_AS_TWO_LETTERS = str.maketrans({"ä": "ae", "ö": "oe", "ø": "oe", "ü": "ue", "å": "aa"})
_WITHOUT_APOSTROPHES = str.maketrans("", "", _APOSTROPHES)
# An e that may stand for an umlaut. At the end of a word, as in Sue or Joe, it seldom does.
_UMLAUT_E = re.compile(r"(?<=[aou])e\B")
# The start of a name such as OBrien, DAngelo or LEstrange.
_PREFIX = re.compile(r"^[odl](?=[^\W\d_]{3})")


def _word_spellings(word: str) -> list[str]:
    """Return a lower-case word, and then its other spellings."""
    spellings = (
        word,
        word.translate(_AS_TWO_LETTERS),
        _UMLAUT_E.sub("", word),
        word.replace("aa", "å"),
        word.translate(_WITHOUT_APOSTROPHES),
        _PREFIX.sub(r"\g<0>'", word),
    )
    return list(dict.fromkeys(spellings))


def other_spellings(text: str) -> list[str]:
    """Return up to 16 other spellings of a text's words, in lower case.

    >>> other_spellings("OBrien"), other_spellings("Müller"), other_spellings("Ann Mueller")
    (["o'brien"], ['mueller'], ['ann muller'])
    """
    words = _WORD.findall(unicodedata.normalize("NFC", text).lower())
    # The first combination is the text itself.
    combinations = islice(product(*map(_word_spellings, words)), 1, _MAX_SPELLINGS + 1)
    return list(map(" ".join, combinations))
