"""Check the currencies and units of columns. Nothing converts them, so a column must keep to one.

`tags` counts a column's cells by what the parser noted in them. A unit's tag is like "unit €".
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import combinations

import numpy as np

from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.reading.cells.distinct import distinct_cells
from claimsift.reading.cells.table import Table
from claimsift.reading.columns.column import ColumnType, TypedColumns
from claimsift.reading.columns.evidence import CellCount, count_tags
from claimsift.reading.parsing.numbers import read_numbers
from claimsift.wording import Text, row_name, setting

# Signs, each with a currency that it can stand for. `parse_number` unifies the other spellings.
_SAME_CURRENCY = ({"kr", "sek"}, {"kr", "nok"}, {"kr", "dkk"}, {"元", "cny"}, {"元", "¥"})


class UnitError(InputError):
    """A column has several units, or another unit than it had in training."""


def cells_by_unit(tags: dict[str, CellCount]) -> dict[str, CellCount]:
    """Return the cells that have each currency or unit, in the order of their first rows."""
    ordered = sorted(tags.items(), key=lambda item: item[1].first.row)
    return {tag.removeprefix("unit "): cells for tag, cells in ordered if tag.startswith("unit ")}


def _are_same(first: str, second: str) -> bool:
    """Test whether two spellings can be the same unit, as "kr" and "sek" can."""
    return first == second or {first, second} in _SAME_CURRENCY


def _are_mixed(units: Iterable[str]) -> bool:
    """Test whether any two of the units differ."""
    return not all(_are_same(*pair) for pair in combinations(units, 2))


def _describe_unit(unit: str, cells: CellCount) -> str:
    """Name a unit and the rows that have it, for a message."""
    if cells.count == 1:
        return f"{unit} ({cells.first})"
    rows = ", ".join(map(row_name, cells.rows))
    if cells.count > len(cells.rows):
        rows += f" and {cells.count - len(cells.rows):,} more"
    return f"{unit} (rows {rows})"


def mixed_unit_notices(name: str, units: dict[str, CellCount]) -> list[Finding]:
    """Return a finding if a column has several units. `refuse_mixed_units` makes it an error."""
    if not _are_mixed(units):
        return []
    listed = " and ".join(_describe_unit(unit, cells) for unit, cells in units.items())
    rarest = min(units.values(), key=lambda cells: cells.count)
    message = f'Column "{name}" has values in {listed}, which cannot be compared.'
    evidence: dict[str, float | str] = {"cells": rarest.count, "row": rarest.first.row}
    hint = "Convert the column to one unit before it is used."
    return [Finding("mixed-units", "warning", name, message, hint, evidence)]


def refuse_mixed_units(
    source: str, findings: Iterable[Finding], needed: Collection[str], inputs: Collection[str] = ()
) -> None:
    """Raise an error if the findings report mixed units in a column that is used.

    `needed` names the columns that cannot be done without. `inputs` names the model's other
    columns, for which the hint also suggests dropping the column.
    """
    mixed = [
        finding
        for finding in findings
        if finding.code == "mixed-units" and (finding.column in needed or finding.column in inputs)
    ]
    if not mixed:
        return
    first = mixed[0]
    hint: Text = "convert each such column to one unit"
    if first.column not in needed:
        hint += ", or leave it out with " + setting("drop", first.column)
    faults = " ".join(str(finding.message) for finding in mixed)
    raise UnitError(f"{source}: {faults}", hint + ".", first.column, int(first.evidence["row"]))


def require_trained_unit(source: str, column_type: ColumnType, tags: dict[str, CellCount]) -> None:
    """Raise an error unless a column of later claims has one unit, which training also had."""
    units = cells_by_unit(tags)
    changed = {
        unit: cells
        for unit, cells in units.items()
        if column_type.units and not any(_are_same(unit, trained) for trained in column_type.units)
    }
    if changed:
        trained = " and ".join(column_type.units)
        listed = " and ".join(_describe_unit(unit, cells) for unit, cells in changed.items())
        raise UnitError(
            f'{source}: column "{column_type.name}" has values in {listed}, '
            f"but was in {trained} in training.",
            f"convert those values to {column_type.units[0]}, "
            "or train a model on claims in their unit. "
            "If the two are the same unit, write the numbers without it.",
            column_type.name,
            next(iter(changed.values())).first.row,
        )
    refuse_mixed_units(source, mixed_unit_notices(column_type.name, units), [column_type.name])


def with_units_of_rows(typed: TypedColumns, table: Table, kept: np.ndarray) -> TypedColumns:
    """Recheck the columns that have mixed units, in only the rows that the mask `kept` marks.

    A filter may have removed the rows in the other unit. The columns' units and the findings are
    updated.
    """
    mixed = [notice.column or "" for notice in typed.notices if notice.code == "mixed-units"]
    if not mixed or not kept.any():
        return typed
    table = replace(table, cells=table.cells.select(mixed).filter(kept), rows=table.rows[kept])
    columns = dict(typed.columns)
    notices = [notice for notice in typed.notices if notice.code != "mixed-units"]
    for name in mixed:
        units = cells_by_unit(count_tags(read_numbers(distinct_cells(table, name))))
        column_type = replace(columns[name].type, units=tuple(sorted(units)))
        columns[name] = replace(columns[name], type=column_type)
        notices += mixed_unit_notices(name, units)
    return TypedColumns(columns, tuple(notices))
