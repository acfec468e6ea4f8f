"""Find the size and merged cells of a binary Excel workbook, which calamine does not report.

Each part of an .xlsb file is a series of records: a type, a length and that many bytes.
"""

import posixpath
import re
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path

from claimsift.reading.cells import limits
from claimsift.reading.cells.areas import Area
from claimsift.reading.cells.table import NamedFile
from claimsift.reading.files.xlsx import relationship_targets

# The type numbers of the records that describe a sheet and a merged cell.
_SHEET_RECORD = 156
_MERGED_CELL_RECORD = 176
# The type and the length of a merged cell's record, as they are written.
_MERGED_CELL_HEADER = b"\xb0\x01\x10"
# The length that marks an absent string.
_NO_STRING = 0xFFFFFFFF
# The record of a sheet's range. It captures the last row and the last column.
_RANGE_RECORD = re.compile(rb"\x94\x01\x10.{4}(.{4}).{4}(.{4})", re.DOTALL)


def check_xlsb_size(file: NamedFile) -> None:
    """Refuse huge sheets: calamine allocates a whole range, and ends the process if that fails."""
    cells = 0
    with zipfile.ZipFile(file.path) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.bin", name):
                with archive.open(name) as sheet:
                    if match := _RANGE_RECORD.search(sheet.read(1_024)):
                        bottom, right = (int.from_bytes(end, "little") for end in match.groups())
                        cells += (bottom + 1) * (right + 1)
    limits.check(file.name, cells, limits.WORKBOOK_CELLS, "cells")


def _variable_integer(content: bytes, start: int) -> tuple[int, int]:
    """Read a number of up to four bytes, with seven bits in each. Return it and where it ends."""
    number = 0
    for length, byte in enumerate(content[start : start + 4], 1):
        number |= (byte & 0x7F) << 7 * (length - 1)
        if byte < 0x80:
            return number, start + length
    raise EOFError("a record is cut short")


def _records(content: bytes, wanted: int) -> Iterator[bytes]:
    """Yield the content of each record of the `wanted` type."""
    position = 0
    while position < len(content):
        record_type, position = _variable_integer(content, position)
        length, position = _variable_integer(content, position)
        if record_type == wanted:
            yield content[position : position + length]
        position += length


def _string(record: bytes, start: int) -> tuple[str, int]:
    """Read a UTF-16 string that follows its length. Return it and where it ends."""
    (length,) = struct.unpack_from("<I", record, start)
    end = start + 4 + (0 if length == _NO_STRING else 2 * length)
    return record[start + 4 : end].decode("utf-16-le"), end


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> str:
    """Return the name of the archive's member that holds a sheet."""
    targets = relationship_targets(archive, "xl/_rels/workbook.bin.rels")
    for record in _records(archive.read("xl/workbook.bin"), _SHEET_RECORD):
        # After 8 bytes of state and id, the record has its relationship's id and then its name.
        relationship, end = _string(record, 8)
        if _string(record, end)[0] == sheet:
            return posixpath.normpath(posixpath.join("/xl", targets[relationship])).lstrip("/")
    raise KeyError(sheet)


def merged_xlsb_areas(path: Path, sheet: str) -> list[Area]:
    """Return the merged areas of a sheet."""
    with zipfile.ZipFile(path) as archive:
        content = archive.read(_sheet_part(archive, sheet))
    # Most sheets have no merged cell, and need not be walked record by record.
    if _MERGED_CELL_HEADER not in content:
        return []
    ranges = (struct.unpack("<4I", record) for record in _records(content, _MERGED_CELL_RECORD))
    return [Area(top, left, bottom, right) for top, bottom, left, right in ranges]
