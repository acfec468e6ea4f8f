"""Scan an .xlsx file's XML for what the calamine reader does not report.

That is a sheet's size before it is loaded, its error values, and its uncalculated formulas.
"""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from claimsift.errors import InputError
from claimsift.reading.cells import limits
from claimsift.reading.cells.areas import Area
from claimsift.reading.cells.table import NamedFile

# The error value that stands in for a formula with no stored result.
_NOT_CALCULATED = "#CALC!"
# The archive member that identifies each workbook format.
_MAIN_PARTS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}

# A cell's reference, such as r="B7". It captures the column's letters and the row's number.
_REFERENCE = rb"""\br=["']([A-Z]{1,3})([0-9]{1,9})["']"""
# A cell that has only a style takes no room.
_FILLED = re.compile(rb"<(?:\w+:)?c\s[^>]*?" + _REFERENCE + rb"[^>]*(?<!/)>")
# A cell of the error type. It captures the attributes, and the value such as #DIV/0!.
_ERROR = re.compile(rb'<(?:\w+:)?c\s([^>]*\bt="e"[^>]*)(?<!/)>(?:[^#]{0,9000}?>(#[^<]{1,20})</)?')
# A cell with a formula. It captures the cell's attributes, the formula's, and the stored result.
_FORMULA = re.compile(
    rb"<(?:\w+:)?c\s([^>]*)>\s*<(?:\w+:)?f\b([^>]*)(?:/>|(?<!/)>[^<]*</[\w:]+>)"
    rb"\s*(?:<(?:\w+:)?(?:v|is>\s*<(?:\w+:)?t)\b[^>]*(?<!/)>([^<]*))?"
)
# The last cell of the range that an array formula fills.
_ARRAY_END = re.compile(rb"""\bref=["'][A-Z0-9]+:([A-Z]{1,3})([0-9]{1,9})["']""")
# A cell that shows a shared string. It captures the string's index.
_SHARED = re.compile(rb"""t=["']s["'][^>]*>\s*<(?:\w+:)?v>\s*([0-9]{1,18})""")
# The end of an entry in the table of shared strings.
_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si\s*/>")


@dataclass(frozen=True)
class SheetScan:
    """The rows, columns and bytes of shared text that calamine will allocate, and the errors."""

    height: int = 0
    width: int = 0
    text_bytes: int = 0
    errors: dict[Area, str] = field(default_factory=dict)


class _UncalculatedFormulas:
    """Collects the formulas that were never calculated.

    `calculated` says whether the workbook states that its formulas were calculated. If so, only
    formulas with no stored result count.
    """

    def __init__(self, calculated: bool) -> None:
        self._calculated = calculated
        self._without_results: list[Area] = []
        self._zero_results: list[Area] = []
        self._columns_with_results: set[int] = set()

    def add(self, xml: bytes) -> None:
        """Record the formulas in a chunk of a sheet's XML."""
        for tag, formula, result in _FORMULA.findall(xml):
            # An empty result is valid for a cell of the type "str" (text) or "e" (error).
            absent = not result and b'"str"' not in tag and b'"e"' not in tag
            if (self._calculated and not absent) or not (area := _area(tag, formula)):
                continue
            if absent:
                self._without_results.append(area)
            elif result in (b"", b"0"):
                self._zero_results.append(area)
            elif b'"e"' not in tag:
                self._columns_with_results.add(area.left)

    def uncalculated(self) -> list[Area]:
        """Return the cells of formulas that have no real result.

        A program that cannot calculate stores 0. So a 0 is trusted only if another formula in its
        column has a different result.
        """
        zeros = [area for area in self._zero_results if area.left not in self._columns_with_results]
        return self._without_results + zeros


def check_archive(file: NamedFile) -> str:
    """Check a zip archive's size and checksums, and return its format: "xlsx", "xlsb" or "ods"."""
    with zipfile.ZipFile(file.path) as archive:
        formats = [name for part, name in _MAIN_PARTS.items() if part in archive.namelist()]
        if not formats:
            raise InputError(
                f"{file} is a zip archive, but not an .xlsx, .xlsb or .ods workbook.",
                "unpack it, or save the claims as .xlsx or CSV.",
            )
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(file.name, unpacked, limits.WORKBOOK_BYTES, "bytes when unpacked")
        limits.check_packing(file.name, unpacked, file.path.stat().st_size)
        # The sizes above are only declared. A part that is longer fails its checksum.
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} is damaged")
    return formats[0]


