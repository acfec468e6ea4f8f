"""Find the values that identify a claimant in their claims, and which other claims have them.

A column's name and a value's form tell whether it is a name, an address, a contact detail, or
something other that does not identify a person.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import sqlalchemy as sa

from claimsift.dataset.checks.parties import ADDRESS_WORDS, POLICYHOLDER_WORDS
from claimsift.desk.erasing.claimants import Claimant, link_of, version_batches
from claimsift.desk.search_terms import MAX_WORDS_OF_A_VALUE, identifying_names, value_keys
from claimsift.desk.storage.bulk import rows_among
from claimsift.links.values.cells import split_cell
from claimsift.links.values.phones import PHONE_WORDS
from claimsift.reading.cells.arrays import string_array
from claimsift.reading.cells.native import cell_text
from claimsift.reading.cells.table import find_name
from claimsift.reading.databases.store_claims import read_setting
from claimsift.reading.parsing.name_words import BIRTH_WORDS, has_word
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.store_schema import versions

ValueCategory = Literal["name", "address", "contact", "other"]

_FIRST_NAME = r"first|given|forename|firstname|vorname|pr[eé]nom|voornaam"
_LAST_NAME = r"last|family|surname|lastname|nachname|apellidos?|cognome|achternaam"
_PERSON = "|".join((*POLICYHOLDER_WORDS, r"driver|payee|owner|person|fahrer"))
_NAME = rf"{_PERSON}|{_FIRST_NAME}|{_LAST_NAME}|name|fullname|nom|nombre|nome|naam"
_CONTACT = (
    rf"{_PERSON}|{PHONE_WORDS}|{ADDRESS_WORDS}|{BIRTH_WORDS}|e?mail|account|acct|iban|konto.*|card|"
    r"plate|registration|reg|vin|licen[cs]e|passport|ssn|nino|national|tax|ip|id"
)
# These columns name someone else: a firm, a member of staff, or a thing.
_NOT_THE_CLAIMANT = (
    r"garage|repairer|supplier|broker|agent|handler|assessor|doctor|lawyer|solicitor|hospital|"
    r"witness|third|product|make|model|company|bank|branch|street|town|city|region"
)
# Words of letters, joined by spaces, hyphens, apostrophes, commas or full stops.
_WRITTEN_NAME = re.compile(r"[^\W\d_]+(?:[-'’., ]+[^\W\d_]+)*\.?")


class StoredCell(NamedTuple):
    """The place of a cell in the store."""

    claim: int
    version: int
    column: str


@dataclass(frozen=True)
class PersonalValue:
    """A value of the claimant's claims.

    `holders` are the other claims that have it as their own. `corrected_cells` are the places
    where other claims had it in an earlier version only.
    """

    column: str
    text: str
    category: ValueCategory
    holders: set[int] = field(default_factory=set, compare=False)
    corrected_cells: set[StoredCell] = field(default_factory=set, compare=False)


def _category_of(column: str, text: str, is_named_by_user: bool) -> ValueCategory:
    """Classify a value. One that the user gave as the claimant's always identifies them."""
    if has_word(column, ADDRESS_WORDS) and re.search(r"\d", text) and "@" not in text:
        return "address"
    if not is_named_by_user and has_word(column, _NOT_THE_CLAIMANT):
        return "other"
    if _WRITTEN_NAME.fullmatch(text) and has_word(column, _NAME):
        return "name"
    is_contact = is_named_by_user or "@" in text or has_word(column, _CONTACT)
    return "contact" if is_contact else "other"


def _full_name(fields: Mapping[str, Any]) -> tuple[str, str] | None:
    """Return the surname's column and the whole name, where the name is split over two columns."""
    parts = []
    for words in (_FIRST_NAME, _LAST_NAME):
        columns = (name for name in fields if has_word(name, words))
        written = (
            column
            for column in columns
            if _category_of(column, cell_text(fields[column]).strip(), False) == "name"
        )
        parts.append(next(written, None))
    first, last = parts
    return (last, f"{fields[first].strip()} {fields[last].strip()}") if first and last else None


def _values_in(fields: Mapping[str, Any], columns: Sequence[str]) -> Iterator[PersonalValue]:
    """Yield the short, real values in these columns of one version, and its full name if split."""
    for name in columns:
        for part in split_cell(cell_text(fields.get(name))):
            text = part.strip()
            is_short = len(text.split()) <= MAX_WORDS_OF_A_VALUE
            # A blank or a placeholder has no key.
            if is_short and len(value_keys(string_array([text]))[1]):
                yield PersonalValue(name, text, _category_of(name, text, False))
    if full_name := _full_name(fields):
        yield PersonalValue(f"{full_name[0]} with the first name", full_name[1], "name")


def _find_holders(
    connection: sa.Connection,
    model: FraudArtifact,
    values: Sequence[PersonalValue],
    columns: Sequence[str],
    erased: Sequence[int],
) -> None:
    """Fill in each value's `holders` and `corrected_cells`, from all but the `erased` claims."""
    # A name in another column, such as a witness, is a mention. In a link it is that claim's own.
    linked = [name for name in columns if link_of(model, name)]
    for batch in version_batches(connection, columns):
        is_other = ~np.isin(batch.claim, erased)
        for value in values:
            earlier: list[StoredCell] = []
            for name in {value.column, *linked}.intersection(columns):
                rows = batch.rows_with(name, value.text, link_of(model, name))
                for row in rows[is_other[rows]]:
                    cell = StoredCell(int(batch.claim[row]), int(batch.version[row]), name)
                    if batch.is_latest[row] or value.category == "other":
                        value.holders.add(cell.claim)
                    else:
                        earlier.append(cell)
            value.corrected_cells.update(
                cell for cell in earlier if cell.claim not in value.holders
            )


def personal_values(
    connection: sa.Connection, model: FraudArtifact, claimant: Claimant, numbers: Sequence[int]
) -> list[PersonalValue]:
    """Return what identifies the claims with these numbers, and the values that the user gave."""
    stored = read_setting(connection, "columns") or []
    texts = {text.column for text in model.texts}
    columns = [name for name in identifying_names(model, stored) if name not in texts]
    distinct: dict[tuple[str, str], PersonalValue] = {}
    for row in rows_among(connection, versions.select(), versions.c.claim, numbers):
        for value in _values_in(json.loads(row.fields), columns):
            distinct[value.column, value.text] = value
    for column, text in claimant.values:
        name = find_name(column, stored) or column
        distinct[name, text] = PersonalValue(name, text, _category_of(name, text, True))
        if name in stored and name not in columns:
            columns.append(name)
    values = list(distinct.values())
    if values:
        _find_holders(connection, model, values, columns, numbers)
    return values
