"""The words of a column's name. They back up evidence from the values, in a few languages."""

import re

from claimsift.reading.cells.names import category_key

BIRTH_WORDS = r".*birth.*|born|dob|geb(?:urt|oorte).*|nascita|nas?cim.*nto|naissance"


def name_words(name: str) -> list[str]:
    """ClaimDate, claim_date and Claim date all give claim, date."""
    return re.findall(r"[^\W\d_]+", category_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def has_word(name: str, vocabulary: str) -> bool:
    """Whether a word of the name is, whole, one of the patterns in `vocabulary`."""
    return any(re.fullmatch(vocabulary, word) for word in name_words(name))
