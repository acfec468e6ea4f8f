"""Split records into their fields, and store each field as codes into its distinct values.

A record is one text that holds a party's normalised details. Two records have the same value in a
field exactly when their codes are equal, so most comparisons need no text.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.links.parties.records import RECORD_FIELDS, SEPARATOR
from claimsift.links.parties.roles import PartyKind

# The code of a blank value.
BLANK = 0
# Only this many of a record's phones, and of its emails, are compared.
_LISTED_VALUES = 3


@dataclass(frozen=True)
class Vocabulary:
    """The distinct values of a field, as an array of Python strings. The first is ""."""

    values: np.ndarray
    _measures: dict[Callable[[str], int], np.ndarray] = field(default_factory=dict)

    def measure(self, function: Callable[[str], int]) -> np.ndarray:
        """Return a function's result for each value. It is computed once for each function."""
        if function not in self._measures:
            results = np.fromiter(map(function, self.values), np.int64, len(self.values))
            self._measures[function] = results
        return self._measures[function]


@dataclass(frozen=True)
class FieldValues:
    """One field of all records. Record `i` has the value `vocabulary.values[codes[i]]`."""

    vocabulary: Vocabulary
    codes: np.ndarray

    @property
    def hashes(self) -> np.ndarray:
        """The hash of each record's value, or 0 where it is blank."""
        return self.measure(hash_text)

    def measure(self, function: Callable[[str], int]) -> np.ndarray:
        """Return a function's result for each record's value."""
        return np.asarray(self.vocabulary.measure(function)[self.codes])


def hash_text(text: str) -> int:
    """Return a short hash of a text. Models store these, so the function must never change."""
    return crc32(text.encode())


def _encode(*columns: pa.Array) -> list[FieldValues]:
    """Encode several arrays of one length with one vocabulary."""
    encoded = pa.concat_arrays([pa.array([""]), *columns]).dictionary_encode()
    vocabulary = Vocabulary(encoded.dictionary.to_numpy(zero_copy_only=False))
    codes = np.asarray(encoded.indices)[1:]
    return [FieldValues(vocabulary, part) for part in np.split(codes, len(columns))]


def _split_name(names: FieldValues) -> list[FieldValues]:
    """Return the first word, the middle words and the last word. A lone word is the last."""
    parts: tuple[list[str], ...] = ([], [], [])
    for name in names.vocabulary.values:
        start, _, last = name.rpartition(" ")
        first, _, middle = start.partition(" ")
        for part, text in zip(parts, (first, middle, last), strict=True):
            part.append(text)
    encoded = _encode(*(pa.array(part, pa.string()) for part in parts))
    return [FieldValues(part.vocabulary, part.codes[names.codes]) for part in encoded]


def _split_list(lists: FieldValues) -> list[FieldValues]:
    """Return the first values of a field that lists several, then the second values, and so on."""
    if not any(" " in text for text in lists.vocabulary.values):
        return [lists]
    padded = [text.split() + [""] * _LISTED_VALUES for text in lists.vocabulary.values]
    encoded = _encode(
        *(pa.array([values[place] for values in padded]) for place in range(_LISTED_VALUES))
    )
    return [FieldValues(part.vocabulary, part.codes[lists.codes]) for part in encoded]


class RecordTable:
    """Records, split into `fields`.

    For people, `fields` also has the first, middle and last words of the name, as "given_name",
    "middle_names" and "surname", which share one vocabulary. `listed` has the separate values of
    "phone" and "email".
    """

    def __init__(self, kind: PartyKind, records: pa.Array) -> None:
        self.kind = kind
        self.size = len(records)
        parts = pc.split_pattern(records, SEPARATOR)
        self.fields = {
            name: _encode(pc.list_element(parts, position))[0]
            for position, name in enumerate(RECORD_FIELDS)
        }
        if kind == "person":
            words = _split_name(self.fields["name"])
            self.fields.update(zip(("given_name", "middle_names", "surname"), words, strict=True))
        self.listed = {name: _split_list(self.fields[name]) for name in ("phone", "email")}

    def values_of(self, name: str) -> list[FieldValues]:
        """Return a field's values: one item for most fields, and up to three for a listed one."""
        return self.listed.get(name) or [self.fields[name]]
