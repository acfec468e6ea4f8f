"""Delete claims' files with all that was derived from them: fingerprints, previews and pairs.

A pair is a picture of an earlier claim and its copy in a later claim. Claims and files are given by
their numbers in the store.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from claimsift.desk.storage.attached_files import delete_contents
from claimsift.desk.storage.bulk import change_among, rows_among
from claimsift.desk.storage.store import write_setting
from claimsift.reading.databases.store_claims import read_setting
from claimsift.store_schema.attachment_tables import (
    claim_files,
    dismissed_pairs,
    picture_pairs,
    pictures,
)


def removal_count(connection: sa.Connection) -> int:
    """Return how often pictures were deleted. An index from before the last time is out of date."""
    return read_setting(connection, "picture_removals") or 0


def _pairs_of(connection: sa.Connection, claims: Sequence[int]) -> Iterator[Any]:
    """Yield the `number`, own `file` and `other_claim` of each pair of these claims."""
    pair = picture_pairs.c
    for claim, picture, other in (
        (pair.earlier_claim, pair.earlier_picture, pair.later_claim),
        (pair.later_claim, pair.later_picture, pair.earlier_claim),
    ):
        query = sa.select(pair.number, pictures.c.file, other.label("other_claim"))
        query = query.join_from(picture_pairs, pictures, pictures.c.number == picture)
        yield from rows_among(connection, query, claim, claims)


def paired_claims(
    connection: sa.Connection, claims: Iterable[int], only_file: int | None = None
) -> set[int]:
    """Return the claims that share a picture with these claims, or with one file of theirs.

    Pairs that were dismissed count too.
    """
    pairs = _pairs_of(connection, list(claims))
    return {pair.other_claim for pair in pairs if only_file in (None, pair.file)}


def discard_files(connection: sa.Connection, numbers: Sequence[int]) -> None:
    """Delete these files. The caller must allow that with `erasing`, and then update the cases."""
    if not numbers:
        return
    owners = rows_among(connection, sa.select(claim_files.c.claim), claim_files.c.number, numbers)
    claims, doomed = list({row.claim for row in owners}), set(numbers)
    pairs = [pair.number for pair in _pairs_of(connection, claims) if pair.file in doomed]
    change_among(connection, dismissed_pairs.delete(), dismissed_pairs.c.pair, pairs)
    change_among(connection, picture_pairs.delete(), picture_pairs.c.number, pairs)
    change_among(connection, pictures.delete(), pictures.c.file, numbers)
    change_among(connection, claim_files.delete(), claim_files.c.number, numbers)
    delete_contents(connection, numbers)
    write_setting(connection, "picture_removals", removal_count(connection) + 1)
