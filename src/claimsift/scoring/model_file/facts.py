"""The facts about a model's training that steer scoring and monitoring.

They are a typed part of the model file. The summary beside them is free-form, and is for reports.

A finding is a message from training, and its code names its sort, such as "identifier". The
backtest scored past claims with models that had not seen them. A one-class model learns only what
honest claims are like.
"""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from claimsift.codes import Code
from claimsift.stored import Stored

# The findings by which training says that a column identifies a claim.
_ID_CODES: tuple[Code, ...] = ("identifier", "row-counter")


class TrainingFinding(Stored):
    """The code of something that training noticed, and the column that it was about, if any."""

    code: str
    column: str | None


class TrainingColumn(Stored):
    """What a column of the training file held.

    `missing` counts its blank rows. Only a category or text has a count of `distinct` values, and
    only a number has a `span`: its least and greatest value.
    """

    missing: int = 0
    distinct: int | None = None
    span: tuple[float, float] | None = None


class TrainingFacts(Stored):
    """What is known of a model's training.

    `model` names the method, `rows` counts the training rows, `history` describes their period,
    and `file_checksum` is the SHA-256 of their file. `importance` has each input's share of the
    differences between claims' scores.

    In the backtest, referring each of `capacity_shares` of a period's claims caught the matching
    number of `frauds_caught`. A one-class model has no backtest, and so no such curve.
    """

    model: str | None = None
    rows: int | None = None
    history: str | None = None
    file_checksum: str | None = None
    capacity_shares: tuple[float, ...] = ()
    frauds_caught: tuple[float, ...] = ()
    columns: dict[str, TrainingColumn] = Field(default_factory=dict)
    importance: dict[str, float | None] = Field(default_factory=dict)
    findings: tuple[TrainingFinding, ...] = ()

    def span(self, name: str) -> tuple[float, float] | None:
        """Return the least and greatest value of a number column, if they are known."""
        return self.columns[name].span if name in self.columns else None

    def never_repeated(self, name: str) -> bool:
        """Test whether each row is known to have had a value of its own in this column."""
        column = self.columns.get(name, TrainingColumn())
        return bool(column.distinct and column.distinct + column.missing == self.rows)

    @property
    def id_columns(self) -> list[str]:
        """The columns that training found to identify a claim, in the order of its file."""
        ids = {finding.column for finding in self.findings if finding.code in _ID_CODES}
        return [name for name in self.columns if name in ids]


def _look_up(summary: Any, *keys: str) -> Any:
    """Follow the keys through nested dictionaries. Return None if any of them is absent."""
    for key in keys:
        summary = summary.get(key) if isinstance(summary, Mapping) else None
    return summary


def _training_column(described: Mapping[str, Any]) -> TrainingColumn:
    """Read a column's entry in a summary. The ends of a date are text there, and are left out."""
    ends = _look_up(described, "min"), _look_up(described, "max")
    return TrainingColumn(
        missing=_look_up(described, "missing") or 0,
        distinct=_look_up(described, "distinct"),
        span=ends if all(isinstance(end, int | float) for end in ends) else None,
    )


def facts_from_summary(summary: Mapping[str, Any]) -> TrainingFacts:
    """Pick the facts out of a training summary. Those that it lacks keep their defaults."""
    curve = _look_up(summary, "curves", "capacity")
    columns = dict(_look_up(summary, "columns") or {})
    drivers = _look_up(summary, "drivers") or ()
    return TrainingFacts(
        model=_look_up(summary, "model"),
        rows=_look_up(summary, "rows"),
        history=_look_up(summary, "history"),
        file_checksum=_look_up(summary, "record", "sha256"),
        capacity_shares=_look_up(curve, "share") or (),
        frauds_caught=_look_up(curve, "frauds_caught", "model") or (),
        columns={name: _training_column(described) for name, described in columns.items()},
        importance={driver["column"]: driver["share"] for driver in drivers},
        findings=tuple(
            TrainingFinding(code=finding["code"], column=finding["column"])
            for finding in _look_up(summary, "findings") or ()
        ),
    )
