"""Refuse Delta Lake, Hudi and Iceberg tables, whose Parquet files include superseded rows."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from claimsift.errors import InputError
from claimsift.reading.cells.table import NamedFile


def refuse_lake_table(source: NamedFile, subfolders: Iterable[Path] = ()) -> None:
    """Refuse a file or folder that is such a table, is part of one, or has one in `subfolders`."""
    for folder in (*_possible_roots(source.path.resolve()), *subfolders):
        if table_format := _table_format(folder):
            raise InputError(
                f'{source} has data of the {table_format} table "{folder.name}", '
                "whose files keep rows that were since changed or deleted.",
                "export the table's current rows as plain Parquet, to another folder.",
            )


def _possible_roots(path: Path) -> Iterator[Path]:
    """Yield the folder, and those above it for as long as it could be a table's subfolder."""
    folder = path if path.is_dir() else path.parent
    yield folder
    # Delta Lake can name subfolders with two random characters, in place of year=2024.
    while "=" in folder.name or len(folder.name) == 2 or folder.name in ("data", "_change_data"):
        folder = folder.parent
        yield folder


def _table_format(folder: Path) -> str | None:
    """Return the name of the table format whose metadata the folder holds, or None."""
    if os.path.lexists(folder / "_delta_log"):
        return "Delta Lake"
    if os.path.lexists(folder / ".hoodie"):
        return "Hudi"
    metadata = folder / "metadata"
    is_iceberg = os.access(metadata, os.R_OK) and any(metadata.glob("*.metadata.json*"))
    return "Iceberg" if is_iceberg else None
