"""A claim's id, and the key that all its spellings share."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from claimsift.desk.errors import NotFound
from claimsift.desk.tables import claims
from claimsift.desk.typed_text import is_storable
from claimsift.features.links.recording import keyed_hashes
from claimsift.io.arrays import strings
from claimsift.io.names import level_key
from claimsift.io.store_claims import Layout, read_setting

LONGEST_ID = 200


def keys_of(connection: sa.Connection, ids: Iterable[str]) -> list[str]:
    """As in training, case and leading zeros do not count, unless the id's kind is `code`."""
    layout = Layout.of_store(connection)
    return [level_key(text, bool(layout and layout.exact_ids)) for text in ids]


def number_of(connection: sa.Connection, claim_id: str) -> int:
    """The number of the claim with this id."""
    number = None
    if is_storable(claim_id):
        [key] = keys_of(connection, [claim_id])
        number = connection.scalar(sa.select(claims.c.number).where(claims.c.key == key))
    if number is None:
        shown = claim_id[:LONGEST_ID].encode(errors="replace").decode()
        raise NotFound(f'There is no claim "{shown}".', "check its id, or search for it.")
    return number


def digests(connection: sa.Connection, texts: pa.Array) -> np.ndarray:
    """Hashes under the store's secret, as integers that either database can hold."""
    return keyed_hashes(texts, read_setting(connection, "secret")).view(np.int64)


def erased_marks(connection: sa.Connection, ids: pa.Array) -> np.ndarray:
    """Marks the ids of claims that were erased."""
    erased = connection.scalars(sa.select(claims.c.digest).where(claims.c.key.is_(None))).all()
    if not erased:
        return np.zeros(len(ids), bool)
    return np.isin(digests(connection, strings(keys_of(connection, ids.to_pylist()))), erased)
