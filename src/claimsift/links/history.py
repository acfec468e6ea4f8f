"""Claims as links remember them: a time, an amount, an outcome, and hashes of their values."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from pydantic import model_validator

from claimsift.links.column_values import spread
from claimsift.stored import Array, Stored

# The time of a claim that has none, and of an outcome that is not known. Arrays must be finite.
NEVER = 1e18
_ROW_ARRAYS = ("claim", "time", "amount", "fraud", "known_from")


class Mentions(Stored):
    """The values of one link: row `rows[i]` has the value with the hash `values[i]`.

    `rows` never falls.
    """

    rows: Array
    values: Array

    def of_rows(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values of these rows, each after its row's place in `rows`."""
        rows = rows.astype(self.rows.dtype)
        owner, at = spread(self.rows.searchsorted(rows), self.rows.searchsorted(rows, "right"))
        return owner, self.values[at]


class History(Stored):
    """Rows of claims. Those with one `claim` hash are one claim, however often it is met.

    `amount` is in hundredths, and 0 where there is none. An outcome counts for claims whose time
    is after `known_from`. Each row's id is UTF-8 in `id_bytes`, between two of `id_offsets`.
    """

    claim: Array
    time: Array
    amount: Array
    fraud: Array
    known_from: Array
    id_bytes: Array
    id_offsets: Array
    mentions: tuple[Mentions, ...]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        self.ids.validate(full=True)
        if {len(self.ids), *(len(getattr(self, name)) for name in _ROW_ARRAYS)} != {len(self)}:
            raise ValueError("every row of the history needs all its parts")
        for each in self.mentions:
            inside = np.diff(np.r_[0, each.rows, len(self) - 1]) >= 0
            if len(each.rows) != len(each.values) or (len(each.rows) and not inside.all()):
                raise ValueError("a link names rows that the history lacks")
        return self

    def __len__(self) -> int:
        return len(self.claim)

    @cached_property
    def ids(self) -> pa.Array:
        offsets, content = pa.py_buffer(self.id_offsets), pa.py_buffer(self.id_bytes)
        return pa.LargeStringArray.from_buffers(len(self.id_offsets) - 1, offsets, content)

    @classmethod
    def of(cls, ids: pa.Array, mentions: Sequence[Mentions], **arrays: np.ndarray) -> Self:
        ids = pa.concat_arrays([ids.cast(pa.large_string())])
        offsets = np.frombuffer(ids.buffers()[1], np.int64, len(ids) + 1)
        content = np.frombuffer(ids.buffers()[2] or b"", np.uint8, offsets[-1])
        return cls(id_offsets=offsets, id_bytes=content, mentions=tuple(mentions), **arrays)

    @classmethod
    def empty(cls, links: int) -> Self:
        """Make a history with no claims, for a model with this number of links."""
        mentions = Mentions(rows=np.empty(0, np.int32), values=np.empty(0, np.uint64))
        return cls.of(
            pa.array([], pa.string()),
            [mentions] * links,
            claim=np.empty(0, np.uint64),
            time=np.empty(0),
            amount=np.empty(0, np.int64),
            fraud=np.empty(0, bool),
            known_from=np.empty(0),
        )

    def party_of(self, rows: np.ndarray, link: int | None) -> np.ndarray:
        """For each row, one of its values of the link. A claim that has none is its own party."""
        party = self.claim[rows]
        if link is not None:
            owner, values = self.mentions[link].of_rows(rows)
            party[owner] = 0
            np.maximum.at(party, owner, values)
        return party

    def take(self, rows: np.ndarray) -> Self:
        found = [each.of_rows(rows) for each in self.mentions]
        return self.of(
            self.ids.take(rows),
            [Mentions(rows=owner.astype(np.int32), values=values) for owner, values in found],
            **{name: getattr(self, name)[rows] for name in _ROW_ARRAYS},
        )


def concatenate_histories(parts: Sequence[History]) -> History:
    """The rows of all the parts, in their order."""
    starts = np.cumsum([0, *map(len, parts[:-1])], dtype=np.int32)
    mentions = [
        Mentions(
            rows=np.concatenate([m.rows + start for m, start in zip(link, starts, strict=True)]),
            values=np.concatenate([m.values for m in link]),
        )
        for link in zip(*(part.mentions for part in parts), strict=True)
    ]
    arrays = {name: np.concatenate([getattr(p, name) for p in parts]) for name in _ROW_ARRAYS}
    return History.of(pa.concat_arrays([part.ids for part in parts]), mentions, **arrays)
