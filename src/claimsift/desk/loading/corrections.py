"""Compare a claim that is sent again with the versions that the store has of it.

A cell that says something new is a correction. One that is merely written another way, or that
repeats a value since corrected, is not.

A claim's fields are its cells by column, and its number is the store's key for it. An erasure
removes a person's details from other claims' cells, and `struck_cells` keeps a hash of each cell as
it was before.
"""

import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from claimsift.desk.claim_ids import digests
from claimsift.desk.storage.bulk import rows_among
from claimsift.reading.cells.arrays import string_array
from claimsift.reading.cells.names import caseless, tidy_spelling
from claimsift.reading.cells.native import cell_text
from claimsift.reading.cells.numerals import parse_number
from claimsift.reading.columns.dates import parse_date
from claimsift.reading.parsing.times import parse_clock
from claimsift.store_schema import struck_cells, versions

Fields = dict[str, Any]

_CLAIMS_AT_ONCE = 20_000
_SECONDS_IN_A_DAY = 86_400
_BOOLEANS = {True: ("true", "wahr", "vrai", "waar"), False: ("false", "falsch", "faux", "onwaar")}


@dataclass(frozen=True)
class Correction:
    """A claim's next version, and the cells in which it differs from the last."""

    fields: Fields
    changed: Fields


@dataclass(frozen=True)
class VersionComparison:
    """By claim number: the new versions, and the claims that repeat a value since corrected."""

    corrections: dict[int, Correction]
    outdated: set[int]


def _numbers_in(text: str) -> set[float]:
    """Return the numbers that a text may stand for, with a decimal point or a decimal comma."""
    readings = parse_number(caseless(text)) or (math.nan, math.nan, "")
    # A spreadsheet keeps 15 digits of a fraction, and shows fewer in a file that it exports.
    return {
        value if value.is_integer() else float(f"{value:.12g}")
        # These are the readings with a decimal point and with a decimal comma.
        for value in readings[:2]
        if not math.isnan(value)
    }


def _moments_in(text: str) -> set[float]:
    """Return the dates, or else the time of day, that a text may stand for."""
    key = caseless(text)
    if (parsed := parse_date(key)) is not None:
        # These are the days since 1970 under each possible order of day, month and year.
        return {round(days, 5) for days in parsed[0][:3] if not math.isnan(days)}
    seconds = parse_clock(key)
    return set() if math.isnan(seconds) else {seconds / _SECONDS_IN_A_DAY}


def _notation(text: str) -> str:
    """Return the marks between a text's digits, with a mark for a year that comes first."""
    marks = "".join(sorted({mark for mark in text if not mark.isdigit()}))
    return f"Y{marks}" if text[:4].isdigit() and text[4:5] in ("-", "/") else marks


@lru_cache(maxsize=100_000, typed=True)
def same_cell(first: object, second: object) -> bool:
    """Return whether two cells say the same, although their files may write it differently.

    Columns that the model reads are stored in one form. The others are stored as they were written,
    so 12,5 must equal a workbook's 12.5. Two texts in one notation, such as the policy numbers
    2025.1 and 2025.10, are equal only letter for letter.
    """
    texts = [tidy_spelling(cell_text(value)) for value in (first, second)]
    if texts[0] == texts[1]:
        return True
    for value, other in ((first, texts[1]), (second, texts[0])):
        if isinstance(value, bool):
            return other.lower() in _BOOLEANS[value]
    are_texts = isinstance(first, str) and isinstance(second, str)
    if are_texts and _notation(texts[0]) == _notation(texts[1]):
        return False
    if _numbers_in(texts[0]) & _numbers_in(texts[1]):
        return True
    return are_texts and bool(_moments_in(texts[0]) & _moments_in(texts[1]))


def _is_rounded_copy(given: object, stored: object) -> bool:
    """Return whether `given` is the stored number as a spreadsheet rounds it, like 7.71903E+09."""
    if not isinstance(given, str) or not isinstance(stored, str) or "E+" not in given:
        return False
    digits = stored.replace(" ", "").removeprefix("+")
    mantissa = given.partition("E+")[0]
    decimals = len(mantissa[2:])
    return digits.isdecimal() and f"{float(digits):.{decimals}E}" == given.replace(",", ".")


def _differing(given: Fields, stored: Fields) -> Fields:
    """Return the given cells that say something other than the stored ones."""
    return {
        name: value
        for name, value in given.items()
        if value != stored.get(name)
        and not same_cell(value, stored.get(name))
        and not _is_rounded_copy(value, stored.get(name))
    }


def _outdated_names(
    given: Fields, changed: Fields, earlier: Sequence[Fields], guarded: Set[str]
) -> set[str]:
    """Return those of the changed columns that would go back to a value since corrected.

    That is so where the row repeats an earlier version, apart from columns that are new. A
    `guarded` column does not go back even if the row has news in other columns.
    """
    outdated: set[str] = set()
    for version in earlier:
        differing = _differing(given, version).keys() & version.keys()
        repeated = (changed.keys() & version.keys()) - differing
        outdated |= repeated & guarded if differing else repeated
    return outdated


def cell_digests(connection: sa.Connection, cells: Mapping[str, object]) -> list[int]:
    """Return a keyed hash of each cell together with its column's name."""
    texts = (f"{name}\x1f{tidy_spelling(cell_text(value))}" for name, value in cells.items())
    return digests(connection, string_array(texts)).tolist()


def _without_erased_words(
    connection: sa.Connection, given: Fields, stored: dict[int, str], struck: Sequence[Any]
) -> Fields:
    """Replace each cell that an erasure has changed before by the text that the erasure left.

    `stored` has the claim's JSON by version, and `struck` has its rows of `struck_cells`.
    """
    version_of = {row.digest: row.version for row in struck}
    replaced = dict(given)
    for name, digest in zip(given, cell_digests(connection, given), strict=True):
        if digest in version_of:
            replaced[name] = json.loads(stored[version_of[digest]])[name]
    return replaced


def compare_with_stored(
    connection: sa.Connection, given: Mapping[int, str], restore: bool, guarded: Set[str]
) -> VersionComparison:
    """Compare the fields that were given for each claim number, as JSON, with the stored ones.

    Columns that are not given keep their values. Values that repeat an earlier version come from
    an older export, and are no correction unless `restore` is set. The `guarded` columns never go
    back to such a value, even if the claim has news in other columns.
    """
    comparison = VersionComparison({}, set())
    numbers = list(given)
    for start in range(0, len(numbers), _CLAIMS_AT_ONCE):
        chosen = numbers[start : start + _CLAIMS_AT_ONCE]
        stored: dict[int, dict[int, str]] = defaultdict(dict)
        for row in rows_among(connection, versions.select(), versions.c.claim, chosen):
            stored[row.claim][row.version] = row.fields
        struck = defaultdict(list)
        for row in rows_among(connection, struck_cells.select(), struck_cells.c.claim, chosen):
            struck[row.claim].append(row)
        for number in chosen:
            *earlier, latest = (text for _, text in sorted(stored[number].items()))
            if given[number] == latest:
                continue
            fields, current = json.loads(given[number]), json.loads(latest)
            if number in struck:
                fields = _without_erased_words(connection, fields, stored[number], struck[number])
            if not (changed := _differing(fields, current)):
                continue
            replaced = [] if restore else [json.loads(text) for text in earlier]
            if outdated := _outdated_names(fields, changed, replaced, guarded):
                comparison.outdated.add(number)
            if corrected := {
                name: value for name, value in changed.items() if name not in outdated
            }:
                comparison.corrections[number] = Correction(current | corrected, corrected)
    return comparison
