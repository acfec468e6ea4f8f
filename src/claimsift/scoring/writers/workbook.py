"""The worklist as a workbook that is ready to hand over."""

import io
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from claimsift.artifact.model import Labels
from claimsift.errors import InputError
from claimsift.progress import stage
from claimsift.scoring.writers.cells import (
    SheetColumn,
    group_columns,
    longest,
    sheet_columns,
    write_text,
)
from claimsift.scoring.writers.outcome_column import add_drop_down, outcome_column

_MAX_CLAIMS = 1_048_575
_MAX_COLUMNS = 16_384
_MAX_CHARACTERS = 32_767
_OTHER_FORMATS = "write a .csv or .parquet file instead."
_ROWS_AT_ONCE = 2000
_CHARACTERS_ACROSS_A_PAGE = 200
_HEADER = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F5FA8"}
_CENTRED = {"align": "center"}
_REFERRED = {"bg_color": "#FDF0DC", "bottom": 1, "bottom_color": "#E6D5BA"}


class _Packed(io.BytesIO):
    """A buffer for the workbook's zip that is never closed."""

    def close(self) -> None:
        """Stay open: after a failure, XlsxWriter's zip writes again when it is collected."""


def check_rows(workbook: str, rows: int) -> None:
    if rows > _MAX_CLAIMS:
        raise InputError(
            f"{workbook}: a workbook holds {_MAX_CLAIMS:,} claims, and there are more.",
            _OTHER_FORMATS,
        )


def check_cells(workbook: str, batch: pa.Table, claims_before: int) -> None:
    """Refuse what XlsxWriter would cut off without a word."""
    if batch.num_columns > _MAX_COLUMNS:
        raise InputError(
            f"{workbook}: a workbook holds {_MAX_COLUMNS:,} columns, not {batch.num_columns:,}.",
            _OTHER_FORMATS,
        )
    limit = f"{workbook}: a workbook's cell holds {_MAX_CHARACTERS:,} characters"
    for name, cells in zip(batch.column_names, batch.columns, strict=True):
        if len(name) > _MAX_CHARACTERS:
            raise InputError(f'{limit}, and the name "{name[:40]}…" has more.', _OTHER_FORMATS)
        if cells.type in (pa.string(), pa.large_string()) and longest(cells) > _MAX_CHARACTERS:
            at = pc.index(pc.greater(pc.utf8_length(cells), _MAX_CHARACTERS), True).as_py()
            raise InputError(
                f'{limit}, and claim {claims_before + at + 1:,} has more in column "{name}".',
                _OTHER_FORMATS,
                name,
            )


def write_workbook(
    claims: pa.Table,
    path: Path,
    labels: Labels | None,
    groups: pa.Table | None = None,
    is_worklist: bool = True,
) -> None:
    """Write the claims, with the referred ones tinted and a drop-down of `labels`, and `groups`."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    outcome = outcome_column(claims, labels) if labels else None
    columns = sheet_columns(claims, outcome)
    packed = _Packed()
    with TemporaryDirectory(prefix=".", dir=path.parent, ignore_cleanup_errors=True) as folder:
        # Not a `with` block, which would go on to pack the workbook after Ctrl-C.
        book = Workbook(packed, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = book.add_worksheet("Worklist" if is_worklist else "Predictions")
        _lay_out(book, sheet, columns, len(claims))
        _fill(book, sheet, columns, claims["refer"] if is_worklist else _untinted(claims))
        if labels and outcome:
            add_drop_down(book, sheet, claims.column_names.index(outcome), len(claims), labels)
        if groups is not None:
            sheet, columns = book.add_worksheet("Groups"), group_columns(groups)
            _lay_out(book, sheet, columns, len(groups))
            _fill(book, sheet, columns, _untinted(groups))
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
    path.write_bytes(packed.getvalue())


def _untinted(rows: pa.Table) -> pa.ChunkedArray:
    return pa.chunked_array([pa.repeat(False, len(rows))])


def _lay_out(book: Any, sheet: Any, columns: list[SheetColumn], rows: int) -> None:
    for at, column in enumerate(columns):
        # What is typed into a blank cell of a text column stays text too.
        look = book.add_format({"num_format": "@"}) if column.number_format == "@" else None
        sheet.set_column(at, at, column.width, look)
        write_text(
            sheet,
            0,
            at,
            column.name,
            book.add_format(_HEADER | _CENTRED if column.centred else _HEADER),
        )
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, rows, len(columns) - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    sheet.set_landscape()
    sheet.set_margins(left=0.4, right=0.4)
    sheet.fit_to_pages(math.ceil(sum(c.width for c in columns) / _CHARACTERS_ACROSS_A_PAGE), 0)
    sheet.print_across()
    sheet.repeat_rows(0)
    sheet.repeat_columns(0)
    sheet.set_footer("&CPage &P of &N")


def _fill(book: Any, sheet: Any, columns: list[SheetColumn], refer: pa.ChunkedArray) -> None:
    writers: dict[type, Callable[..., Any]] = {
        str: partial(write_text, sheet),
        float: sheet.write_number,
        bool: sheet.write_boolean,
    }
    looks = [
        {"num_format": c.number_format, "text_wrap": c.wrapped, "valign": "top"}
        | ({"align": "fill"} if c.clipped else _CENTRED if c.centred else {})
        for c in columns
    ]
    plain = [book.add_format(look) for look in looks]
    tinted = [book.add_format(look | _REFERRED) for look in looks]
    starts = range(0, len(refer), _ROWS_AT_ONCE)
    with stage("Writing the workbook", len(starts)) as advance:
        for start in starts:
            rows = slice(start, start + _ROWS_AT_ONCE)
            claims = zip(refer[rows].to_pylist(), *(c.cells(rows) for c in columns), strict=True)
            for row, (referred, *values) in enumerate(claims, start + 1):
                formats = tinted if referred else plain
                for at, value in enumerate(values):
                    if value is not None:
                        writers[type(value)](row, at, value, formats[at])
                    elif referred:
                        sheet.write_blank(row, at, None, formats[at])
            advance()
