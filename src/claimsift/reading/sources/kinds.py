"""Define what a user can name as claims: a file, a frame, a database table, a stack or a join."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias, Union

from claimsift.reading.cells.table import NamedFile, Table
from claimsift.reading.databases.addresses import DatabaseTable, parse_database_address
from claimsift.reading.sources.join_dating import Dating

if TYPE_CHECKING:
    import pandas as pd

# The endings of the files that make up a SQLite database.
_SQLITE_COMPANIONS = ("", "-wal", "-shm", "-journal")


class ArrowStream(Protocol):
    """A polars DataFrame, a pyarrow Table, or any other frame that exports an Arrow stream."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


@dataclass(frozen=True)
class Stack:
    """Several sources, one below the other."""

    parts: tuple["Source", ...]


@dataclass(frozen=True)
class Join:
    """A table whose columns go to the claims whose `key` equals its `source_key`.

    `reading` overrides `ReadOptions` for this table. `as_of` names the column that dates its rows.
    It is False to ignore dates, and None to detect the column. `summarise` says whether a claim
    gets counts and totals of all its rows, and is None to detect that. `name` begins their names.
    """

    source: "Source"
    key: tuple[str, ...]
    source_key: tuple[str, ...]
    reading: dict[str, str] = field(default_factory=dict)
    as_of: str | Literal[False] | None = None
    summarise: bool | None = None
    name: str | None = None


@dataclass(frozen=True)
class Joined:
    """Claims and the tables joined to them.

    Attributes:
        codes: The key columns that must match exactly, including case and leading zeros.
        missing: Words that mean blank. A key that is one of them never matches.
        dating: How to read dates, for joins that take the row valid on each claim's date.
    """

    claims: "Source"
    joins: tuple[Join, ...]
    codes: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    dating: Dating | None = None


# A string is a path or a database's URL, and a list is a stack.
Source: TypeAlias = Union[
    str,
    os.PathLike,
    NamedFile,
    "pd.DataFrame",
    ArrowStream,
    Table,
    DatabaseTable,
    Stack,
    Joined,
    Sequence["Source"],
]


def resolve_source(source: Source) -> Source:
    """Return the source, with a list as a `Stack` and a URL or SQLite file as a `DatabaseTable`."""
    # A list of dicts or lists holds rows, and not sources. It is left for the reader to refuse.
    if isinstance(source, list | tuple) and source and not isinstance(source[0], dict | list):
        parts = tuple(map(resolve_source, source))
        return Stack(parts) if len(parts) > 1 else parts[0]
    # A `NamedFile` may be an upload, which must never be opened as a database.
    if isinstance(source, str | os.PathLike) and not isinstance(source, NamedFile):
        return parse_database_address(os.fspath(source)) or source
    return source


def single_file(source: Source) -> Path | None:
    """Return the path of a source that is one plain file, or else None."""
    source = resolve_source(source)
    return (
        Path(source) if isinstance(source, str | os.PathLike) and Path(source).is_file() else None
    )


def input_files(source: Source | None) -> list[Path]:
    """Return every file and folder that reading the source opens, so that none is overwritten."""
    source = None if source is None else resolve_source(source)
    if isinstance(source, Stack):
        return [path for part in source.parts for path in input_files(part)]
    if isinstance(source, Joined):
        return input_files(Stack((source.claims, *(join.source for join in source.joins))))
    if isinstance(source, DatabaseTable):
        return [Path(f"{source.file}{end}") for end in _SQLITE_COMPANIONS] if source.file else []
    return [Path(source)] if isinstance(source, str | os.PathLike) else []


def source_name(source: Source) -> str | None:
    """Return a short name for reports and models, with no folder, host or secret.

    A frame has none.
    """
    source = resolve_source(source)
    if isinstance(source, Stack):
        return stack_name([source_name(part) or "a frame" for part in source.parts])
    if isinstance(source, Joined):
        names = [source_name(join.source) or "a frame" for join in source.joins]
        return f"{source_name(source.claims) or 'a frame'} joined with {', '.join(names)}"
    if isinstance(source, DatabaseTable | NamedFile):
        return str(source)
    return Path(source).absolute().name if isinstance(source, str | os.PathLike) else None


def table_name(source: Source) -> str:
    """Return a word for a source's rows: its table, its file's name without endings, or "rows"."""
    source = resolve_source(source)
    if isinstance(source, Stack):
        return table_name(source.parts[0])
    if isinstance(source, DatabaseTable):
        return (source.table or "rows").rpartition(".")[2]
    return (source_name(source) or "").partition(".")[0] or "rows"


def stack_name(names: Sequence[str]) -> str:
    """Return a short name for stacked sources with these names."""
    return " + ".join(names if len(names) <= 3 else [names[0], f"{len(names) - 1} more files"])


def with_key_kinds(source: Source, codes: Iterable[str], missing: Iterable[str] = ()) -> Source:
    """Return a joined source with its `codes` and `missing` set. Others are returned unchanged.

    `codes` names the columns whose case and leading zeros count in a key. `missing` has the words
    that mean blank.
    """
    if not isinstance(source, Joined):
        return source
    return replace(source, codes=tuple(codes), missing=tuple(dict.fromkeys(missing)))
