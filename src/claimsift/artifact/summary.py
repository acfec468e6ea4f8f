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
    columns: dict[str, object] = {}
    drivers: list[_Driver] = []
    findings: list[_SummaryFinding] = []

    @property
    def importance(self) -> dict[str, float | None]:
        """Each column's share of the differences between claims' scores."""
        return {driver.column: driver.share for driver in self.drivers}

    @property
    def id_columns(self) -> list[str]:
        """The columns that training found to identify a claim, in the order of its file."""
        found = {finding.column for finding in self.findings if finding.code in _ID_CODES}
        return [name for name in self.columns if name in found]
