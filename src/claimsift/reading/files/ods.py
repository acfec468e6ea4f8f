"""Find the merged cells of an OpenDocument workbook, which the calamine reader does not report."""

import zipfile
from collections import defaultdict
from pathlib import Path
from xml.parsers import expat

from claimsift.reading.cells import limits
from claimsift.reading.cells.areas import Area

_CELLS = ("table:table-cell", "table:covered-table-cell")


def merged_areas(path: Path, source: str) -> dict[str, list[Area]]:
    """Return the merged areas of each sheet that has any, by the sheet's name."""
    finder = _MergeFinder(source)
    parser = expat.ParserCreate()
    parser.StartElementHandler = finder.start
    parser.EndElementHandler = finder.end
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        parser.ParseFile(content)
    return dict(finder.areas)


class _MergeFinder:
    """XML handlers that track each cell's position. Equal rows and cells are written only once."""

    def __init__(self, source: str) -> None:
        self.areas: defaultdict[str, list[Area]] = defaultdict(list)
        self._source = source
        self._sheet = ""
        self._depth = self._row = self._row_repeats = self._column = self._merged_cells = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        """Handle an opening tag."""
        if tag == "table:table":
            self._depth += 1
            if self._depth == 1:
                self._sheet, self._row = attributes.get("table:name", ""), 0
        elif self._depth != 1:
            # A drawing in a cell can hold a table of its own.
            return
        elif tag == "table:table-row":
            self._column, self._row_repeats = 0, _count(attributes, "rows-repeated")
        elif tag in _CELLS:
            self._add_cell(attributes)

    def end(self, tag: str) -> None:
        """Handle a closing tag."""
        if tag == "table:table":
            self._depth -= 1
        elif tag == "table:table-row" and self._depth == 1:
            self._row += self._row_repeats

    def _add_cell(self, attributes: dict[str, str]) -> None:
        """Record the cell's area if it is merged, and move past the cell and its repeats."""
        repeats = _count(attributes, "columns-repeated")
        height, width = _count(attributes, "rows-spanned"), _count(attributes, "columns-spanned")
        # An empty cell has no value to spread.
        if height * width > 1 and "office:value-type" in attributes:
            self._merged_cells += repeats * self._row_repeats
            limits.check(self._source, self._merged_cells, limits.ROWS, "merged cells")
            self.areas[self._sheet] += [
                Area(top, left, top + height - 1, left + width - 1)
                for top in range(self._row, self._row + self._row_repeats)
                for left in range(self._column, self._column + repeats)
            ]
        self._column += repeats


def _count(attributes: dict[str, str], name: str) -> int:
    """Return a repeat or span attribute, or 1 if it is absent or malformed."""
    text = attributes.get(f"table:number-{name}", "")
    return int(text) if text.isdecimal() and len(text) < 19 else 1
