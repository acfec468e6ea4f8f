"""How to read a claims file, and the roles of its columns."""

import re
from collections.abc import Mapping
from datetime import date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from claimsift.config import Config, TextListSetting, TextSetting, as_list
from claimsift.errors import InputError
from claimsift.reading.cells.names import category_key
from claimsift.reading.cells.table import ReadOptions
from claimsift.reading.columns.column import Kind
from claimsift.reading.derived.filters import RowFilter
from claimsift.reading.derived.operations import Derived
from claimsift.reading.parsing.yes_no import yes_or_no
from claimsift.reading.sources.settings import SourceSettings
from claimsift.wording import setting

AUTO = "auto"
TaskName = Literal["fraud", "number", "class"]
_DAYS_IN = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}


def _kinds(value: Any) -> Any:
    """A table in TOML, or COL=KIND as on the command line."""
    if isinstance(value, Mapping):
        return value
    pairs = [str(item).rpartition("=") for item in as_list(value)]
    return {name.strip(): kind.strip().lower() for name, _, kind in pairs}


def _days(delay: str) -> float:
    found = re.fullmatch(r"([0-9]{1,5}(?:\.[0-9]+)?) ?([a-z]*)", delay.strip().lower())
    if found and float(found[1]) == 0:
        return 0.0
    units = [
        days for unit, days in _DAYS_IN.items() if found and found[2] and unit.startswith(found[2])
    ]
    if not (found and units):
        raise InputError(
            setting("outcome_delay") + f' is "{delay}", which is no length of time.',
            "give a number and a unit, such as 180d, 26w, 6m or 1y.",
        )
    return round(float(found[1]) * units[0])


def _day(value: Any) -> Any:
    if not isinstance(value, str):
        return value.date() if isinstance(value, datetime) else value
    try:
        return datetime.fromisoformat(value.strip()).date()
    except ValueError as error:
        message = setting("as_of") + f' is "{value}", which is not a date with the year first.'
        raise InputError(message, "write it like 2025-12-31.") from error


class ReadSettings(Config):
    sep: str | None = None
    encoding: str | None = None
    sheet: TextSetting | None = None
    decimal: str | None = None
    date_format: str | None = None
    missing: TextListSetting | None = None

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(
            self.sep, self.encoding, self.sheet, self.decimal, self.date_format, self.missing
        )


class OutcomeSettings(ReadSettings, SourceSettings):
    """How to read a claims file, and when its outcomes became known."""

    outcome_date: TextSetting | None = None
    outcome_delay: TextSetting | None = None
    as_of: Annotated[date | None, BeforeValidator(_day)] = None
    investigated: TextSetting | None = None

    @model_validator(mode="after")
    def _one_way_to_the_outcome_date(self) -> Self:
        if self.delay_days is not None and self.outcome_date is not None:
            raise InputError(
                setting("outcome_date") + " and " + setting("outcome_delay") + " are both given.",
                "keep the column of dates, which says more.",
            )
        return self

    @property
    def delay_days(self) -> float | None:
        return None if self.outcome_delay is None else _days(self.outcome_delay)

    @property
    def as_of_day(self) -> float | None:
        return None if self.as_of is None else (self.as_of - date(1970, 1, 1)).days


class LinkColumns(Config):
    """Several columns that name one kind of party, such as a driver and a witness."""

    name: TextSetting = Field(min_length=1)
    columns: TextListSetting = Field(min_length=1)


class ClaimSettings(OutcomeSettings):
    """How to read a claims file, and the roles of its columns."""

    target: TextSetting | None = None
    task: TaskName = "fraud"
    positive: TextSetting | None = None
    unlabelled: TextListSetting = ()
    time: TextSetting | None = None
    id: TextListSetting = ()
    amount: TextSetting | None = None
    protected: TextListSetting = ()
    drop: TextListSetting = ()
    keep: TextListSetting = ()
    kind: Annotated[dict[str, Kind], BeforeValidator(_kinds)] = Field(default_factory=dict)
    link: TextListSetting = ()
    links: tuple[LinkColumns, ...] = ()
    text: TextListSetting = ()
    derived: tuple[Derived, ...] = ()
    filters: tuple[RowFilter, ...] = ()

    @property
    def finds_links(self) -> bool:
        return AUTO in map(category_key, self.link)

    @property
    def named_links(self) -> list[LinkColumns]:
        alone = [name for name in self.link if category_key(name) != AUTO]
        return [*self.links, *(LinkColumns(name=name, columns=(name,)) for name in alone if name)]

    @property
    def keeps_cells(self) -> bool:
        """Whether the dataset keeps the claims' cells, as rules need."""
        return False

    @property
    def uses_sensitive_columns(self) -> bool:
        """Whether traits such as sex are inputs without being kept one by one."""
        return False

    @property
    def unknown_outcomes(self) -> tuple[str, ...]:
        """The target's words for not known. A 0 that means blank among ages is still an outcome."""
        blanks = (word for word in self.missing or () if yes_or_no(category_key(word)) is None)
        return (*self.unlabelled, *blanks)
