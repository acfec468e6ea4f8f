"""What arriving claims say of their own outcomes, and of who was meant to be checked."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date
from typing import Literal

import numpy as np

from claimsift.columns.column import ColumnType
from claimsift.columns.kinds import read_columns
from claimsift.columns.target import read_investigated, read_outcomes
from claimsift.dataset.check_plan import read_check_plan
from claimsift.desk.models import DeskModel
from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.io.store_claims import Layout
from claimsift.io.table import ReadOptions, Table
from claimsift.wording import setting


@dataclass(frozen=True)
class GivenOutcomes:
    """For each claim, Python values or None in arrays of objects, as the store's columns take them.

    A `settled` claim is not up for referral. An `ignored` outcome was written, but is not yet one.
    `plan` has a history's `refer`, `audit` and `check_probability`.
    """

    outcome: np.ndarray
    day: np.ndarray
    investigated: np.ndarray
    plan: np.ndarray
    settled: np.ndarray
    ignored: np.ndarray

    def take(self, rows: np.ndarray) -> "GivenOutcomes":
        return GivenOutcomes(*(getattr(self, field.name)[rows] for field in fields(self)))

    def ignored_notice(self, layout: Layout, posted: bool = False) -> Finding:
        which = "The claim's outcome has" if posted else f"{self.ignored.sum():,} outcomes have"
        message = f'{which} no date, so "{layout.target}" is taken to mean: not known yet.'
        hint = f'Give the day in "{layout.outcome_date}", or '
        hint += "PUT the outcome." if posted else "load old claims with " + setting("history") + "."
        return Finding("immature-outcomes", "info", layout.target, message, hint)


def _written(desk: DeskModel, table: Table, options: ReadOptions) -> np.ndarray:
    layout, labels = desk.layout, desk.model.labels
    if not table.find(layout.target):
        return np.full(len(table), np.nan)
    unknown = (*(labels.unlabelled if labels else ()), *options.missing_words, "undecided")
    try:
        return read_outcomes(table, layout.target, layout.positive, layout.negative, unknown)
    except InputError as error:
        hint = "correct it, or leave it blank while the claim is open."
        raise InputError(error.message, hint, error.column, error.row) from error


def _days(desk: DeskModel, table: Table, options: ReadOptions) -> np.ndarray:
    name, model = desk.layout.outcome_date, desk.model
    if not table.find_filled(name):
        return np.full(len(table), "NaT", "datetime64[D]")
    known = [
        kind for kind in model.types_for([name, model.roles.time or ""]) if kind.kind == "date"
    ]
    # The claims' own dates may be what shows whether the day or the month comes first.
    types = {name: ColumnType(name, "date")} | {k.name: k for k in known if table.find(k.name)}
    values = read_columns(table, list(types.values()), options).columns[name].values
    return np.floor(values).astype("datetime64[D]")


def _plan(table: Table) -> np.ndarray:
    planned = np.full((len(table), 3), None)
    if (plan := read_check_plan(table)) is not None:
        listed, drawn = ~np.isnan(plan.refer), ~np.isnan(plan.probability)
        planned[listed, 0], planned[listed, 1] = plan.refer[listed] == 1, plan.audit[listed]
        planned[drawn, 2] = plan.probability[drawn]
    return planned


def _where(marks: np.ndarray, values: np.ndarray) -> np.ndarray:
    found = values.astype(object)
    found[~marks] = None
    return found


def given_outcomes(
    desk: DeskModel,
    table: Table,
    options: ReadOptions,
    claim_dates: Sequence[date | None],
    today: date,
    origin: Literal["request", "file", "history"],
) -> GivenOutcomes:
    """Many systems write "No" for a new claim, which must not keep it from being referred.

    So an outcome counts if it has a date, or is older than the model's delay. A history's always
    count, and so do those of a file that has no way to say when they became known.
    """
    layout, written, days = desk.layout, _written(desk, table, options), _days(desk, table, options)
    counts = ~np.isnat(days)
    if layout.delay:
        ages = np.datetime64(today) - np.array(claim_dates, "datetime64[D]")
        counts |= ages >= np.timedelta64(round(layout.delay), "D")
    elif origin == "file" and not table.find(layout.outcome_date):
        counts[:] = True
    counts |= origin == "history"
    given = ~np.isnan(written)
    checked = given
    if given.any() and table.find_filled(layout.investigated):
        checked = read_investigated(table, layout.investigated)
    known = given & counts & (checked | (written == 1))
    settled = (given & counts) | (origin == "history")
    return GivenOutcomes(
        outcome=_where(known, np.where(written == 1, "fraud", "honest")),
        day=_where(known, days),
        investigated=_where(settled, checked),
        plan=_plan(table) if origin == "history" else np.full((len(table), 3), None),
        settled=settled,
        ignored=given & ~counts,
    )
