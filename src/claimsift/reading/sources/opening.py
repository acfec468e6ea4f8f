"""Choose the reader for a source. A file's content decides that, not its name.

A `Sheet` is any opened source: its header, and an iterator over blocks of its rows as text.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from claimsift.errors import InputError
from claimsift.reading.cells.layout import Sheet
from claimsift.reading.cells.table import NamedFile, ReadOptions
from claimsift.reading.databases.addresses import DatabaseTable
from claimsift.reading.files.delimited import open_delimited
from claimsift.reading.files.frames import FRAME, open_frame, open_parquet
from claimsift.reading.files.lake_tables import refuse_lake_table
from claimsift.reading.files.signatures import STATISTICAL, kind_of
from claimsift.reading.sources.kinds import Source


def open_sheet(
    source: Source, options: ReadOptions, expect: Sequence[str], most_rows: int
) -> tuple[str, Sheet]:
    """Open one file, folder, frame or database table. Return its name for messages, and its sheet.

    `expect` has column names that help to find the header. `most_rows` limits a Parquet file.
    """
    if isinstance(source, DatabaseTable):
        from claimsift.reading.databases.tables import open_database

        return str(source), open_database(source)
    if not isinstance(source, str | os.PathLike):
        return FRAME, open_frame(source)
    file = source if isinstance(source, NamedFile) else NamedFile(Path(source), str(Path(source)))
    if os.path.isdir(file):  # noqa: PTH112
        from claimsift.reading.files.parquet_folder import open_parquet_folder

        return file.name, open_parquet_folder(file, most_rows)
    start = _first_bytes(file)
    if (file_format := kind_of(start)) and file_format in STATISTICAL:
        from claimsift.reading.files.statistical import open_statistical

        return file.name, open_statistical(file, file_format, options.encoding)
    # A zip archive (.xlsx, .xlsb, .ods), or the container of the old .xls format.
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from claimsift.reading.files.workbook import open_workbook

        return file.name, open_workbook(file, start.startswith(b"PK"), options, expect)
    # A CSV's first column could be named PAR1, so Parquet's usual next byte or its suffix must
    # confirm the signature.
    if start.startswith(b"PAR1\x15") or (start[:4] == b"PAR1" and file.name.endswith(".parquet")):
        # One file of a Delta Lake, Hudi or Iceberg table may hold rows that were since changed.
        refuse_lake_table(file)
        return file.name, open_parquet(file, most_rows)
    return file.name, open_delimited(file, options, expect)


def _first_bytes(file: NamedFile) -> bytes:
    """Return enough of a regular file's start to recognise its format."""
    path = file.path
    try:
        if path.exists() and not path.is_file():
            raise InputError(
                f"{file} is a pipe or device.", "give the name of a saved file of claims."
            )
        with path.open("rb") as stream:
            return stream.read(64)
    except OSError as error:
        message = f"{file} could not be opened: {error.strerror}."
        raise InputError(message, "check its name and folder.") from error
