"""One claim on several rows, such as a row for each invoice line or party."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from claimsift.findings import Finding
from claimsift.links.hashing import mix_hashes
from claimsift.reading.columns.column import Column, Columns
from claimsift.reading.parsing.name_words import has_word, name_words

_MIN_CLAIMS, _MAX_ROWS = 30, 50
_MOSTLY, _MAX_DETAILS, _MIN_FRAUDS = 0.9, 0.5, 3
_CLAIM = r"claim|case|sinistr.|siniestro|schaden.*|dossier"
_ID = r"id|ref|reference|key|number|no|nr|num|nbr"


def content_keys(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """A hash of each row's values, blind to the last digits, which file formats round."""
    keys = np.zeros(rows, np.uint64)
    for values in columns:
        bits = (np.nan_to_num(values, nan=-0.123).astype(np.float32) + 0).view(np.uint32)
        keys = mix_hashes(keys, bits)
    return keys


def claim_numbers(key: Sequence[Column], rows: int) -> np.ndarray:
    """For each row, a number that it shares with the rows of the same id. A blank id is unique."""
    numbers, blank = np.zeros(rows, np.int64), np.ones(rows, bool)
    for column in key:
        codes = np.unique(column.values, return_inverse=True)[1]
        numbers = np.unique(numbers * rows + codes, return_inverse=True)[1]
        blank &= column.missing
    return np.unique(np.where(blank, -1 - np.arange(rows), numbers), return_inverse=True)[1]


def _agreement(values: np.ndarray, claim: np.ndarray) -> float:
    """The share of the repeated rows that have the value of their claim's first row."""
    first = np.unique(claim, return_index=True)[1][claim]
    repeated = first != np.arange(len(claim))
    same = (values == values[first]) | ((values != values) & (values[first] != values[first]))
    return float(same[repeated].mean())


def _outcomes_agree(outcome: np.ndarray, claim: np.ndarray, fewest: int) -> bool:
    """Whether a fraud's other rows are frauds too, as a policyholder's other claims are not."""
    frauds, honest = (np.bincount(claim, outcome == side) for side in (1, 0))
    telling = (frauds > 0) & (frauds + honest > 1)
    return bool(
        telling.sum() >= fewest and np.sum(telling & (honest == 0)) >= _MOSTLY * telling.sum()
    )


def _names_a_claim(name: str) -> bool:
    """Whether a name is just "claim id" or the like, as "claim handler id" is not."""
    only_those = all(re.fullmatch(f"{_CLAIM}|{_ID}", word) for word in name_words(name))
    return only_those and has_word(name, _CLAIM) and has_word(name, _ID)


def _could_be_id(column: Column) -> bool:
    known = column.values[~column.missing]
    if column.kind == "date" or len(known) < len(column.values) / 2 or (known % 1).any():
        return False
    return len(np.unique(known)) >= max(_MIN_CLAIMS, len(known) / _MAX_ROWS)


def _repeated_details(key: Sequence[Column], details: Columns, claim: np.ndarray) -> float:
    """The share of the other columns that the rows of one id repeat, as those of a claim do."""
    names = [column.name for column in key]
    varied = [
        c for c in details.values() if c.name not in names and np.ptp(np.nan_to_num(c.values))
    ]
    return float(np.mean([_agreement(c.values, claim) >= _MOSTLY for c in varied] or [False]))


def _is_claim_key(
    key: Sequence[Column], details: Columns, outcome: np.ndarray, given: bool
) -> bool:
    """Whether rows with one value are one claim, and not the claims of a policy or a ring."""
    claim, names = claim_numbers(key, len(outcome)), [column.name for column in key]
    plain_id = given or name_words(names[0]) == ["id"]
    if any(map(_names_a_claim, names)):
        return True
    if claim.max() + 1 == len(claim):
        return plain_id
    agree = _outcomes_agree(outcome, claim, 0 if plain_id else _MIN_FRAUDS)
    if given:
        return agree or _repeated_details(key, details, claim) > _MAX_DETAILS
    least = 0 if plain_id else _MAX_DETAILS / 2 if has_word(names[0], _ID) else _MAX_DETAILS
    return agree and _repeated_details(key, details, claim) >= least


def find_claim_key(columns: Columns, ids: Sequence[Column], outcome: np.ndarray) -> tuple[str, ...]:
    """The columns whose values name a claim: the given `ids`, or else one of `columns`."""
    found = sorted(
        filter(_could_be_id, columns.values()),
        key=lambda c: (not _names_a_claim(c.name), not has_word(c.name, _ID)),
    )
    keys = [(ids, True)] * bool(ids) + [([column], False) for column in found]
    key = next((key for key, given in keys if _is_claim_key(key, columns, outcome, given)), ())
    return tuple(column.name for column in key)


def number_claims(
    key: Sequence[Column], details: Iterable[Column], among: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's claim number, and a mark on the one row of `among` that stands for each claim.

    A hash of the `details` picks that row, so the order of the file does not.
    """
    claim = claim_numbers(key, len(among))
    if claim.max() + 1 == len(claim):
        return claim, among
    order = np.lexsort((content_keys((c.values for c in details), len(claim)), ~among, claim))
    chosen = np.zeros(len(claim), bool)
    chosen[order[np.unique(claim[order], return_index=True)[1]]] = True
    return claim, chosen & among


def repeats_finding(key: Sequence[str], rows: int, claims: int) -> Finding:
    named = " and ".join(f'"{name}"' for name in key)
    message = (
        f"{named} repeats: {rows:,} rows hold {claims:,} claims. Each claim counts once, by one "
        "of its rows, and is a fraud if any row says so."
    )
    hint = "To learn from all of a claim's rows, sum them up into one."
    return Finding(
        "repeated-ids", "warning", key[0], message, hint, {"rows": rows, "claims": claims}
    )
