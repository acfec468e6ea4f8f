"""Words that the user says mean blank, such as MISSINGVALUE or -5."""

import re
from collections.abc import Sequence

import numpy as np

from claimsift.reading.cells.arrays import matches_pattern
from claimsift.reading.cells.distinct import DistinctCells
from claimsift.reading.cells.names import caseless, category_key
from claimsift.reading.cells.numerals import parse_number
from claimsift.reading.columns.column import ColumnType
from claimsift.reading.parsing.readings import ParsedValues


def blank_words(cells: DistinctCells, words: Sequence[str]) -> DistinctCells:
    """The cells, with those that spell one of `words` blank. They match as categories do."""
    if not words:
        return cells
    keys = set(map(category_key, words))
    places: Sequence[int] = range(len(cells))
    if not isinstance(cells.texts, list):
        # Arrow first rules out the plain cells that lack even a word's first letters or digits.
        starts = (re.findall("[a-z0-9]+|$", key)[0] for key in keys)
        places = np.flatnonzero(
            matches_pattern(cells.texts, f"(?i)[^ -~]|{'|'.join(starts)}")
        ).tolist()
    found = zip(places, cells.at(places), strict=True)
    return cells.respelt({place: "" for place, text in found if category_key(text) in keys})


def blank_numbers(readings: ParsedValues, kind: ColumnType) -> ParsedValues:
    """The numbers, with those blank that equal a missing word: -999 also stands for -999.000."""
    parsed = filter(None, (parse_number(caseless(word)) for word in kind.missing))
    numbers = [point for point, comma, _ in parsed if point == comma]
    if not numbers:
        return readings
    usual, other = readings.values[::-1] if kind.decimal == "," else readings.values
    return readings.blanked(np.isin(np.where(np.isnan(usual), other, usual), numbers), "blank")
