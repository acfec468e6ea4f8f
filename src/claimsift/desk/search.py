"""Finding claims by their ids, by values such as a phone, and by words of names and notes."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from claimsift.artifact.model import ModelArtifact
from claimsift.desk.bulk import insert_rows
from claimsift.desk.claim_ids import digests, keys_of
from claimsift.desk.queue import claims_at
from claimsift.desk.store import Store
from claimsift.desk.tables import claims, terms
from claimsift.desk.typed_text import is_storable
from claimsift.desk.values import Claim, Page
from claimsift.features.link_values import SEPARATOR, link_keys
from claimsift.features.links.network import firsts
from claimsift.io.arrays import matching, strings
from claimsift.io.distinct import encode
from claimsift.io.table import Table

# A category with fewer values, such as a region, finds nobody. A longer cell is a story.
_MANY_VALUES, _MOST_WORDS = 50, 8
_LONGEST_QUERY = 200
# Of the claims with a search's rarest word, this many of the latest are tried for its other words.
_MOST_TRIED = 1_000
_PHONE = r"^\s*[+(]*[0-9][-0-9 ()./]{5,}$"
_WHOLE_NUMBER = 15


def identifying_names(model: ModelArtifact, names: Sequence[str]) -> list[str]:
    """The columns that may name a person or a thing: all but measurements and small categories."""
    linked = (
        [name for link in model.linking.links for name in link.columns] if model.linking else []
    )
    facts = model.facts
    named = {*linked, *model.roles.ids, *facts.id_columns}
    plain = {
        kind.name
        for kind in model.types
        if kind.kind != "text"
        and (
            (column := facts.columns.get(kind.name)) is None
            or (column.distinct or 0) < _MANY_VALUES
        )
    }
    return [name for name in names if name in named or name not in plain]


def _spread(lists: pa.Array) -> tuple[np.ndarray, pa.Array]:
    return np.asarray(pc.list_parent_indices(lists)), pc.list_flatten(lists)


def whole_values(texts: pa.Array) -> Iterator[tuple[np.ndarray, pa.Array]]:
    """The keys that a value has in any spelling, each after its text's place."""
    owner, parts = _spread(pc.split_pattern(texts, SEPARATOR))
    yield owner, link_keys(parts)
    if (dialled := matching(parts, _PHONE)).any():
        yield owner[dialled], link_keys(parts.filter(dialled), _WHOLE_NUMBER)


def _words(texts: pa.Array) -> tuple[np.ndarray, pa.Array]:
    owner, words = _spread(pc.split_pattern_regex(texts, r"[^\pL\pM\pN]+"))
    distinct, codes = encode(words)
    return owner, link_keys(distinct).take(codes)


def _hashed(connection: sa.Connection, owner: np.ndarray, keys: pa.Array) -> Any:
    filled = np.asarray(pc.binary_length(keys)) > 0
    distinct, codes = encode(keys.filter(filled))
    return owner[filled], digests(connection, distinct)[codes]


def _add(connection: sa.Connection, numbers: np.ndarray, hashes: np.ndarray, are_new: bool) -> None:
    order = np.lexsort((numbers, hashes))
    order = order[firsts(hashes[order], numbers[order])]
    rows: Any = zip(map(int, hashes[order]), map(int, numbers[order]), strict=True)
    if not are_new:
        rows, pairs = list(rows), sa.tuple_(terms.c.term, terms.c.claim)
        held = set()
        for start in range(0, len(rows), 20):
            some = rows[start : start + 20]
            query = terms.select().where(terms.c.term.in_([term for term, _ in some]))
            query = query.where(terms.c.claim.in_({claim for _, claim in some}), pairs.in_(some))
            held |= set(map(tuple, connection.execute(query)))
        rows = [row for row in rows if row not in held]
    insert_rows(connection, terms, ("term", "claim"), rows)


