"""Rows among the claims that are no claims: blanks, units, totals, repeated headers and notes.

Each is compared with the first rows of the file only, so block sizes never change the result.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from claimsift.codes import Code
from claimsift.findings import Finding
from claimsift.reading.cells.arrays import matches_pattern
from claimsift.reading.cells.distinct import ERROR_VALUES, distinct_cells
from claimsift.reading.cells.layout import Block, Rows, filled, is_figure, join_blocks
from claimsift.reading.cells.names import caseless, tidy_spelling
from claimsift.reading.cells.numerals import UNIT, parse_number
from claimsift.reading.cells.table import Table

# The rows left out, by the code of the notice that reports them.
Skipped = dict[str, list[int]]

_FOOT_ROWS = 20
_BLANK = r"^[\s\x00\x1a\x{a0}]*$"
_TOTAL = (
    r"(?:(?:grand|sub)[ -]?)?(?:totals?|totale?|totaal|totalt|total g[eé]n[eé]ral|sum|summe|suma"
    r"|somme|soma|gesamt(?:summe|ergebnis)?|razem|average|mean|count|итого|всего|合计|合計)"
    r"(?: claims| amount)?\s*:?\s*(?:\(.*\)|[0-9][0-9,. ]*(?: [a-z]+)?)?"
)
_UNIT = re.compile(
    rf"[\W_]+|[(\[].*[)\]]|(?:in )?(?:{UNIT})|[dmy]{{2,4}}\W[dmy]{{2,4}}\W[dmy]{{2,4}}|y(?:es)?/no?"
    r"|years?|yrs?|months?|weeks?|days?|hours?|h|count|number|text|date|id|code|units?"
)
_DESCRIPTIONS: dict[Code, str] = {
    "units-row": "gives units",
    "total-row": "is a total",
    "repeated-header": "repeats the header",
    "footer-rows": "is a note below the table",
}


@dataclass(frozen=True)
class _Profile:
    """The header, and the filled cells of each column in the first claims."""

    header: list[str]
    columns: list[list[str]]

    def has_digits(self, place: int) -> bool:
        cells = self.columns[place]
        return 2 * sum(re.search(r"\d", cell) is not None for cell in cells) > len(cells)

    def has_words(self, place: int) -> bool:
        cells = self.columns[place]
        return 2 * sum(not _is_amount(cell) for cell in cells) > len(cells)


def claims_only(
    blocks: Iterator[Block],
    header: Sequence[str],
    head: Rows,
    skipped: Skipped,
    reread: Callable[[], Iterator[Block]],
) -> Iterator[Block]:
    """The blocks without the rows that are no claims, which are added to `skipped`.

    `reread` reads the blocks anew, to add them up if the last row looks like their total.
    """
    width = len(header)
    rows = [[*map(tidy_spelling, row), *[""] * width][:width] for row in head]
    rows = [row for row in rows if any(row)]
    units = bool(rows) and _is_units(rows[0], rows[1:])
    rows = [row for row in rows[units:] if not _has_total_label(row) and len(filled(row)) > 1]
    columns = [[row[place] for row in rows if row[place]] for place in range(width)]
    profile = _Profile([caseless(name) for name in header], columns)
    foot = None
    for block in blocks:
        block = _without_extras(block, profile, skipped)
        if units and len(block.rows):
            skipped["units-row"] = [int(block.rows[0])]
            block, units = _part(block, 1, len(block.rows)), False
        if foot is not None:
            block = join_blocks([foot, block])
        cut = max(len(block.rows) - _FOOT_ROWS, 0)
        foot = _part(block, cut, len(block.rows))
        yield _part(block, 0, cut)
    if foot is not None:
        end = len(foot.rows)
        while end and width > 2 and rows and _is_note(_row(foot, end - 1), profile):
            end -= 1
            skipped.setdefault("footer-rows", []).insert(0, int(foot.rows[end]))
        if end and _is_bare_total(
            _row(foot, end - 1), foot.rows[end - 1], profile, skipped, reread
        ):
            end -= 1
            skipped.setdefault("total-row", []).append(int(foot.rows[end]))
        yield _part(foot, 0, end)


def margin_notices(skipped: Skipped) -> tuple[Finding, ...]:
    notices = []
    for code, what in _DESCRIPTIONS.items():
        if rows := skipped.get(code):
            more = f" So were {len(rows) - 1:,} more like it." if len(rows) > 1 else ""
            message = f"Row {rows[0]} {what}, not a claim, and was left out.{more}"
            evidence: dict[str, float | str] = {"row": rows[0], "rows": len(rows)}
            notices.append(Finding(code, "info", None, message, evidence=evidence))
    return tuple(notices)


def _part(block: Block, start: int, end: int) -> Block:
    rows = block.rows[start:end]
    ragged = {row: fields for row, fields in block.ragged.items() if row in rows}
    return Block(block.cells.slice(start, end - start), rows, ragged)


def _row(block: Block, index: int) -> list[str]:
    return [tidy_spelling(column[index].as_py()) for column in block.cells.columns]


def _label(name: str) -> str:
    """Arrow's pattern for a cell that is a total's label, or its column's name."""
    title = "".join(f"\\x{{{ord(letter):x}}}" for letter in name[:200]) or _TOTAL
    return rf"^[\s\x{{feff}}]*(?i:{_TOTAL}|{title})\s*$"


