"""Read the offsets from UTC that are written after times, such as the +02:00 of 14:30+02:00."""

import re

import numpy as np

from claimsift.reading.cells.distinct import dictionary_encode
from claimsift.reading.cells.table import Table

# The end of a time with a zone. It captures the offset's sign, hours and minutes.
_OFFSET = re.compile(
    r":\d\d(?:[.,]\d+)? ?(?:[ap]m ?)?"
    r"(?:(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?|z|utc|gmt)(?:\[.*\])?\s*$",
    re.IGNORECASE,
)


def any_known(offsets: np.ndarray | None) -> bool:
    """Return whether any time has an offset."""
    return offsets is not None and not np.isnan(offsets).all()


def utc_offsets(table: Table, name: str) -> np.ndarray:
    """Return each time's offset from UTC in days, or NaN where none is written."""
    texts, codes = dictionary_encode(table.cells[table.require(name)])
    offsets = np.full(len(texts), np.nan)
    for index, text in enumerate(texts.to_pylist()):
        if match := _OFFSET.search(text):
            minutes = int(match[2] or 0) * 60 + int(match[3] or 0)
            offsets[index] = (-minutes if match[1] == "-" else minutes) / 1440
    return offsets[np.asarray(codes)]
