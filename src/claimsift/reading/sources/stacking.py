"""Several sources read as one table, with their columns matched by name."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.reading.cells import limits
from claimsift.reading.cells.concatenation import with_columns
from claimsift.reading.cells.table import Table, find_name
from claimsift.reading.databases.addresses import DatabaseTable
from claimsift.reading.sources.kinds import Source, Stack, source_name
from claimsift.reading.sources.scan import TablePass
from claimsift.wording import FILE_STEP, abbreviate_list

_MAX_NAMED = 8


class StackScan:
    """Reads each part in turn. A column in `expect` must be in every part, or in none."""

    in_memory = False

    def __init__(
        self, stack: Stack, expect: Sequence[str], open_part: Callable[[Source], TablePass]
    ) -> None:
        _refuse_repeats(stack)
        self.source = source_name(stack) or ""
        self._stack, self._expect, self._open = stack, expect, open_part
        self._read: list[Table] = []

    @property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(name for part in self._read for name in part.names))

    def __iter__(self) -> Iterator[Table]:
        for number, source in enumerate(self._stack.parts, 1):
            scan, spellings = self._open(source), None
            for part in scan:
                if spellings is None:
                    self._require_expected(part)
                    spellings = _spellings(part.names, self._names)
                    limits.check(
                        self.source,
                        len({*self._names, *spellings.values()}),
                        limits.COLUMNS,
                        "columns",
                    )
                    empty = replace(part, cells=part.cells.schema.empty_table(), rows=part.rows[:0])
                rows = part.rows + number * FILE_STEP
                yield replace(_renamed(part, spellings), source=self.source, rows=rows)
            self._read.append(_renamed(scan.finish(empty), spellings or {}))

    def _require_expected(self, part: Table) -> None:
        for name in self._expect if self._read else ():
            having, lacking = sorted((self._read[0], part), key=lambda t: t.find(name) is None)
            if having.find(name) and not lacking.find(name):
                raise InputError(
                    f'{lacking.source} has no column "{name}", which {having.source} has.',
                    "give it that name in every file. Its cells may be blank.",
                    name,
                )

    def finish(self, table: Table) -> Table:
        notices = [notice for part in self._read for notice in notices_of(part)]
        # Other sources lack a store's columns of outcomes, so those are only kept out of a model.
        dropped = [name for part in self._read for name in part.implied.get("drop", ())]
        table = replace(table, implied={"drop": tuple(dropped)} if dropped else {})
        return replace(with_columns(table, self._names), notices=(*notices, *self._differences()))

    def _differences(self) -> list[Finding]:
        lacking: dict[tuple[str, ...], list[str]] = {}
        names = self._names
        for part in self._read:
            if absent := tuple(name for name in names if name not in part.names):
                lacking.setdefault(absent, []).append(part.source)
        first = set(self._read[0].names)
        return [
            Finding(
                "stacked-columns",
                # Later files often add columns, as a worklist does. To lose one is suspect.
                "warning" if first.intersection(absent) else "info",
                absent[0] if len(absent) == 1 else None,
                f"Blank for the claims of {abbreviate_list(sources, _MAX_NAMED)}, "
                "where there is no such column: "
                + abbreviate_list([f'"{name}"' for name in absent], _MAX_NAMED)
                + ".",
                "If a column has another name there, rename it.",
                {"columns": len(absent), "files": len(sources)},
            )
            for absent, sources in lacking.items()
        ]


def notices_of(table: Table) -> list[Finding]:
    """A table's notices, each with its name, for when it is one of several."""
    return [replace(each, message=f"{table.source}: " + each.message) for each in table.notices]


def _spellings(names: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """Each name as the earlier parts spell it."""
    spellings: dict[str, str] = {}
    free = [name for name in known if name not in names]
    for name in names:
        spellings[name] = name if name in known else find_name(name, free) or name
        if spellings[name] != name:
            free.remove(spellings[name])
    return spellings


def _renamed(part: Table, spellings: dict[str, str]) -> Table:
    cells = part.cells.rename_columns([spellings[name] for name in part.names])
    native = {spellings.get(name, name): written for name, written in part.native.items()}
    return replace(part, cells=cells, native=native)


def _refuse_repeats(stack: Stack) -> None:
    seen: set[Path | DatabaseTable] = set()
    for part in stack.parts:
        if isinstance(part, str | os.PathLike | DatabaseTable):
            place = part if isinstance(part, DatabaseTable) else Path(os.path.realpath(part))
            if place in seen:
                raise InputError(
                    f"{part} is given twice.", "its claims would count twice: keep one."
                )
            seen.add(place)