def _without_extras(block: Block, profile: _Profile, skipped: Skipped) -> Block:
    """The block without blank rows, totals and repeated headers, found by their first cell."""
    keep = np.ones(len(block.rows), bool)
    first = block.cells.column(0)
    blank = np.flatnonzero(matches_pattern(first, f"{_BLANK}|{_label(profile.header[0])}"))
    candidates: list[int] = []
    for name, column in zip(profile.header, block.cells.columns, strict=True):
        if not len(blank):
            break
        cells = column.take(blank)
        empty = matches_pattern(cells, _BLANK)
        if not empty.all():
            candidates += blank[matches_pattern(cells, _label(name))].tolist()
        blank = blank[empty]
    keep[blank] = False
    for index in sorted(candidates):
        row = _row(block, index)
        repeated = len(row) > 1 and [caseless(cell) for cell in row] == profile.header
        if repeated or _is_total(row, profile):
            keep[index] = False
            code = "repeated-header" if repeated else "total-row"
            skipped.setdefault(code, []).append(int(block.rows[index]))
    if keep.all():
        return block
    return Block(block.cells.filter(keep), block.rows[keep], block.ragged)


def _is_amount(cell: str) -> bool:
    return parse_number(caseless(cell)) is not None


def _has_total_label(row: Sequence[str]) -> bool:
    return re.fullmatch(_TOTAL, filled(row)[0].lower()) is not None


def reads_as_total(cells: Sequence[str]) -> bool:
    """Whether the filled cells of a row are a total's label and amounts."""
    return _has_total_label(cells) and all(map(_fits_a_total, cells[1:]))


def _is_total(row: Sequence[str], profile: _Profile) -> bool:
    """Whether a row is a label and amounts. A claim of a "Total" loss also has other words."""
    if not reads_as_total([cell for cell in row if cell]) or not any(profile.columns):
        return False
    label = next(place for place, cell in enumerate(row) if cell)
    lacks_words = any(profile.has_words(place) for place, cell in enumerate(row) if not cell)
    return profile.has_digits(label) or not profile.columns[label] or lacks_words


def _fits_a_total(cell: str) -> bool:
    key = caseless(cell).removesuffix(" claims")
    return _is_amount(key) or key in ERROR_VALUES or not any(map(str.isalnum, key))


def _is_bare_total(
    row: Sequence[str],
    number: int,
    profile: _Profile,
    skipped: Skipped,
    reread: Callable[[], Iterator[Block]],
) -> bool:
    """Whether a last row of amounts and blanks holds the sums of the claims above it."""
    if not any(profile.has_words(place) for place, cell in enumerate(row) if not cell):
        return False
    amounts = {at: parse_number(caseless(cell)) for at, cell in enumerate(row) if cell}
    stated = {place: np.array(read[:2]) for place, read in amounts.items() if read}
    if len(stated) < len(amounts):
        return False
    sums, claims = {place: np.zeros(2) for place in stated}, 0
    left_out = [other for rows in skipped.values() for other in rows]
    for block in reread():
        above = (block.rows < number) & ~np.isin(block.rows, left_out)
        table = Table("", block.cells.filter(above), block.rows[above])
        claims += len(table)
        for place in stated:
            cells = distinct_cells(table, table.names[place])
            read = (parse_number(caseless(text)) for text in cells.at(range(len(cells))))
            values = np.array([number[:2] if number else (0, 0) for number in read]).reshape(-1, 2)
            sums[place] += cells.counts @ np.nan_to_num(values)
    # One small sum, such as a count of 3, could be met by chance.
    met = [
        (np.isclose(sums[place], total, rtol=1e-7, atol=0.5) & (abs(total) >= claims)).any()
        for place, total in stated.items()
    ]
    return claims > 2 and 2 * sum(met) >= len(met)


def _is_units(row: Sequence[str], below: Rows) -> bool:
    if not below or any(is_figure(cell) for cell in row):
        return False
    over_figures = 0
    for place, cell in enumerate(row):
        column = [other[place] for other in below if other[place]]
        if any(map(str.isalnum, cell)) and caseless(cell) in map(caseless, column):
            return False
        if cell and column and all(is_figure(other) or _is_amount(other) for other in column):
            over_figures += 1
    known = [_UNIT.fullmatch(caseless(cell)) is not None for cell in row if cell and cell != "?"]
    return over_figures > 0 and bool(known) and sum(known) >= 0.7 * len(known)


def _is_note(row: Sequence[str], profile: _Profile) -> bool:
    """Words in the first cell of an otherwise empty row, or a label and its value."""
    cells = filled(row)
    if len(cells) == 2 and len(row) > 3:
        return cells[0].endswith(":")
    place = row.index(cells[0]) if len(cells) == 1 else None
    if place is None or any(profile.columns[:place]) or is_figure(cells[0]):
        return False
    spaces = max((cell.count(" ") for cell in profile.columns[place]), default=0)
    no_id = profile.has_digits(place) and not re.search(r"\d", cells[0])
    return no_id or cells[0].count(" ") > spaces or not any(map(str.isalnum, cells[0]))
