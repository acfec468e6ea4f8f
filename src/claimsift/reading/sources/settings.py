"""The settings that say where claims are: a table, a query, and joins."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from claimsift.config import Config, TextListSetting, TextSetting


def _several(value: Any) -> Any:
    return [value] if isinstance(value, str | Mapping) else value


class JoinSettings(Config):
    """A [[joins]] table. `source_key` names the key's columns in the source, where they differ.

    `as_of` names the column that dates the source's rows. False joins them whatever their dates.
    """

    key: TextListSetting = Field(min_length=1)
    source_key: TextListSetting = ()
    as_of: str | Literal[False] | None = None
    source: Any = Field(default=None, repr=False)
    table: TextSetting | None = None
    query: str | None = Field(default=None, repr=False)
    sheet: TextSetting | None = None
    sep: str | None = None
    encoding: str | None = None

    @field_validator("as_of", mode="before")
    @classmethod
    def _is_column_or_false(cls, value: Any) -> Any:
        if value is None or value is False or (value and isinstance(value, str)):
            return value
        raise ValueError("give the name of a date column, or false")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.source_key and len(self.source_key) != len(self.key):
            raise ValueError("key and source_key need the same number of columns")
        if self.source is None and self.table is None and self.query is None:
            raise ValueError("a join needs a source, a table or a query")
        return self


class SourceSettings(Config):
    """These may hold a password, so no dump or repr of any settings includes them."""

    table: TextSetting | None = Field(default=None, exclude=True, repr=False)
    query: str | None = Field(default=None, exclude=True, repr=False)
    join: Annotated[tuple[Any, ...], BeforeValidator(_several)] = Field(
        default=(), exclude=True, repr=False
    )
    joins: Annotated[tuple[JoinSettings, ...], BeforeValidator(_several)] = Field(
        default=(), exclude=True, repr=False
    )
