"""Checks on quotes in delimited text.

Arrow's parser has no strict mode: after a stray quote it silently reads the next rows as one cell.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.errors import InputError
from claimsift.reading.cells.arrays import matches_pattern

_QUOTED = r'"(?:[^"]|"")*"'

# What the apostrophe of a guard goes before: at the start of a cell, and after a break in it.
# A spreadsheet may skip spaces before the sign, and reads full-width signs as plain ones.
FORMULA = r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])"
INNER_FORMULA = r"""[ "']*[=+\-@＝＋－＠]"""
# A spreadsheet that splits on semicolons or tabs overlooks a CSV's quotes, and so starts a new
# cell after each of these.
BREAKS = ";\t\r\n"


def whole_rows(data: bytes, sep: str) -> tuple[bytes, bytes]:
    """Split `data` after its last whole row, or before the first with a quote left open."""
    # A last carriage return may be half of a line end.
    end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
    if b'"' not in data:
        return data[:end], data[end:]
    mark = f"\\x{ord(sep):02x}"
    pad = "" if sep == " " else " *"
    bare = rf'(?:[^" {mark}\r\n][^{mark}\r\n]*)?'
    # A cell that only starts with a quoted word, such as "Bud" Smith.
    nickname = rf'"[^"{mark}\r\n]*"[^"{mark}\r\n][^{mark}\r\n]*'
    cell = f"{pad}(?:{_QUOTED}{pad}|{nickname}|{bare})"
    text = pa.scalar(data[:end], pa.binary())
    left = pc.replace_substring_regex(text, rf"\A(?:{cell}(?:{mark}{cell})*(?:\r\n?|\n))*", "")
    end -= len(left.as_py())
    rows = data[:end]
    if pad and (f"{sep} ".encode() in rows or b"\n " in rows or rows[:1] == b" ") and b' "' in rows:
        # Arrow takes a quote after a space for text.
        opening = rf'(?<![^{mark}\r\n]) *+("(?:[^"]++|"")*+")'
        rows = re.sub(opening.encode(), rb"\1", rows)
    return rows, data[end:]


def check_swallowed(source: str, cells: pa.Table, rows: np.ndarray, sep: str) -> None:
    """Refuse a cell that holds whole rows: two stray quotes in one column are valid CSV."""
    if cells.num_columns < 4:
        return
    for column in cells.columns:
        if not matches_pattern(column, r"[\r\n]").any():
            continue
        lines = np.asarray(pc.count_substring_regex(column, r"\r\n?|\n"))
        separators = np.asarray(pc.count_substring(column, sep))
        # Prose has a space after its commas.
        spaced = np.asarray(pc.count_substring(column, sep + " "))
        whole = (lines > 0) & (separators == lines * (cells.num_columns - 1)) & (spaced == 0)
        if whole.any():
            raise open_quote(source, int(rows[whole.argmax()]), "takes in the rows below it")


def open_quote(source: str, row: int, fault: str) -> InputError:
    hint = 'close or remove the quote. Inside quotes, a quote is written twice ("").'
    return InputError(f"{source}: row {row} opens a quote that {fault}.", hint, row=row)


def unguard(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Remove the apostrophes that keep a spreadsheet from running text as a formula."""
    if not pc.any(pc.match_substring_regex(column, rf"(?:\A|[{BREAKS}])'")).as_py():
        return column
    column = pc.replace_substring_regex(column, rf"\A'({FORMULA})", r"\1")
    return pc.replace_substring_regex(column, f"([{BREAKS}])'({INNER_FORMULA})", r"\1\2")
