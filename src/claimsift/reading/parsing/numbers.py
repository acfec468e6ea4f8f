"""A column's cells as numbers, under both decimal marks."""

from math import nan

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.reading.cells.arrays import matches_pattern
from claimsift.reading.cells.distinct import DistinctCells
from claimsift.reading.cells.names import caseless
from claimsift.reading.cells.numerals import MARKS, parse_number
from claimsift.reading.parsing.readings import ParsedValues, missing_tag

_BULK_UNITS = ("unit $", "unit €", "unit £")


def read_numbers(cells: DistinctCells) -> ParsedValues:
    values = np.full((2, len(cells)), nan)
    tags: dict[str, list[int]] = {}
    left = range(len(cells)) if isinstance(cells.texts, list) else _read_plain(cells, values, tags)
    for place, text in zip(left, cells.at(left), strict=True):
        key = caseless(text)
        tag = missing_tag(key)
        if tag is None:
            point, comma, tag = parse_number(key) or (nan, nan, "word")
            values[0, place] = point
            values[1, place] = point if cells.is_native(text) else comma
        if tag:
            tags.setdefault(tag, []).append(place)
    return ParsedValues(cells, MARKS, values, tags)


def _read_plain(cells: DistinctCells, values: np.ndarray, tags: dict[str, list[int]]) -> list[int]:
    """Read in bulk the cells that are digits and marks, in the first amount's currency if any.

    Returns the places of the others.
    """
    texts = pc.utf8_trim_whitespace(cells.texts)
    eligible = np.ones(len(cells), bool)
    units = (parse_number(caseless(text)) for text in cells.at(range(min(20, len(cells)))))
    unit = next((read[2] for read in units if read and read[2] in _BULK_UNITS), None)
    if unit:
        before, after = f"^[{unit[-1]}] ?", f"[ \u00a0]?[{unit[-1]}]$"
        eligible = matches_pattern(texts, before) ^ matches_pattern(texts, after)
        texts = pc.replace_substring_regex(texts, f"{before}|{after}", "")
    if cells.written:
        eligible = eligible & ~matches_pattern(texts, "[.,]")
    done = np.zeros(len(cells), bool)
    for index, (decimal, thousands) in enumerate((MARKS, MARKS[::-1])):
        if index and cells.written is not None:
            values[1] = values[0]
            break
        whole = rf"0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}(?:[{thousands}][0-9]{{3}}){{1,4}}"
        fits = eligible & matches_pattern(texts, rf"^-?(?:{whole})(?:[{decimal}][0-9]+)?$")
        bare = pc.replace_substring(texts.filter(fits), thousands, "")
        bare = pc.replace_substring(bare, ",", ".") if index else bare
        values[index, fits] = np.asarray(bare.cast(pa.float64())) + 0.0
        done |= fits
    if unit:
        tags[unit] = np.flatnonzero(done).tolist()
    return np.flatnonzero(~done).tolist()
