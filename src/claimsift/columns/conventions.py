"""Which decimal mark or order of dates a column has: from its cells, a setting or the model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from claimsift.codes import Code
from claimsift.columns.column import ColumnType
from claimsift.columns.dates import ISO, YEAR_FIRST, check_format, order_of
from claimsift.columns.evidence import CellCount, FormatEvidence
from claimsift.errors import InputError
from claimsift.findings import Finding, Severity
from claimsift.io.distinct import Cell
from claimsift.io.numerals import MARKS, MONEY
from claimsift.io.table import ReadOptions
from claimsift.wording import joined, setting

_WORDS = {
    ".": "a decimal point",
    ",": "a decimal comma",
    "%d/%m/%Y": "the day first",
    "%m/%d/%Y": "the month first",
    "%y/%m/%d": "the year first",
}


@dataclass(frozen=True)
class ResolvedFormat:
    """The convention to read a column by, its type as a model should store it, and notices."""

    convention: str
    type: ColumnType
    notices: tuple[Finding, ...]


def check_options(options: ReadOptions) -> None:
    if options.decimal not in (None, *MARKS):
        hint = "give " + setting("decimal") + ' a point (".") or a comma (",").'
        raise InputError(f'"{options.decimal}" is not a decimal mark.', hint)
    if options.date_format is not None:
        check_format(options.date_format)


def resolve_formats(
    source: str,
    columns: Sequence[tuple[ColumnType, FormatEvidence]],
    options: ReadOptions,
    scoring: bool,
) -> list[ResolvedFormat]:
    """Choose each number and date column's convention. One column may decide another's."""
    fits = [_fitting(source, kind, evidence, options, scoring) for kind, evidence in columns]
    shown = [(kind, fit[0]) for (kind, _), fit in zip(columns, fits, strict=True) if len(fit) == 1]
    settled = []
    for (kind, evidence), fit in zip(columns, fits, strict=True):
        notices = _tag_notices(kind.name, evidence)
        known = fit[0] if len(fit) == 1 else None
        if known is None and (cell := evidence.ambiguous_cell(fit)):
            others = [(other, way) for other, way in shown if way in fit]
            known, notice = _break_tie(source, kind, evidence, fit, cell, others, scoring)
            notices += notice
        if scoring:
            stored = kind
        elif kind.kind == "date":
            stored = replace(kind, date_format=options.date_format or known or ISO)
        else:
            marks = {way for _, way in shown if way in MARKS}
            stored = replace(kind, decimal=known or (marks.pop() if len(marks) == 1 else None))
        settled.append(ResolvedFormat(known or fit[0], stored, notices))
    return settled


def _stored(kind: ColumnType) -> str | None:
    return kind.decimal if kind.kind == "number" else order_of(kind.date_format or "")


def _setting_for(kind: ColumnType, convention: str) -> str:
    return setting("decimal" if kind.kind == "number" else "date_format", convention)


def _cell_error(source: str, kind: ColumnType, cell: Cell, fault: str, hint: str) -> InputError:
    message = f'{source}: column "{kind.name}" has {cell}, ' + fault + "."
    return InputError(message, hint, kind.name, cell.row)


def _fitting(
    source: str, kind: ColumnType, evidence: FormatEvidence, options: ReadOptions, scoring: bool
) -> list[str]:
    """The conventions that read every cell of the column."""
    if cell := evidence.unread:
        hint = "correct the cell, or leave it blank."
        if kind.kind == "date":
            hint += " If dates are written so, describe them with " + setting("date_format") + "."
        if not scoring:
            hint += " For codes or labels, use " + setting("kind", f"{kind.name}=category")
            hint += "; to leave the column out, " + setting("drop", kind.name) + "."
        fault = "which is not a date" if kind.kind == "date" else "which is not a usable number"
        raise _cell_error(source, kind, cell, fault, hint)
    misfits = evidence.misfits
    given = (options.decimal if kind.kind == "number" else options.date_format) or ""
    said = given if given in MARKS else order_of(given)
    if said is not None:
        if said in misfits:
            fault = "which does not fit " + _setting_for(kind, given)
            hint = "correct the cell, or change or leave out that setting."
            raise _cell_error(source, kind, misfits[said].first, fault, hint)
        return [said]
    fit = [way for way in evidence.conventions if way not in misfits]
    if not fit:
        usual = min(evidence.conventions, key=lambda way: misfits[way].count)
        other = next(way for way in evidence.conventions if way != usual)
        fault = f"but {misfits[other].first} is written another way"
        hint = f"write the whole column in one way. Most of it has {_WORDS[usual]}."
        raise _cell_error(source, kind, misfits[usual].first, fault, hint)
    if YEAR_FIRST in fit[1:] and _stored(kind) != YEAR_FIRST and not _year_first(evidence, fit):
        fit.remove(YEAR_FIRST)
    return fit


def _year_first(evidence: FormatEvidence, fit: list[str]) -> bool:
    """Whether 25/03/15 is likely in 2025: only if the column then spans far less time."""
    spans = {way: high - low for way, (low, high) in evidence.spans.items() if way in fit}
    if YEAR_FIRST not in spans:
        return False
    year_first = spans.pop(YEAR_FIRST)
    return all(span > max(2 * year_first, 3650) for span in spans.values())


def _break_tie(
    source: str,
    kind: ColumnType,
    evidence: FormatEvidence,
    fit: list[str],
    cell: Cell,
    others: list[tuple[ColumnType, str]],
    scoring: bool,
) -> tuple[str, tuple[Finding, ...]]:
    stored = _stored(kind) if scoring and _stored(kind) in fit else None
    ways = {way for _, way in others}
    # Columns that are written as they were in training support the stored convention.
    changed = stored is None or any(way != _stored(other) for other, way in others)
    thousands = _money_mark(cell.text) if kind.kind == "number" else None
    if thousands:
        return thousands, ()
    code: Code
    if len(ways) == 1 and changed and (scoring or kind.kind == "number"):
        way, code, why = ways.pop(), "convention-from-file", f'as column "{others[0][0].name}" has'
    elif stored:
        way, code, why = stored, "stored-convention", "as in training"
    else:
        fault = "which can be read with " + " or with ".join(_WORDS[way] for way in fit)
        hint = (
            "use "
            + joined(" or ", [_setting_for(kind, _styled_like(way, cell)) for way in fit])
            + "."
        )
        raise _cell_error(source, kind, cell, fault, hint)
    other = next(other for other in fit if other != way)
    message = f'Column "{kind.name}" has {cell}, which was read with {_WORDS[way]}, {why}.'
    hint = "if that is wrong, use " + _setting_for(kind, _styled_like(other, cell)) + "."
    return way, (Finding(code, "warning", kind.name, message, hint, {"convention": way}),)


def _styled_like(convention: str, cell: Cell) -> str:
    """A date convention with the separator and the length of year that the cell has."""
    found = re.match(r"\s*\d+([-/.])\d+\1(\d+)", cell.text)
    if convention in MARKS or found is None:
        return convention
    return convention.replace("/", found[1]).replace("%Y", "%y" if len(found[2]) == 2 else "%Y")


def _money_mark(text: str) -> str | None:
    """The decimal mark that a currency implies: $1,234 and 1.234 € are both thousands."""
    if "," in text and re.match(rf"(?i)\W*?(?!r\$)(?:{MONEY})", text):
        return "."
    return "," if "." in text and re.search(r"(?i)€|eur|r\$|kr", text) else None


def error_notice(name: str, cells: CellCount) -> Finding:
    message = (
        f'Column "{name}" has spreadsheet errors ({cells.count:,}, first {cells.first}), '
        "which were read as missing."
    )
    hint = "mend or recalculate the formulas, and save the file again."
    return _notice("error-cells", name, message, hint, cells)


def _notice(code: Code, name: str, message: str, hint: str, cells: CellCount) -> Finding:
    evidence: dict[str, float | str] = {"cells": cells.count, "row": cells.first.row}
    severity: Severity = "warning" if code in ("error-cells", "mixed-units") else "info"
    return Finding(code, severity, name, message, hint, evidence)


def _tag_notices(name: str, evidence: FormatEvidence) -> tuple[Finding, ...]:
    tags, notices = evidence.tags, []
    if not tags:
        return ()
    if "error" in tags:
        notices.append(error_notice(name, tags["error"]))
    if cells := tags.get("no-value"):
        message = f'Column "{name}" has {cells.first}. Such cells ({cells.count:,}) are missing.'
        notices.append(
            _notice("words-as-missing", name, message, "if they mean 0, write 0.", cells)
        )
    if cells := tags.get("serial"):
        message = f'Column "{name}" has {cells.first}, read as a spreadsheet\'s count of days.'
        notices.append(_notice("serial-dates", name, message, "", cells))
    if cells := tags.get("short-year"):
        message = (
            f'Column "{name}" has years of two digits, such as {cells.first}. '
            "Each took the century that keeps it out of the future."
        )
        hint = "write four digits for dates that lie ahead."
        notices.append(_notice("two-digit-years", name, message, hint, cells))
    units = [cells for tag, cells in tags.items() if tag.startswith("unit ")]
    if len(units) > 1:
        one, two, *_ = sorted(units, key=lambda cells: cells.first.row)
        message = f'Column "{name}" has {one.first} and {two.first}. Neither was converted.'
        notices.append(_notice("mixed-units", name, message, "give the column one unit.", two))
    return tuple(notices)
