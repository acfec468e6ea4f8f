"""Keep together the parts of a cell that make one value, such as the lines of an address.

A town or a sort code alone is shared by strangers, and must not link their claims. Folded text is
in lower case, without accents. `Values` is a pair of arrays: the position of each value's cell, and
the values.
"""

import re

import numpy as np
import pyarrow.compute as pc

from claimsift.links.values.accounts import ACCOUNT_AFTER_SORT_CODE, HAS_IBAN, SORT_CODE
from claimsift.links.values.folding import fold_text, fold_texts
from claimsift.links.values.texts import Values
from claimsift.reading.cells.arrays import matches_pattern

_BIC = r"^((bic|swift)[a-z /]*[ :.]+)?[a-z]{6}[0-9a-z]{2}([0-9a-z]{3})?$"
# The halves of one value, as folded text. No text may match both patterns of a pair.
_HALVES = (
    (f"^{SORT_CODE}$", f"^{ACCOUNT_AFTER_SORT_CODE}$"),
    # A flat and its street.
    (r"^([a-z]{1,9}\.? |#)?[0-9]{1,4}[a-z]?$", r"^[0-9][-0-9/]*[a-z]?,? [a-z]{2}"),
    (HAS_IBAN, _BIC),
    (_BIC, HAS_IBAN),
)

_UNIT_NAMES = (
    "flat|apt|apartment|unit|suite|ste|room|floor|fl|level|block|building|bldg|app?t|appartement|"
    "bat|batiment|etage|whg|wohnung|og|stock|top|piso|puerta|planta|andar|apto|piano|scala|int|"
    f"interno|lgh|bus|lok|{fold_text('кв|корп')}"
)
# A flat, floor or room with its number, as in "flat 2b" or "3rd floor".
_UNIT = re.compile(
    rf"\b(?:{_UNIT_NAMES})\W*(?:no\W*)?[a-z]?[0-9]+[a-z]?\b"
    rf"|\b[0-9]+(?:st|nd|rd|th|er|e|eme|o)?\W*(?:{_UNIT_NAMES})\b(?!\W*[0-9])"
    r"|[0-9]+(?:号室|階|室|楼|호)"
)
# British and Canadian postcodes, and then the common numeric forms.
_POSTCODE = re.compile(
    r"\b(?:[a-z]{1,2}[0-9][0-9a-z]? ?[0-9][a-z]{2}|[a-z][0-9][a-z] ?[0-9][a-z][0-9]"
    r"|[0-9]{5}-[0-9]{3,4}|[0-9]{2,4}-[0-9]{3,4}|[0-9]{3} [0-9]{2,3}|[0-9]{4,6})\b"
)
_HOUSE_NUMBER = re.compile(r"(?<![0-9a-z])[0-9]{1,5}[a-z]?(?![0-9a-z])")
_WORD = re.compile(r"[a-z]{3}|[^\W0-9a-z_]{2}")
# A long number before one of these words is a house number and no postcode.
_LONG_HOUSE_NUMBER = re.compile(
    r"^[0-9]+ .+ (?:st|street|rd|road|ave|avenue|blvd|boulevard|dr|drive|ln|lane|way|hwy|highway)\b"
    r"|^[0-9]+,? (?:rue|avenue|boulevard|route|chemin) "
)
# Districts such as "dublin 4" or "paris 15eme", whose number is not a house's.
_POSTAL_DISTRICT = re.compile(r"\bcedex\b|^(?:dublin|praha) [0-9]+$|^[a-z]+ [0-9]{1,2}(?:er?|eme)$")
STREET_ENDING = r" (?:road|rd|street|lane|avenue|close|drive)\.?\s*(?:;|$)"
# An email address, an IBAN or a phone, which is never a line of an address.
_OTHER_VALUE = re.compile(rf"@|{HAS_IBAN}|(?:[0-9][- ().]*){{10}}$|^\+")


def _is_street(text: str) -> bool:
    """Tell whether a folded text has a word and a number other than a postcode or a flat's."""
    if _POSTAL_DISTRICT.search(text) or not _WORD.search(text):
        return False
    if _LONG_HOUSE_NUMBER.search(text):
        return True
    return bool(_HOUSE_NUMBER.search(_POSTCODE.sub("", _UNIT.sub("", text))))


def _is_named_house(parts: list[str]) -> bool:
    """Tell by a postcode or a word for a street whether these are the lines of an address."""
    if any(re.search(STREET_ENDING, part) for part in parts):
        return True
    names = [part for part in parts if _WORD.search(part) and not re.search("[0-9]", part)]
    # One word beside a number is more likely a remark on an id.
    return len(" ".join(names).split()) > 1 and any(map(_POSTCODE.search, parts))


def split_addresses(text: str, separator: str) -> list[str]:
    """Split a text at a separator, but keep each flat, town and postcode with its street.

    >>> split_addresses("14 Oak Road; York; YO1 7HH; Flat 2; 3 Elm St", ";")
    ['14 Oak Road; York; YO1 7HH', 'Flat 2; 3 Elm St']
    """
    parts = [part for part in text.split(separator) if part.strip()]
    if len(parts) < 2:
        return [part.strip() for part in parts]
    folded = [fold_text(part).strip() for part in parts]
    is_other = [bool(_OTHER_VALUE.search(part)) for part in folded]
    is_street = [
        not other and _is_street(part) for part, other in zip(folded, is_other, strict=True)
    ]
    lines = [part for part, other in zip(folded, is_other, strict=True) if not other]
    if not any(is_street) and not _is_named_house(lines):
        return [part.strip() for part in parts]
    starts = []
    has_street = False
    for index, part in enumerate(folded):
        is_next_flat = bool(_UNIT.search(part)) and any(is_street[index + 1 : index + 2])
        is_next_address = has_street and (is_street[index] or is_next_flat)
        if index == 0 or is_other[index] or is_other[index - 1] or is_next_address:
            starts.append(index)
            has_street = False
        has_street = has_street or is_street[index]
    ends = [*starts[1:], len(parts)]
    return [
        separator.join(parts[start:end]).strip() for start, end in zip(starts, ends, strict=True)
    ]


def with_fragments_joined(values: Values, separator: str) -> Values:
    """Join the neighbours in a cell that are halves of one value, as they were written."""
    cells, texts = values
    if not (cells[:-1] == cells[1:]).any():
        return values
    folded = fold_texts(texts)
    for first, second in _HALVES:
        starts = np.flatnonzero(cells[:-1] == cells[1:])
        starts = starts[matches_pattern(folded.take(starts), first)]
        starts = starts[matches_pattern(folded.take(starts + 1), second)]
        if not len(starts):
            continue
        is_start = np.zeros(len(cells), bool)
        is_start[starts] = True
        # Each first half is replaced by the joined value, and the half after it is dropped.
        is_kept = ~np.roll(is_start, 1)
        joined = pc.binary_join_element_wise(texts.take(starts), texts.take(starts + 1), separator)
        cells = cells[is_kept]
        texts = pc.replace_with_mask(texts, is_start, joined).filter(is_kept)
        folded = pc.replace_with_mask(folded, is_start, fold_texts(joined)).filter(is_kept)
    return cells, texts
