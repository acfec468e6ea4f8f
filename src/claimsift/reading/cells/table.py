"""A table with every cell as text, and the lookup of its columns by name."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.reading.cells.arrays import matches_pattern
from claimsift.reading.cells.names import caseless, loose_name
from claimsift.wording import Text

Native = Mapping[str, frozenset[str]]

ONE_ROW_HINT = "join one row for each key, such as the latest or a sum, or add a column to the key."

_NEAR = 0.8
_MAX_LISTED = 40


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
    """What the user said about how a file is written. None means: work it out.

    `missing` has the words that mean blank.
    """

    sep: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    missing: Sequence[str] | None = None

    @property
    def missing_words(self) -> tuple[str, ...]:
        """`missing` as text, where a caller may have given one word, or numbers."""
        words = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
        return tuple(map(str, words or ()))


@dataclass(frozen=True)
class Origin:
    """The join that gave a column: in words, and as KEY=SOURCE after any that its key needs.

    `flags` is empty for a join that only a config can state. `as_of` is the column that dated the
    table's rows. `hindsight` marks a column that closes a version, or one of a table that has lost
    the rows which applied to some claims. A model file stores this.
    """

    description: str
    flags: tuple[str, ...] = ()
    as_of: str | None = None
    hindsight: Literal["closing", "overwritten"] | None = None


@dataclass(frozen=True)
class Table:
    """Claims as text. `cells` holds string columns without nulls: a blank cell is "".

    `rows` gives each claim's row number as the user sees it in the file. Messages state it unless
    `numbered` is false, as where `source` names a single claim.

    `native` has the columns that held real numbers or dates (in a workbook, frame or JSON), to
    which no decimal mark or date format applies. It maps each to its cells that were text.

    `origins` has the columns that a join added. `several` has those of them in which a claim has
    more than one value, each with an example. Such a cell holds the values, sorted, with "; "
    between them.

    `implied` has the settings that a desk's store gives for its own columns, by their names.
    """

    source: str
    cells: pa.Table
    rows: np.ndarray
    notices: tuple[Finding, ...] = ()
    native: Native = field(default_factory=dict)
    numbered: bool = True
    origins: Mapping[str, Origin] = field(default_factory=dict)
    several: Mapping[str, str] = field(default_factory=dict)
    implied: Mapping[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        return self.cells.schema.names

    def find(self, name: str) -> str | None:
        """The table's spelling of a column name, or None where it has no such column."""
        return find_name(name, self.names)

    def find_filled(self, name: str) -> str | None:
        """Like `find`, but a column with nothing in it is as good as absent."""
        found = self.find(name)
        return found if found and matches_pattern(self.cells[found], r"\S").any() else None

    def require(self, name: str) -> str:
        """Like `find`, but an absent column is an error that names any near match."""
        return self.require_all([name])[0]

    def require_all(self, names: Sequence[str]) -> list[str]:
        """Like `require`, with one error for all the absent columns."""
        return require_names(self.source, names, self.names)

    def refuse_several(self, names: Iterable[str | None], use: Text) -> None:
        """Refuse any of these columns that has several values for a claim, as unfit for `use`."""
        for name in filter(None, names if self.several else ()):
            if (found := self.find(name)) and found in self.several:
                raise InputError(
                    f'Column "{found}" has several values for one claim, so it cannot be '
                    + use
                    + f": {self.several[found]}.",
                    ONE_ROW_HINT,
                    found,
                )


def find_name(name: str, known: Sequence[str]) -> str | None:
    """The one spelling in `known` that matches `name`, exactly or else loosely."""
    if name in known:
        return name
    for key in (caseless, loose_name):
        wanted = key(name)
        matches = [spelling for spelling in known if key(spelling) == wanted]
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
        for name, spelling in zip(names, found, strict=True)
        if spelling is None or (spelling != name and spelling in names)
    ]
    if not absent:
        return [spelling for spelling in found if spelling is not None]
    spare = [spelling for spelling in known if spelling not in found]
    # A `row` is one claim of a request, and no file.
    wrong_file = row is None and len(absent) > max(len(names) / 2, 2)
    near = {
        name: match
        for name in absent[:_MAX_LISTED]
        if (match := _nearest(name, spare, or_part=not wrong_file))
    }
    subject = "there is no column" if len(absent) == 1 else "there are no columns"
    message = f"{source}: {subject} " + ", ".join(f'"{name}"' for name in absent) + "."
    if len(absent) == 1 and near:
        hint = f'did you mean "{near[absent[0]]}"?'
    elif near:
        hint = "did you mean " + ", ".join(f'"{b}" for "{a}"' for a, b in near.items()) + "?"
    elif len(names) == 1:
        hint = f"choose from {_listed(spare)}"
    else:
        hint = "add what is absent under that name, with its values. "
        hint += "If a new claim does not have such a column yet, train the model without it."
    if wrong_file and 2 * len(near) < len(absent):
        message += f" It lacks {len(absent)} of the {len(names)} that are needed"
        message += ", so it seems to be the wrong file."
        hint = f"check which file you gave. This one has {_listed(known, 8)}"
    raise InputError(message, hint, absent[0], row)


def _listed(names: Sequence[str], most: int = _MAX_LISTED) -> str:
    return ", ".join(names[:most]) + (", …" if len(names) > most else ".")


def _nearest(name: str, known: Sequence[str], or_part: bool) -> str | None:
    """The name that `name` could be a typing error for, or else the only one that it is part of."""
    wanted, spellings = loose_name(name), {loose_name(spelling): spelling for spelling in known}
    near = get_close_matches(wanted, spellings, n=1, cutoff=_NEAR)
    if not near and or_part:
        near = [
            key
            for key in spellings
            if min(len(key), len(wanted)) > 3 and (wanted in key or key in wanted)
        ]
    return spellings[near[0]] if len(near) == 1 else None
