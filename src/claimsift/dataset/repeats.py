"""One claim on several rows, such as a row for each invoice line or party."""

from collections.abc import Iterable, Sequence

import numpy as np

from claimsift.columns.column import Column, Columns
from claimsift.columns.words import mentions, words
from claimsift.findings import Finding

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FEWEST_CLAIMS, _MOST_ROWS = 30, 50
_MOSTLY, _FEWEST_FRAUDS = 0.9, 3
_CLAIM = r"claim|case|sinistr.|siniestro|schaden.*|dossier"
_ID = r"id|ref|reference|key|number|no|nr|num|nbr"


def content_keys(columns: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """A hash of each row's values, blind to the last digits, which file formats round."""
    keys = np.zeros(rows, np.uint64)
    for values in columns:
        bits = (np.nan_to_num(values, nan=-0.123).astype(np.float32) + 0).view(np.uint32)
        keys = (keys ^ (keys >> np.uint64(29)) ^ bits) * _MIXER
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
    return words(name) == ["id"] or (mentions(name, _CLAIM) and mentions(name, _ID))


def _could_be_id(column: Column) -> bool:
    known = column.values[~column.missing]
    if column.kind == "date" or len(known) < _MOSTLY * len(column.values) or (known % 1).any():
        return False
    return len(np.unique(known)) >= max(_FEWEST_CLAIMS, len(known) / _MOST_ROWS)


def _is_claim_id(column: Column, others: Columns, outcome: np.ndarray) -> bool:
    claim = claim_numbers([column], len(outcome))
    if claim.max() + 1 == len(claim):
        return _names_a_claim(column.name)
    named = mentions(column.name, _ID)
    if not _outcomes_agree(outcome, claim, 0 if _names_a_claim(column.name) else _FEWEST_FRAUDS):
        return False
    # The rows of one claim repeat its details, while a ring's claims share only the one value.
    varied = [c for c in others.values() if c is not column and np.ptp(np.nan_to_num(c.values))]
    repeated = [_agreement(other.values, claim) >= _MOSTLY for other in varied]
    return _names_a_claim(column.name) or sum(repeated) >= max(len(varied) / (4 if named else 2), 1)


def find_claim_key(columns: Columns, ids: Sequence[Column], outcome: np.ndarray) -> tuple[str, ...]:
    """The columns whose values name a claim: the given `ids`, or else one of `columns`."""
    if ids:
        if _outcomes_agree(outcome, claim_numbers(ids, len(outcome)), 0):
            return tuple(column.name for column in ids)
        return ()
    candidates = sorted(
        filter(_could_be_id, columns.values()), key=lambda c: not mentions(c.name, _ID)
    )
    return next(((c.name,) for c in candidates if _is_claim_id(c, columns, outcome)), ())


def one_row_each(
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
