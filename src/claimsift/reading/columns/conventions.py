"""Decide the convention of each parsed column: its decimal mark, or its order of dates.

A convention is "." or "," for numbers, and a format such as "%d/%m/%Y" for dates. A setting decides
it if there is one, then the column's own cells, then the file's other columns or the model.

A column's `FormatEvidence` has the cells that no convention reads (`unread`), those that each
convention cannot read (`misfits`), and those that two read differently. A notice is a `Finding`, a
message for the user.
"""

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

_DESCRIPTIONS = {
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
    """Raise an InputError if the settings give an invalid decimal mark or date format."""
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

    `source` names the file in messages. In `scoring`, the types are a model's, and are returned
    unchanged. In training, each returned type records the convention that was chosen.
    """
    _refuse_unread(source, columns, scoring)
    faults: list[InputError] = []
    fitted = []
    settled = []
    for column_type, evidence in columns:
        with _collect_errors(faults):
            candidates = _fitting_conventions(column_type, evidence, options)
            fitted.append((column_type, evidence, candidates))
    certain = [
        (column_type, candidates[0])
        for column_type, _, candidates in fitted
        if len(candidates) == 1
    ]
    marks = {convention for _, convention in certain if convention in MARKS}
    for column_type, evidence, candidates in fitted:
        notices: tuple[Finding, ...] = ()
        known = candidates[0] if len(candidates) == 1 else None
        if known is None and (cell := evidence.ambiguous_cell(candidates)):
            others = [
                (other, convention) for other, convention in certain if convention in candidates
            ]
            with _collect_errors(faults):
                known, notices = _break_tie(
                    column_type, evidence, candidates, cell, others, scoring
                )
        if scoring or column_type.kind == "time":
            stored_type = column_type
        elif column_type.kind == "date":
            stored_type = replace(column_type, date_format=options.date_format or known or ISO)
        else:
            file_mark = min(marks) if len(marks) == 1 else None
            stored_type = replace(column_type, decimal=known or file_mark)
        # If no convention is known and there is no fault, all candidates read the column alike.
        settled.append(ResolvedFormat(known or candidates[0], stored_type, notices))
    if faults:
        hints = list(dict.fromkeys(fault.hint_template for fault in faults))
        raise _combine_errors(source, faults, join_messages(" And ", hints))
    return settled


@contextmanager
def _collect_errors(faults: list[InputError]) -> Iterator[None]:
    """Append an InputError to `faults` instead of raising it."""
    try:
        yield
    except InputError as fault:
        faults.append(fault)


def _combine_errors(source: str, faults: Sequence[InputError], hint: Text) -> InputError:
    """Combine the errors of several columns into one, which is located at the first."""
    message = (
        f"{source}: " + join_messages("; ", [fault.message_template for fault in faults]) + "."
    )
    return InputError(message, hint, faults[0].column, faults[0].row)


def _may_mean_blank(text: str) -> bool:
    """Test whether a cell could stand for a blank: it is a word, or a filler like 00/00/0000."""
    digits = set(filter(str.isdigit, text))
    return not digits or (digits in ({"0"}, {"9"}) and not any(map(str.isalpha, text)))


def _refuse_unread(
    source: str, columns: Sequence[tuple[ColumnType, FormatEvidence]], scoring: bool
) -> None:
    """Raise an InputError if any column has cells that no convention can read."""
    unread = {column_type: evidence.unread for column_type, evidence in columns if evidence.unread}
    if not unread:
        return
    faults = []
    for column_type, (cell, *others) in unread.items():
        also = f" (nor is {' or '.join(map(str, others))})" if others else ""
        fault = f"which is not {_NOUNS[column_type.kind]}{also}"
        faults.append(_cell_error(column_type, cell, fault))
    texts = (cell.text.strip()[:60] for cells in unread.values() for cell in cells)
    words = [setting("missing", text) for text in dict.fromkeys(texts) if _may_mean_blank(text)]
    hint: Text = "correct such cells, or leave them blank."
    if words:
        hint += " For a word that means blank, use " + join_messages(" ", words[:5]) + "."
    if any(column_type.kind == "date" for column_type in unread):
        hint += " If dates are written so, describe them with " + setting("date_format") + "."
    if not scoring:
        name = faults[0].column
        hint += " For codes or labels, use " + setting("kind", f"{name}=category")
        hint += "; to leave a column out, " + setting("drop", name) + "."
    raise _combine_errors(source, faults, hint)


def _trained_convention(column_type: ColumnType) -> str | None:
    """Return the convention that a column had in training, or None if it showed none."""
    if column_type.kind == "number":
        return column_type.decimal
    return date_order_of_format(column_type.date_format or "")


def _setting_for(column_type: ColumnType, convention: str) -> Text:
    """Return the setting with which a user would choose this convention."""
    return setting("decimal" if column_type.kind == "number" else "date_format", convention)


def _cell_error(
    column_type: ColumnType, cell: QuotedCell, fault: Text, hint: Text = ""
) -> InputError:
    """Build one column's part of an error, for `_combine_errors` to combine."""
    return InputError(
        f'column "{column_type.name}" has {cell}, ' + fault, hint, column_type.name, cell.row
    )


def _fitting_conventions(
    column_type: ColumnType, evidence: FormatEvidence, options: ReadOptions
) -> list[str]:
    """Return the conventions that read every cell of the column and agree with the settings.

    Raise an InputError if there are none.
    """
    misfits = evidence.misfits
    given = {"number": options.decimal, "date": options.date_format}.get(column_type.kind) or ""
    requested = given if given in MARKS else date_order_of_format(given)
    if requested is not None:
        if requested in misfits:
            fault = "which does not fit " + _setting_for(column_type, given)
            hint = "correct the cell, or change or leave out that setting."
            raise _cell_error(column_type, misfits[requested].first, fault, hint)
        return [requested]
    candidates = [convention for convention in evidence.conventions if convention not in misfits]
    if not candidates:
        commonest = min(evidence.conventions, key=lambda convention: misfits[convention].count)
        other = next(convention for convention in evidence.conventions if convention != commonest)
        fault = f"but {misfits[other].first} is written another way"
        hint = f"write the whole column in one way. Most of it has {_DESCRIPTIONS[commonest]}."
        raise _cell_error(column_type, misfits[commonest].first, fault, hint)
    if (
        # Few files put a two-digit year first, so that order needs support to stay in a tie.
        YEAR_FIRST in candidates[1:]
        and _trained_convention(column_type) != YEAR_FIRST
        and not _is_likely_year_first(evidence, candidates)
    ):
        candidates.remove(YEAR_FIRST)
    return candidates


def _is_likely_year_first(evidence: FormatEvidence, candidates: list[str]) -> bool:
    """Test whether dates such as 25/03/15 more likely have the year first.

    They do if every other order makes the column span over twice as long, and over ten years.
    """
    spans = {
        convention: high - low
        for convention, (low, high) in evidence.spans.items()
        if convention in candidates
    }
    if YEAR_FIRST not in spans:
        return False
    year_first = spans.pop(YEAR_FIRST)
    return all(span > max(2 * year_first, 3650) for span in spans.values())


def _break_tie(
    column_type: ColumnType,
    evidence: FormatEvidence,
    candidates: list[str],
    cell: QuotedCell,
    others: list[tuple[ColumnType, str]],
    scoring: bool,
) -> tuple[str, tuple[Finding, ...]]:
    """Choose among conventions that read `cell` differently, and return any warning too.

    `others` has the file's other columns whose convention is certain, each with that convention. A
    currency sign decides first, then those columns, then the model. In training, other columns
    decide only a decimal mark, and never an order of dates. If nothing decides, raise an
    InputError.
    """
    trained = _trained_convention(column_type)
    stored = trained if scoring and trained in candidates else None
    other_conventions = {convention for _, convention in others}
    # Columns that are written as they were in training support the stored convention.
    differs_from_training = stored is None or any(
        convention != _trained_convention(other) for other, convention in others
    )
    currency_mark = _money_mark(cell.text) if column_type.kind == "number" else None
    if currency_mark:
        return currency_mark, ()
    code: Code
    if (
        len(other_conventions) == 1
        and differs_from_training
        and (scoring or column_type.kind == "number")
    ):
        convention = other_conventions.pop()
        code = "convention-from-file"
        example, _ = others[0]
        reason = f'as column "{example.name}" has'
    elif stored:
        convention = stored
        code = "stored-convention"
        reason = "as in training"
    else:
        fault = "which can be read with " + " or with ".join(
            _DESCRIPTIONS[convention] for convention in candidates
        )
        styled = (_styled_like(convention, cell) for convention in candidates)
        choices = [_setting_for(column_type, convention) for convention in styled]
        hint: Text = "use " + join_messages(" or ", choices) + "."
        raise _cell_error(column_type, cell, fault, hint)
    other = next(other for other in candidates if other != convention)
    wording = _DESCRIPTIONS[convention]
    message = f'Column "{column_type.name}" has {cell}, which was read with {wording}, {reason}.'
    hint = "If that is wrong, use " + _setting_for(column_type, _styled_like(other, cell)) + "."
    return convention, (
        Finding(code, "warning", column_type.name, message, hint, {"convention": convention}),
    )


def _styled_like(convention: str, cell: QuotedCell) -> str:
    """Rewrite a date convention with the separator and length of year that the cell has."""
    match = re.match(r"\s*\d+([-/.])\d+\1(\d+)", cell.text)
    if convention in MARKS or match is None:
        return convention
    return convention.replace("/", match[1]).replace("%Y", "%y" if len(match[2]) == 2 else "%Y")


def _money_mark(text: str) -> str | None:
    """Return the decimal mark that a currency implies, or None.

    In both $1,234 and 1.234 €, the mark is taken for a thousands separator.
    """
    if "," in text and re.match(rf"(?i)\W*?(?!r\$)(?:{MONEY})", text):
        return "."
    return "," if "." in text and re.search(r"(?i)€|eur|r\$|kr", text) else None
