"""What calamine does not tell about an .xlsx file: its size before loading, and its errors."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from claimsift.errors import InputError
from claimsift.io import limits
from claimsift.io.table import NamedFile

# For each row's index, the column's index and the text of its error values.
ErrorCells = dict[int, list[tuple[int, str]]]

_PLACE = rb"""\br=["']([A-Z]{1,3})([0-9]{1,9})["']"""
# A cell that has only a style takes no room.
_FILLED = re.compile(rb"<(?:\w+:)?c\s[^>]*?" + _PLACE + rb"[^>]*(?<!/)>")
_ERROR = re.compile(rb'<(?:\w+:)?c\s([^>]*\bt="e"[^>]*)(?<!/)>(?:[^#]{0,9000}?>(#[^<]{1,20})</)?')
_UNCALCULATED = re.compile(rb"<c\s([^>]*)><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>")


def check_archive(file: NamedFile) -> None:
    with zipfile.ZipFile(file.path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                f"{file} is a zip archive, but not an .xlsx workbook.",
                "unpack it, or save the claims as .xlsx or CSV.",
            )
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(file.name, unpacked, limits.WORKBOOK_BYTES, "bytes when unpacked")
        limits.check_packing(file.name, unpacked, file.path.stat().st_size)
        # The sizes above are only declared. A part that is longer fails its checksum.
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} is damaged")


def scan_sheet(path: Path, name: str) -> tuple[int, ErrorCells]:
    """The number of cells that calamine will allocate for a sheet, and its error values."""
    height = width = 0
    errors: ErrorCells = {}
    with zipfile.ZipFile(path) as archive:
        for xml in _xml_chunks(archive, _part(archive, name)):
            if places := _FILLED.findall(xml):
                letters, numbers = zip(*places, strict=True)
                width = max(width, *map(_column_number, set(letters)))
                height = max(height, *map(int, set(numbers)))
            found = _ERROR.findall(xml) if b't="e"' in xml else []
            if b"<f" in xml:
                found += [(tag, b"") for tag in _UNCALCULATED.findall(xml) if b'"str"' not in tag]
            for tag, text in found:
                if place := re.search(_PLACE, tag):
                    cell = _column_number(place[1]) - 1, text.decode() or "#CALC!"
                    errors.setdefault(int(place[2]) - 1, []).append(cell)
    return height * width, errors


def _part(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = {
        sheet.get("name"): link
        for sheet in sheets
        for key, link in sheet.items()
        if key.endswith("}id")
    }
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {entry.get("Id"): entry.get("Target", "") for entry in relations}[links[name]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _xml_chunks(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """The part's XML, cut between rows."""
    rest = b""
    with archive.open(part) as file:
        while data := file.read(limits.ROW_BYTES):
            rows, end, rest = (rest + data).rpartition(b"row>")
            yield rows + end
    yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
