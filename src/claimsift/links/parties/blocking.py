"""Choose the pairs of records that are worth comparing, which is called blocking.

A record has several keys, each made from one or two of its fields. It is compared with the latest
few earlier records that share each key. So the work grows in proportion to the number of records,
however common one name or address is, and a later record never changes an earlier one's pairs.
The desk stores these keys, so a change to them needs a migration of its store.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np

from claimsift.links.hashing import mix_hashes
from claimsift.links.parties.records import Records, as_records
from claimsift.links.parties.roles import PartyKind
from claimsift.links.parties.table import RecordTable, hash_text

# A record is compared with this many earlier records for each of its keys.
RECORDS_PER_KEY = 5


def _hash_of_letters(text: str) -> int:
    """Hash a text so that spaces and the order of its characters do not matter."""
    return hash_text("".join(sorted(text)).lstrip())


def _hash_of_date(digits: str) -> int:
    """Hash a date YYYYMMDD so that swapping its day and month does not matter."""
    return hash_text(digits[:4] + "".join(sorted((digits[4:6], digits[6:]))))


def _hash_of_start(name: str) -> int:
    """Hash the first half of a name's words, and its numbers."""
    words = name.split()
    return hash_text("".join([*words[: len(words) // 2], *filter(str.isdigit, name)]))


def _hash_of_end(name: str) -> int:
    """Hash a name's first two letters and all its words but the first."""
    return hash_text(name[:2] + name.partition(" ")[2])


def _hash_of_initial(name: str) -> int:
    return hash_text(name[:1])


def _hash_of_initials(name: str) -> int:
    """Hash the first letters of a name's first and last words, in either order."""
    return hash_text("".join(sorted(name[:1] + name.rpartition(" ")[2][:1])))


def _hash_of_house(address: str) -> int:
    """Hash an address's numbers and its first two letters, which typing errors seldom touch."""
    letters = "".join(filter(str.isalpha, address))
    return hash_text("".join(filter(str.isdigit, address)) + letters[:2])


def _hash_of_year(digits: str) -> int:
    return hash_text(digits[:4])


def _hash_of_birthday(digits: str) -> int:
    return hash_text(digits[4:])


def _key_parts(table: RecordTable) -> Iterator[tuple[str, list[np.ndarray]]]:
    """Yield the name of each kind of key, and the hashes of its parts for each record.

    A hash of 0 is a blank. Keys with the same name can match each other, so a given name can match
    a surname.
    """
    fields = table.fields
    address, town, postcode = (fields[name].hashes for name in ("address", "town", "postcode"))
    yield "name", [fields["name"].measure(_hash_of_letters)]
    for name in ("phone", "email", "id"):
        for values in table.values_of(name):
            yield name, [values.hashes]
    if table.kind == "business":
        initial = fields["name"].measure(_hash_of_initial)
        yield "start of name", [fields["name"].measure(_hash_of_start)]
        yield "end of name", [fields["name"].measure(_hash_of_end)]
        yield "initial and address", [initial, address]
        yield "initial and postcode", [initial, postcode]
        yield "name and town", [fields["name"].hashes, town]
        return
    birth_date = fields["birth_date"].measure(_hash_of_date)
    words = (fields["given_name"].hashes, fields["surname"].hashes)
    places = {"address": address, "postcode": postcode, "town": town}
    yield "postcode", [postcode]
    for word, (name, detail) in product(words, (places | {"birth date": birth_date}).items()):
        yield f"word and {name}", [word, detail]
    # These keys still agree if both words are misspelt, or if a digit of the date is wrong.
    initials = fields["name"].measure(_hash_of_initials)
    yield "initials and birth date", [initials, birth_date]
    yield "initials and house", [initials, fields["address"].measure(_hash_of_house)]
    for name, detail in {
        "town": town,
        "year": fields["birth_date"].measure(_hash_of_year),
        "birthday": fields["birth_date"].measure(_hash_of_birthday),
    }.items():
        yield f"initials, surname and {name}", [initials, words[1], detail]
    for name, place in places.items():
        yield f"birth date and {name}", [birth_date, place]


def _keys_by_name(table: RecordTable) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, for each kind of key, the records that have one, in order, and their keys."""
    groups: dict[str, list[np.ndarray]] = {}
    for name, parts in _key_parts(table):
        is_complete = np.logical_and.reduce(parts)
        if is_complete.any():
            keys = np.full(table.size, hash_text(name), np.uint64)
            for part in parts:
                keys = mix_hashes(keys, part.astype(np.uint64))
            groups.setdefault(name, []).append(np.where(is_complete, keys, np.uint64(0)))
    for group in groups.values():
        keys = np.sort(np.column_stack(group), axis=1)
        # A record such as "james james" has one key twice.
        keys[:, 1:][keys[:, 1:] == keys[:, :-1]] = 0
        records, places = np.nonzero(keys)
        yield records, keys[records, places]


def blocking_keys(kind: PartyKind, records: Records) -> tuple[np.ndarray, np.ndarray]:
    """Return two arrays of one length: the index of a record, and one of its keys as an int64."""
    groups = list(_keys_by_name(RecordTable(kind, as_records(records))))
    indexes = np.concatenate([np.empty(0, int), *(indexes for indexes, _ in groups)])
    keys = np.concatenate([np.empty(0, np.uint64), *(keys for _, keys in groups)])
    return indexes, keys.view(np.int64)


def candidate_pairs(table: RecordTable, first_new: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return the earlier and the later record of each pair to compare, ordered by the later one.

    The table's records must be distinct. Only those from `first_new` on can be the later record.
    """
    pair_codes = [np.empty(0, np.int64)]
    for records, keys in _keys_by_name(table):
        order = np.argsort(keys, kind="stable")
        records, keys = records[order], keys[order]
        # Records with one key are now adjacent, so a pair is two positions a few steps apart.
        positions = np.flatnonzero(records >= first_new)
        for step in range(1, RECORDS_PER_KEY + 1):
            positions = positions[positions >= step]
            positions = positions[keys[positions] == keys[positions - step]]
            if not len(positions):
                break
            pair_codes.append(records[positions] * table.size + records[positions - step])
    codes = np.concatenate(pair_codes)
    codes.sort()
    later, earlier = np.divmod(codes[np.diff(codes, prepend=-1) > 0], max(table.size, 1))
    return earlier.astype(np.int32), later.astype(np.int32)