def scan_sheet(path: Path, string_bytes: np.ndarray, name: str) -> SheetScan:
    """Scan the sheet called `name`. `string_bytes` comes from `shared_string_bytes`."""
    height = width = text_bytes = 0
    errors: dict[Area, str] = {}
    with zipfile.ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        formulas = _UncalculatedFormulas(_was_calculated(book))
        for xml in _xml_chunks(archive, _sheet_member(archive, book, name)):
            if places := _FILLED.findall(xml):
                letters, numbers = zip(*places, strict=True)
                width = max(width, *map(_column_number, set(letters)))
                height = max(height, *map(int, set(numbers)))
            used = np.fromiter(map(int, _SHARED.findall(xml)), np.int64)
            text_bytes += int(string_bytes[used[used < len(string_bytes)]].sum())
            for tag, text in _ERROR.findall(xml) if b't="e"' in xml else ():
                if area := _area(tag):
                    errors[area] = text.decode() or _NOT_CALCULATED
            if b"<f" in xml or b":f" in xml:
                formulas.add(xml)
    errors.update(dict.fromkeys(formulas.uncalculated(), _NOT_CALCULATED))
    return SheetScan(height, width, text_bytes, errors)


def shared_string_bytes(path: Path) -> np.ndarray:
    """Return the size of each string that cells share. calamine copies it for every cell."""
    with zipfile.ZipFile(path) as archive:
        parts = (name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml"))
        xml = re.sub(rb"^(?s:.*?)<(?:\w+:)?sst\b[^>]*>", b"", b"".join(map(archive.read, parts)))
    ends = np.fromiter((end.end() for end in _STRING_END.finditer(xml)), np.int64)
    return np.maximum(np.diff(ends, prepend=0) - len("<si><t></t></si>"), 0)


def _was_calculated(book: ElementTree.Element) -> bool:
    """Return False if the workbook asks to be calculated on opening, or was saved uncalculated."""
    return not any(
        settings.get("fullCalcOnLoad") in ("1", "true")
        or (settings.get("calcMode") == "manual" and settings.get("calcOnSave") in ("0", "false"))
        for settings in book.iterfind("{*}calcPr")
    )


def _area(tag: bytes, formula: bytes = b"") -> Area | None:
    """Return the cell of a tag, or all the cells that its array formula fills, or None."""
    if not (start := re.search(_REFERENCE, tag)):
        return None
    end = (b"array" in formula and _ARRAY_END.search(formula)) or start
    top, bottom = int(start[2]) - 1, int(end[2]) - 1
    return Area(top, _column_number(start[1]) - 1, bottom, _column_number(end[1]) - 1)


def _sheet_member(archive: zipfile.ZipFile, book: ElementTree.Element, name: str) -> str:
    """Return the name of the archive's member that holds the sheet called `name`."""
    sheets = book.iterfind(".//{*}sheet")
    links = {
        sheet.get("name"): link
        for sheet in sheets
        for key, link in sheet.items()
        if key.endswith("}id")
    }
    target = relationship_targets(archive, "xl/_rels/workbook.xml.rels")[links[name]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def relationship_targets(archive: zipfile.ZipFile, member: str) -> dict[str, str]:
    """Return the path that each relationship id in a workbook's .rels member points to."""
    relationships = ElementTree.fromstring(archive.read(member))
    return {entry.get("Id", ""): entry.get("Target", "") for entry in relationships}


def _xml_chunks(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """Yield a member's XML in chunks that end between rows."""
    rest = b""
    with archive.open(part) as file:
        while data := file.read(limits.ROW_BYTES):
            rows, end, rest = (rest + data).rpartition(b"row>")
            yield rows + end
    yield rest


def _column_number(letters: bytes) -> int:
    """Return the number of a column such as b"AB", with A as 1."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
