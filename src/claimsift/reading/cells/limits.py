"""Limits on the size of input. The docs state the same figures."""

from claimsift.errors import InputError

# Limits on a table in memory: its rows, its cells and its bytes of text.
ROWS = 10_000_000
CELLS = 400_000_000
TEXT_BYTES = 4_000_000_000
# The rows of a source that is read one block at a time.
STREAMED_ROWS = 1_000_000_000
# The most columns in a table, characters in a cell, bytes in a row, and categories in a column.
COLUMNS = 5_000
CELL_CHARACTERS = 100_000
ROW_BYTES = 4_000_000
CATEGORIES = 50_000
# The text of one block of rows, once values that are stored only once have been expanded.
BATCH_BYTES = 250_000_000
# The most bytes that a workbook may unpack to, and the most cells in its sheet.
WORKBOOK_BYTES = 2_000_000_000
WORKBOOK_CELLS = 50_000_000

# The most that a compressed file may expand. Real claims compress about tenfold. The ratio applies
# only to files that unpack to more than GRACE_BYTES.
PACKING_RATIO = 200
GRACE_BYTES = 50_000_000


def check(source: str, count: int, limit: int, unit: str) -> None:
    """Raise an `InputError` if `count` exceeds `limit`.

    `unit` says what was counted, such as "rows".
    """
    if count > limit:
        raise InputError(
            f"{source} has more than {limit:,} {unit}, which is the limit.",
            "split it, or leave out the rows and columns that are not needed.",
        )


def check_packing(source: str, unpacked: int, packed: int) -> None:
    """Refuse a compressed file that expands implausibly. Both sizes are in bytes."""
    if unpacked > max(GRACE_BYTES, PACKING_RATIO * packed):
        raise InputError(
            f"{source} unpacks to more than {PACKING_RATIO} times its size, which is the limit.",
            "if it does hold claims, save them as plain CSV.",
        )


def long_cell(source: str, column: str | None, row: int, numbered: bool = True) -> InputError:
    """Return the error for a cell that is too long.

    The message states the row only if `numbered`.
    """
    place = [f"row {row}"] if numbered else []
    if column:
        place.append(f'column "{column}"')
    return InputError(
        f"{source}: {', '.join(place)} has a cell of more than {CELL_CHARACTERS:,} characters, "
        "which is the limit.",
        "shorten the cell, or look for a quote that is never closed.",
        column,
        row,
    )
