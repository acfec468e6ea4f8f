"""Describe the parties of a claim: which columns hold each one's name and other details."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from claimsift.config import TextListSetting
from claimsift.stored import Stored

PartyKind = Literal["person", "business"]


class PartyFields(Stored):
    """The columns of each detail of a party. The cells of several columns are read in order.

    `id` is a national, tax or company number.
    """

    name: Annotated[TextListSetting, Field(min_length=1)]
    birth_date: TextListSetting = ()
    address: TextListSetting = ()
    town: TextListSetting = ()
    postcode: TextListSetting = ()
    phone: TextListSetting = ()
    email: TextListSetting = ()
    id: TextListSetting = ()

    @property
    def given(self) -> dict[str, tuple[str, ...]]:
        """The columns of each field that has any."""
        return {field: columns for field, columns in self if columns}


class PartyRole(Stored):
    """A [[parties]] table: one role that a party can have in a claim, such as driver.

    >>> PartyRole(name="driver", fields={"name": ["first", "last"], "phone": "tel"}).columns
    ('first', 'last', 'tel')
    """

    name: str = Field(min_length=1)
    kind: PartyKind = "person"
    fields: PartyFields

    @model_validator(mode="after")
    def _refuse_birth_date_of_business(self) -> Self:
        if self.kind == "business" and self.fields.birth_date:
            raise ValueError(f'"{self.name}" is a business, which has no birth_date')
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        """All the columns that describe the party, each once."""
        names = (name for columns in self.fields.given.values() for name in columns)
        return tuple(dict.fromkeys(names))
