"""How to read a claims file, and the roles of its columns."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from claimsift.columns.column import Kind
from claimsift.config import Cell, Cells, Config, listed
from claimsift.features.derived import Derived
from claimsift.features.filters import RowFilter
from claimsift.io.table import ReadOptions


def _kinds(value: Any) -> Any:
    """A table in TOML, or COL=KIND as on the command line."""
    if isinstance(value, Mapping):
        return value
    pairs = [str(item).rpartition("=") for item in listed(value)]
    return {name.strip(): kind.strip().lower() for name, _, kind in pairs}


class ReadSettings(Config):
    sep: str | None = None
    encoding: str | None = None
    sheet: Cell | None = None
    decimal: str | None = None
    date_format: str | None = None

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(self.sep, self.encoding, self.sheet, self.decimal, self.date_format)


class ClaimSettings(ReadSettings):
    """How to read a claims file, and the roles of its columns."""

    target: Cell | None = None
    positive: Cell | None = None
    unlabelled: Cells = ()
    time: Cell | None = None
    id: Cells = ()
    amount: Cell | None = None
    protected: Cells = ()
    drop: Cells = ()
    keep: Cells = ()
    kind: Annotated[dict[str, Kind], BeforeValidator(_kinds)] = Field(default_factory=dict)
    derived: tuple[Derived, ...] = ()
    filters: tuple[RowFilter, ...] = ()
