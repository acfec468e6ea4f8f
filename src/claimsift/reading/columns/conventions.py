"""Which decimal mark or order of dates a column has: from its cells, a setting or the model."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from claimsift.codes import Code
from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.reading.cells.distinct import QuotedCell
from claimsift.reading.cells.numerals import MARKS, MONEY
from claimsift.reading.cells.table import ReadOptions
from claimsift.reading.columns.column import ColumnType
from claimsift.reading.columns.dates import ISO, YEAR_FIRST, check_format, date_order_of_format
from claimsift.reading.columns.evidence import FormatEvidence
from claimsift.wording import Text, join_messages, setting

_WORDS = {
    ".": "a decimal point",
    ",": "a decimal comma",
    "%d/%m/%Y": "the day first",
    "%m/%d/%Y": "the month first",
    "%y/%m/%d": "the year first",
}
_NOUNS = {"number": "a usable number", "date": "a date", "time": "a time of day"}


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
    """Choose each parsed column's convention. One column may decide another's.

    One error names all the columns that cannot be read.
    """
    _refuse_unread(source, columns, scoring)
    faults: list[InputError] = []
    fitted, settled = [], []
    for kind, evidence in columns:
        with _collecting(faults):
            fitted.append((kind, evidence, _fitting(kind, evidence, options)))
    shown = [(kind, fit[0]) for kind, _, fit in fitted if len(fit) == 1]
    marks = {way for _, way in shown if way in MARKS}
    for kind, evidence, fit in fitted:
        notices: tuple[Finding, ...] = ()
        known = fit[0] if len(fit) == 1 else None
        if known is None and (cell := evidence.ambiguous_cell(fit)):
            others = [(other, way) for other, way in shown if way in fit]
            with _collecting(faults):
                known, notices = _break_tie(kind, evidence, fit, cell, others, scoring)
        if scoring or kind.kind == "time":
            stored = kind
        elif kind.kind == "date":
            stored = replace(kind, date_format=options.date_format or known or ISO)
        else:
            stored = replace(kind, decimal=known or (min(marks) if len(marks) == 1 else None))
        settled.append(ResolvedFormat(known or fit[0], stored, notices))
    if faults:
        hints = list(dict.fromkeys(fault.hint_template for fault in faults))
        raise _as_one(source, faults, join_messages(" And ", hints))
    return settled


@contextmanager
def _collecting(faults: list[InputError]) -> Iterator[None]:
    try:
        yield
    except InputError as fault:
        faults.append(fault)


def _as_one(source: str, faults: Sequence[InputError], hint: Text) -> InputError:
    """One error for the faults of several columns. It is located at the first."""
    message = (
        f"{source}: " + join_messages("; ", [fault.message_template for fault in faults]) + "."
    )
    return InputError(message, hint, faults[0].column, faults[0].row)


def _may_mean_blank(text: str) -> bool:
    """Whether a cell is a word or a filler such as 00/00/0000, and not a mistyped value."""
    digits = set(filter(str.isdigit, text))
    return not digits or (digits in ({"0"}, {"9"}) and not any(map(str.isalpha, text)))


def _refuse_unread(
    source: str, columns: Sequence[tuple[ColumnType, FormatEvidence]], scoring: bool
) -> None:
    """Refuse the cells that no convention reads."""
    unread = {kind: evidence.unread for kind, evidence in columns if evidence.unread}
    if not unread:
        return
    faults = []
    for kind, (cell, *others) in unread.items():
        also = f" (nor is {' or '.join(map(str, others))})" if others else ""
        faults.append(_cell_error(kind, cell, f"which is not {_NOUNS[kind.kind]}{also}", ""))
    texts = (cell.text.strip()[:60] for cells in unread.values() for cell in cells)
    words = [setting("missing", text) for text in dict.fromkeys(texts) if _may_mean_blank(text)]
    hint: Text = "correct such cells, or leave them blank."
    if words:
        hint += " For a word that means blank, use " + join_messages(" ", words[:5]) + "."
    if any(kind.kind == "date" for kind in unread):
        hint += " If dates are written so, describe them with " + setting("date_format") + "."
    if not scoring:
        name = faults[0].column
        hint += " For codes or labels, use " + setting("kind", f"{name}=category")
        hint += "; to leave a column out, " + setting("drop", name) + "."
    raise _as_one(source, faults, hint)


def _stored(kind: ColumnType) -> str | None:
    return kind.decimal if kind.kind == "number" else date_order_of_format(kind.date_format or "")


def _setting_for(kind: ColumnType, convention: str) -> Text:
    return setting("decimal" if kind.kind == "number" else "date_format", convention)


def _cell_error(kind: ColumnType, cell: QuotedCell, fault: Text, hint: Text) -> InputError:
    """One column's part of an error: see `_as_one`."""
    return InputError(f'column "{kind.name}" has {cell}, ' + fault, hint, kind.name, cell.row)


def _fitting(kind: ColumnType, evidence: FormatEvidence, options: ReadOptions) -> list[str]:
    """The conventions that read every cell of the column."""
    misfits = evidence.misfits
    given = {"number": options.decimal, "date": options.date_format}.get(kind.kind) or ""
    said = given if given in MARKS else date_order_of_format(given)
    if said is not None:
        if said in misfits:
            fault = "which does not fit " + _setting_for(kind, given)
            hint = "correct the cell, or change or leave out that setting."
            raise _cell_error(kind, misfits[said].first, fault, hint)
        return [said]
    fit = [way for way in evidence.conventions if way not in misfits]
    if not fit:
        usual = min(evidence.conventions, key=lambda way: misfits[way].count)
        other = next(way for way in evidence.conventions if way != usual)
        fault = f"but {misfits[other].first} is written another way"
        hint = f"write the whole column in one way. Most of it has {_WORDS[usual]}."
        raise _cell_error(kind, misfits[usual].first, fault, hint)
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
    kind: ColumnType,
    evidence: FormatEvidence,
    fit: list[str],
    cell: QuotedCell,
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
        hint: Text = (
            "use "
            + join_messages(" or ", [_setting_for(kind, _styled_like(way, cell)) for way in fit])
            + "."
        )
        raise _cell_error(kind, cell, fault, hint)
    other = next(other for other in fit if other != way)
    message = f'Column "{kind.name}" has {cell}, which was read with {_WORDS[way]}, {why}.'
    hint = "If that is wrong, use " + _setting_for(kind, _styled_like(other, cell)) + "."
    return way, (Finding(code, "warning", kind.name, message, hint, {"convention": way}),)


def _styled_like(convention: str, cell: QuotedCell) -> str:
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
