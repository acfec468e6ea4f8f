"""The dates of claims and of joined rows, read for a join as of each claim's date."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.errors import InputError
from claimsift.reading.cells.concatenation import concatenate_tables
from claimsift.reading.cells.distinct import dictionary_encode, distinct_cells
from claimsift.reading.cells.table import ReadOptions, Table, find_name
from claimsift.reading.columns import guess
from claimsift.reading.columns.column import ColumnType
from claimsift.reading.columns.kinds import (
    FileEvidence,
    ParsedBatch,
    convert_batch,
    parse_batch,
    read_columns,
    settle_file,
    survey_batch,
)
from claimsift.reading.columns.missing_words import blank_words
from claimsift.reading.columns.placeholders import EARLIEST, LATEST
from claimsift.reading.joins.version_dates import (
    closing_columns,
    could_date_rows,
    is_attribute,
    preceding,
    recording_columns,
    version_column,
)
from claimsift.reading.parsing.name_words import has_word
from claimsift.reading.sources.join_versions import DatedClaims, JoinedRows, Versions
from claimsift.wording import Text, setting

_CLAIM_KEY = r"claim.*|case|schaden.*|sinistr.*|siniestro"
_OFFSET = re.compile(
    r":\d\d(?:[.,]\d+)? ?(?:[ap]m ?)?"
    r"(?:(?:utc|gmt)?([+-])(\d\d?):?(\d\d)?|z|utc|gmt)(?:\[.*\])?\s*$",
    re.IGNORECASE,
)
_GUESSED = ("stored-convention", "convention-from-file")


@dataclass(frozen=True)
class JoinDates:
    """The `Dating` of joins.

    In training, `date_claims` dates all the claims. At scoring, the model's `types` hold
    training's choices, and `claim_dates` has its time and then the other dates that it reads.
    A table with one of the `outcomes` is meant to be later than its claims. A table with one of the
    `links`, or joined by the claims' `ids`, lists details, so only a name can show it has versions.
    """

    date_claims: Callable[[Table], DatedClaims] | None = None
    types: Sequence[ColumnType] = ()
    claim_dates: Sequence[ColumnType] = ()
    outcomes: Sequence[str] = ()
    links: Sequence[str] = ()
    ids: Sequence[str] = ()

    def applies_to(self, rows: JoinedRows) -> bool:
        stated = self._stated(rows)
        if stated is not None:
            return bool(stated)
        if any(find_name(name, list(rows.names.values())) for name in self.outcomes):
            return False
        return bool(date_columns(rows.table, filter(could_date_rows, rows.names), rows.options))

    def _stated(self, rows: JoinedRows) -> str | bool | None:
        """Return the column that the user or training chose, False for none, or else None."""
        if rows.as_of is not None:
            return rows.as_of
        trained = self._trained(rows)
        return next(filter(None, trained), False) if trained else None

    def _trained(self, rows: JoinedRows) -> list[str | None]:
        """Return, for each of the model's columns from this table, the column that dated it."""
        names = list(rows.names.values())
        origins = (kind.origin for kind in self.types if find_name(kind.name, names))
        return [origin.as_of for origin in origins if origin]

    def dated_claims(self, parts: Iterator[Table], options: ReadOptions) -> Iterator[DatedClaims]:
        if self.date_claims:
            held = list(parts)
            yield replace(self.date_claims(concatenate_tables(held)), parts=held)
        else:
            yield from _dated_as_trained(parts, self.claim_dates, options)

    def versions(
        self, rows: JoinedRows, claim_keys: np.ndarray, claims: DatedClaims
    ) -> Versions | None:
        stated, claim_days = self._stated(rows), claims.days
        column = rows.table.require(stated) if isinstance(stated, str) else None
        if claim_days is None:
            if column:
                raise self._undated_claims(rows.table, column)
            return None
        dates = {column: self._days(rows, column)} if column else {}
        for name in date_columns(rows.table, rows.names.keys() - dates.keys(), rows.options):
            try:
                dates[name] = self._days(rows, name)
            except InputError:
                if column is None and could_date_rows(name):
                    raise
        column = column or version_column(
            dates,
            rows.keys,
            claim_keys,
            claim_days,
            self._lists_details(rows),
            claims.differ_in_outcome,
        )
        if column is None:
            return None
        closing = closing_columns(rows.table, dates, column, rows.keys)
        alone = rows.as_of is None and not _has_repeats(rows)
        if stated:
            alone = alone and None in self._trained(rows)
        else:
            differ = claims.differ_in_outcome
            marks = preceding(rows.keys, dates[column], claim_keys, claim_days)
            alone = alone and is_attribute(column) and differ is not None and not differ(marks)
        recording = [name for name in recording_columns(dates) if name != column and not alone]
        offsets = {name: utc_offsets(rows.table, name) for name in (column, *recording)}
        in_utc = _any_known(claims.offsets) and any(map(_any_known, offsets.values()))
        if in_utc:
            dates = {name: dates[name] - np.nan_to_num(offsets[name]) for name in offsets}
        recorded = np.fmax.reduce([dates[name] for name in recording]) if recording else None
        return Versions(column, dates[column], closing, recorded, in_utc, alone)

    def _lists_details(self, rows: JoinedRows) -> bool:
        by_claim = any(find_name(key, self.ids) or has_word(key, _CLAIM_KEY) for key in rows.key)
        names = list(rows.names.values())
        return by_claim or (
            _has_repeats(rows) and any(find_name(name, names) for name in self.links)
        )

    def _days(self, rows: JoinedRows, name: str) -> np.ndarray:
        kind = ColumnType(name, "date", span=(EARLIEST, LATEST))
        for known in self.types:
            if known.kind == "date" and known.name == rows.names.get(name):
                kind = replace(kind, date_format=known.date_format, last_year=known.last_year)
        return read_columns(rows.table, [kind], rows.options).columns[name].values

    def _undated_claims(self, table: Table, column: str) -> InputError:
        hint: Text = "name the claims' date with " + setting("time") + " in training, or"
        if self.claim_dates:
            hint = f'add the column "{self.claim_dates[0].name}" to the claims, or'
        return InputError(
            f'{table.source} is joined as of "{column}", but the claims have no date.',
            hint + " set as_of = false in that join.",
            column,
        )


