"""A table as it came: every cell as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from claimsift.errors import InputError, nearest_hint
from claimsift.findings import Finding
from claimsift.io.names import caseless, loose_name

Native = Mapping[str, frozenset[str]]


@dataclass(frozen=True)
class NamedFile:
    """A file that messages call by `name` and not by its path, such as an upload."""

    path: Path
    name: str

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about how a file is written. None means: work it out."""

    sep: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    date_format: str | None = None


@dataclass(frozen=True)
class Table:
    """`cells` holds string columns without nulls: a blank cell is "".

    `rows` gives each claim's row number as the user sees it in the file, for messages.

    `native` names the columns that held real numbers or dates (in a workbook, frame or JSON),
    which no rule of a locale may touch, each with those of its cells that were text even so.
    """

    source: str
    cells: pa.Table
    rows: np.ndarray
    notices: tuple[Finding, ...] = ()
    native: Native = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(self.cells.schema.names)

    @property
    def names(self) -> list[str]:
        return list(self._names)

    def find(self, name: str) -> str | None:
        """The table's own spelling of a column name, or None where it has no such column."""
        return find_name(name, self._names)

    def require(self, name: str) -> str:
        """Like `find`, but an absent column is an error that names any near match."""
        return self.require_all([name])[0]

    def require_all(self, names: Sequence[str]) -> list[str]:
        """Like `require`, with one error for all the absent columns."""
        return require_names(self.source, names, self._names)


def find_name(name: str, known: Sequence[str]) -> str | None:
    if name in known:
        return name
    for key in (caseless, loose_name):
        wanted = key(name)
        matches = [own for own in known if key(own) == wanted]
        if len(matches) == 1:
            return matches[0]
    return None


def require_names(
    source: str, names: Sequence[str], known: Sequence[str], row: int | None = None
) -> list[str]:
    """The spelling in `known` of each of `names`."""
    found = [find_name(name, known) for name in names]
    # A column that is exactly one of the names never stands in for another as well.
    absent = [
        name
        for name, own in zip(names, found, strict=True)
        if own is None or (own != name and own in names)
    ]
    if not absent:
        return [own for own in found if own is not None]
    spare = {own.casefold(): own for own in known if own not in found}
    near = {
        name: spare[match]
        for name in absent[:40]
        for match in get_close_matches(name.casefold(), spare, n=1)
    }
    if len(absent) == 1 and (near or len(names) == 1):
        hint = nearest_hint(absent[0], spare.values())
    elif near:
        hint = "did you mean " + ", ".join(f'"{b}" for "{a}"' for a, b in near.items()) + "?"
    else:
        hint = "add what is absent under that name. Its cells may be blank."
    place = source if row is None else f"{source}, row {row}"
    subject = "there is no column" if len(absent) == 1 else "there are no columns"
    listed = ", ".join(f'"{name}"' for name in absent)
    raise InputError(f"{place}: {subject} {listed}.", hint, absent[0], row)
