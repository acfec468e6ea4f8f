"""Build the findings about cells that were read, though perhaps not as they were meant.

A finding, or notice, is a message for the user. A `CellCount` says how many cells have some trait,
and gives the first of them and the first few rows.
"""

from claimsift.codes import Code
from claimsift.findings import Finding, Severity
from claimsift.reading.columns.centuries import last_year_in
from claimsift.reading.columns.column import ColumnType
from claimsift.reading.columns.evidence import CellCount
from claimsift.reading.columns.units import cells_by_unit, mixed_unit_notices
from claimsift.wording import row_name, setting

# Findings with these codes are warnings. The others are for information.
_WARNING_CODES = ("error-cells", "odd-dates")
# The most groups of merged spellings that one message lists.
_MAX_GROUPS_NAMED = 5


def _notice(code: Code, name: str, message: str, hint: str, cells: CellCount) -> Finding:
    """Build a finding about some cells of the column `name`."""
    evidence: dict[str, float | str] = {"cells": cells.count, "row": cells.first.row}
    severity: Severity = "warning" if code in _WARNING_CODES else "info"
    return Finding(code, severity, name, message, hint, evidence)


def error_notice(name: str, cells: CellCount) -> Finding:
    """Report cells that hold a spreadsheet's error value."""
    message = (
        f'Column "{name}" has spreadsheet errors ({cells.count:,}, first {cells.first}), '
        "which were read as missing."
    )
    hint = "Mend or recalculate the formulas, and save the file again."
    return _notice("error-cells", name, message, hint, cells)


def merged_notice(name: str, groups: list[list[str]]) -> Finding:
    """Report spellings that were read as one value. `groups` lists them for each value."""
    named = (
        " and ".join(f'"{text}"' for text in group[:4]) for group in groups[:_MAX_GROUPS_NAMED]
    )
    unnamed = len(groups) - _MAX_GROUPS_NAMED
    more = f"; and {unnamed:,} more" if unnamed > 0 else ""
    message = f'Column "{name}" has spellings that were read as one: {"; ".join(named)}{more}.'
    hint = "If they are different codes, use " + setting("kind", f"{name}=code") + "."
    return Finding("codes-merged", "info", name, message, hint, {"values": len(groups)})


def _placeholder_notice(name: str, cells: CellCount) -> Finding:
    """Report placeholder dates, such as 9999-12-31, that were read as blank."""
    message = f'Column "{name}" has the placeholder date {cells.first}, which was read as blank.'
    if cells.count > 1:
        rows = ", ".join(map(row_name, cells.rows))
        if cells.count > len(cells.rows):
            rows += ", …"
        message += f" There are {cells.count:,} such cells, in rows {rows}."
    return _notice("odd-dates", name, message, "Fill in the real dates where you can.", cells)


def tag_notices(column_type: ColumnType, tags: dict[str, CellCount]) -> list[Finding]:
    """Return a finding for each trait that the parsers noted in a column's cells.

    `tags` counts the cells that have each trait: "error" for a spreadsheet's error value,
    "no-value" for a word such as "unknown", "placeholder" for a date that stands for a blank,
    "serial" and "unix" for dates written as numbers, "short-year" for a year of two digits, and
    "unit €" or the like for a unit.
    """
    name = column_type.name
    notices = []
    if "error" in tags:
        notices.append(error_notice(name, tags["error"]))
    if cells := tags.get("no-value"):
        message = f'Column "{name}" has {cells.first}. Such cells ({cells.count:,}) are missing.'
        hint = "If they mean 0, write 0." if column_type.kind == "number" else ""
        notices.append(_notice("words-as-missing", name, message, hint, cells))
    if cells := tags.get("placeholder"):
        notices.append(_placeholder_notice(name, cells))
    for tag, meaning in (("serial", "a spreadsheet's count of days"), ("unix", "Unix time")):
        if cells := tags.get(tag):
            message = f'Column "{name}" has {cells.first}, read as {meaning}.'
            notices.append(_notice("serial-dates", name, message, "", cells))
    if cells := tags.get("short-year"):
        last = last_year_in(column_type)
        message = (
            f'Column "{name}" has years of two digits, such as {cells.first}. '
            f"They were read as {last - 99} to {last}."
        )
        hint = "Write four digits for dates outside those years."
        notices.append(_notice("two-digit-years", name, message, hint, cells))
    return notices + mixed_unit_notices(name, cells_by_unit(tags))