def _has_repeats(rows: JoinedRows) -> bool:
    return bool(np.bincount(rows.keys + 1)[1:].max(initial=0) > 1)


def _any_known(offsets: np.ndarray | None) -> bool:
    return offsets is not None and not np.isnan(offsets).all()


def utc_offsets(table: Table, name: str) -> np.ndarray:
    """Return each time's offset from UTC in days, or NaN where none is written."""
    texts, codes = dictionary_encode(table.cells[table.require(name)])
    offsets = np.full(len(texts), np.nan)
    for place, text in enumerate(texts.to_pylist()):
        if found := _OFFSET.search(text):
            minutes = int(found[2] or 0) * 60 + int(found[3] or 0)
            offsets[place] = (-minutes if found[1] == "-" else minutes) / 1440
    return offsets[np.asarray(codes)]


def date_columns(table: Table, names: Iterable[str], options: ReadOptions) -> list[str]:
    """Return those of the columns that hold dates."""
    found = []
    for name in sorted(names):
        cells = blank_words(distinct_cells(table, name), options.missing_words)
        is_numeric = guess.numbers_in(cells) is not None
        if guess.dates_in(cells, name, options.date_format, numeric=is_numeric):
            found.append(name)
    return found


def _dated_as_trained(
    parts: Iterator[Table], types: Sequence[ColumnType], options: ReadOptions
) -> Iterator[DatedClaims]:
    """Yield parts as soon as the file has shown whether its day or its month comes first."""
    waiting: list[tuple[Table, ParsedBatch]] = []
    survey: FileEvidence | None = None

    def released(evidence: FileEvidence, is_last: bool) -> Iterator[DatedClaims]:
        source, present = waiting[0][0].source, waiting[0][1].types
        try:
            formats, _ = settle_file(source, evidence, present, options)
        except InputError:
            if is_last:
                raise
            return
        time = types[0].name
        if is_last or not any(notice.code in _GUESSED for notice in formats[time].notices):
            for part, parsed in waiting:
                days = convert_batch(parsed, formats)[time].values
                yield DatedClaims([part], days, utc_offsets(part, time))
            waiting.clear()

    for part in parts:
        if not (types and part.find(types[0].name)):
            yield DatedClaims([part])
            continue
        parsed = parse_batch(part, [kind for kind in types if part.find(kind.name)], options)
        survey = survey_batch(parsed) if survey is None else survey + survey_batch(parsed)
        waiting.append((part, parsed))
        yield from released(survey, is_last=False)
    if survey and waiting:
        yield from released(survey, is_last=True)