def index_claims(
    connection: sa.Connection, table: Table, names: list[str], numbers: np.ndarray, are_new: bool
) -> None:
    """Let a search find claims by the columns `names`. What earlier versions said still counts."""
    cells = pa.chunked_array(
        [c.cast(pa.string()) for name in names for c in table.cells[name].chunks]
    )
    short = np.flatnonzero(np.asarray(pc.count_substring_regex(cells, r"[^\s;]+")) <= _MOST_WORDS)
    texts, claim = cells.take(short).combine_chunks(), np.tile(numbers, len(names))[short]
    # A phone or an account is found whole, and its groups of digits would find thousands.
    worded = np.flatnonzero(matching(texts, r"\pL{3}") & ~matching(texts, r"^[\pL\pN]*$"))
    owner, words = _words(texts.take(worded))
    found = [*whole_values(texts), (worded[owner], words)]
    owner = np.concatenate([rows for rows, _ in found])
    owner, hashes = _hashed(connection, owner, pa.concat_arrays([keys for _, keys in found]))
    _add(connection, claim[owner], hashes, are_new)


def index_note(connection: sa.Connection, number: int, note: str) -> None:
    if note:
        hashes = _hashed(connection, *_words(strings([note])))[1]
        _add(connection, np.full(len(hashes), number), hashes, are_new=False)


def unindex_words(connection: sa.Connection, number: int, note: str, struck: str) -> None:
    """Stop finding a claim by the words that were struck from its note."""
    had, has = (_hashed(connection, *_words(strings([text])))[1] for text in (note, struck))
    gone = terms.c.term.in_(np.setdiff1d(had, has).tolist())
    connection.execute(terms.delete().where(terms.c.claim == number, gone))


def _latest_with(term: int, most: int) -> Any:
    return (
        sa.select(terms.c.claim)
        .where(terms.c.term == term)
        .order_by(terms.c.claim.desc())
        .limit(most)
    )


def _with_all(connection: sa.Connection, hashes: list[int], most: int) -> list[int]:
    """The latest claims that have all these terms."""
    if len(hashes) < 2:
        return [n for term in hashes for n in connection.scalars(_latest_with(term, most))]

    def reach(term: int) -> int:
        """How far back the latest claims with a term go: the rarer it is, the further."""
        far = _latest_with(term, 1).offset(_MOST_TRIED)
        return connection.scalar(far) or 0

    rarest, *others = sorted(hashes, key=reach)
    tried = _latest_with(rarest, _MOST_TRIED).subquery()
    query = sa.select(tried.c.claim).order_by(tried.c.claim.desc()).limit(most)
    for term in others:
        other = terms.alias()
        has = sa.select(other.c.claim).where(other.c.term == term, other.c.claim == tried.c.claim)
        query = query.where(has.scalar_subquery().is_not(None))
    return list(connection.scalars(query))


def search(store: Store, text: str, limit: int = 50) -> Page[Claim]:
    """The claim with this id, the latest with this value or these words, and ids that start so."""
    text = text.strip()
    if not text or len(text) > _LONGEST_QUERY or not is_storable(text):
        return Page([], False)
    asked, most = strings([text]), limit + 1
    with store.reading() as connection:
        [key] = keys_of(connection, [text])
        starting = sa.select(claims.c.number, claims.c.key).order_by(claims.c.key).limit(most)
        by_id = connection.execute(
            starting.where(claims.c.key >= key, claims.c.key < key + "\U0010ffff")
        ).all()
        found = [row.number for row in by_id if row.key == key]
        values = {t for some in whole_values(asked) for t in _hashed(connection, *some)[1].tolist()}
        for term in sorted(values):
            found += _with_all(connection, [term], most)
        words = set(_hashed(connection, *_words(asked))[1][:_MOST_WORDS].tolist())
        if words != values and len(found) < most:
            found += _with_all(connection, sorted(words), most)
        found = list(dict.fromkeys([*found, *(row.number for row in by_id if key)]))
        return Page(claims_at(connection, found[:limit]), len(found) > limit)
