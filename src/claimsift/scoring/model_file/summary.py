"""A typed view of the parts of a training summary that steer scoring and monitoring."""

from pydantic import AliasPath, BaseModel, ConfigDict, Field

from claimsift.codes import Code

_CAPACITY_CURVE = ("curves", "capacity")
_ID_CODES: tuple[Code, ...] = ("identifier", "row-counter")


class _View(BaseModel):
    """A summary is free-form, so the keys that a view does not name are passed over."""

    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)


class _SummaryFinding(_View):
    code: str
    column: str | None


class _ColumnFacts(_View):
    """`min` and `max` are text for a date. Only a category or text has `distinct`."""

    missing: int = 0
    distinct: int | None = None
    min: float | str | None = None
    max: float | str | None = None


class _Driver(_View):
    column: str
    share: float | None


class SummaryFacts(_View):
    """What is known of a model's training.

    In the backtest, referring each of `capacity_shares` of a period's claims caught the matching
    number of `frauds_caught`. A one-class model has no backtest, and so no such curve.
    """

    model: str | None = None
    rows: int | None = None
    history: str | None = None
    file_checksum: str | None = Field(None, validation_alias=AliasPath("record", "sha256"))
    capacity_shares: list[float] = Field([], validation_alias=AliasPath(*_CAPACITY_CURVE, "share"))
    frauds_caught: list[float] = Field(
        [], validation_alias=AliasPath(*_CAPACITY_CURVE, "frauds_caught", "model")
    )
    columns: dict[str, _ColumnFacts] = {}
    drivers: list[_Driver] = []
    findings: list[_SummaryFinding] = []

    def span(self, name: str) -> tuple[float, float] | None:
        """The least and greatest value of a number column."""
        column = self.columns.get(name, _ColumnFacts())
        if isinstance(column.min, float) and isinstance(column.max, float):
            return column.min, column.max
        return None

    def never_repeated(self, name: str) -> bool:
        """Whether each row is known to have had a value of its own in this column."""
        column = self.columns.get(name, _ColumnFacts())
        return bool(column.distinct and column.distinct + column.missing == self.rows)

    @property
    def importance(self) -> dict[str, float | None]:
        """Each column's share of the differences between claims' scores."""
        return {driver.column: driver.share for driver in self.drivers}

    @property
    def id_columns(self) -> list[str]:
        """The columns that training found to identify a claim, in the order of its file."""
        found = {finding.column for finding in self.findings if finding.code in _ID_CODES}
        return [name for name in self.columns if name in found]
