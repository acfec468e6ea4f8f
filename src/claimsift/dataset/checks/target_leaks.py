"""Columns that give an amount or a class away. A first estimate, however good, passes."""

from collections.abc import Iterator, Sequence

import numpy as np

from claimsift.dataset.checks.column_facts import KEEP_IF_EARLY
from claimsift.evaluation.ranking import percentile_rank
from claimsift.findings import Finding
from claimsift.reading.columns.column import Column

_MIN_CLAIMS, _CLAIMS_IN_A_BIN, _MAX_BINS = 40, 10, 100
_OF_AMOUNTS, _OF_BANDS, _OF_CLASSES = 0.985, 0.99, 0.85
_MAX_SUMMED, _SAME_SUM, _CLAIMS_SUMMED = 200, 1e-3, 5_000


def _ranks(values: np.ndarray) -> np.ndarray:
    return percentile_rank(values, np.ones(len(values)))


def _cells(column: Column) -> np.ndarray:
    if column.coded:
        return column.values + 1
    cells, known = np.zeros(len(column.values), np.intp), ~column.missing
    bins = np.clip(known.sum() // _CLAIMS_IN_A_BIN, 2, _MAX_BINS)
    if known.any():
        cells[known] = 1 + _ranks(column.values[known]) * bins
    return cells


def _mean_of_others(cell: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each claim is judged by the others with a like value, so rare values prove nothing."""
    sums, claims = np.bincount(cell, values)[cell], np.bincount(cell)[cell]
    return (sums - values + 0.1 * values.mean()) / (claims - 0.9)


def _explained(cell: np.ndarray, rank: np.ndarray) -> float:
    return float(1 - np.mean((rank - _mean_of_others(cell, rank)) ** 2) / (rank.var() or 1))


def _leak(name: str, target: str, evidence: str, share: float) -> Finding:
    message = f'"{name}" gives "{target}" away: {evidence}.'
    return Finding("gives-label-away", "warning", name, message, KEEP_IF_EARLY, {"share": share})


def gives_amount_away(column: Column, amounts: np.ndarray, target: str) -> Finding | None:
    """A column that puts the claims in the order of their amounts, or in bands of them."""
    if len(amounts) < _MIN_CLAIMS or not np.ptp(amounts):
        return None
    cell, rank = _cells(column), _ranks(amounts)
    share = _explained(cell, rank)
    if not column.coded and column.missing.mean() < 0.5:
        known = ~column.missing
        if np.ptp(column.values[known]) and np.ptp(rank[known]):
            ranks = _ranks(column.values[known]), _ranks(amounts[known])
            share = max(share, float(np.corrcoef(*ranks)[0, 1] ** 2))
    if share >= _OF_AMOUNTS:
        return _leak(column.name, target, f"alone it explains {share:.1%} of their order", share)
    means = np.bincount(cell, rank) / np.bincount(cell).clip(1)
    as_bands = _explained(cell[np.lexsort((cell, means[cell]))], np.sort(rank))
    if share > 0.5 and share >= _OF_BANDS * as_bands:
        return _leak(column.name, target, "its values mark bands of the amount", share)
    return None


def gives_class_away(column: Column, codes: np.ndarray, target: str) -> Finding | None:
    """A column that leaves hardly any doubt of the class."""
    if len(codes) < _MIN_CLAIMS:
        return None
    cell, loss, entropy = _cells(column), 0.0, 0.0
    for members in (codes == code for code in np.unique(codes)):
        loss -= np.log(_mean_of_others(cell, members * 1.0)[members]).sum()
        entropy -= members.sum() * np.log(members.mean())
    if not entropy or (share := float(1 - loss / entropy)) < _OF_CLASSES:
        return None
    return _leak(column.name, target, f"alone it removes {share:.0%} of the log loss", share)


def parts_of_amount(
    columns: Sequence[Column], amounts: np.ndarray, target: str
) -> Iterator[Finding]:
    """The numbers that add up to the amount, as the heads of damage do to a total."""
    numbers = [column for column in columns if column.kind == "number"][:_MAX_SUMMED]
    rows = np.flatnonzero(amounts)
    rows = rows[np.argsort(amounts[rows])][:: 1 + len(rows) // _CLAIMS_SUMMED]
    if len(numbers) < 2 or len(rows) < max(_MIN_CLAIMS, 3 * len(numbers)):
        return
    # As shares of each claim's amount, the parts add up to 1.
    shares = np.nan_to_num(np.column_stack([c.values[rows] / amounts[rows] for c in numbers]))
    signs = np.linalg.lstsq(shares, np.ones(len(rows)))[0].round()
    agree = float(np.mean(np.abs(shares @ signs - 1) < _SAME_SUM))
    if agree >= 0.9 and np.count_nonzero(signs) > 1:
        parts = [column.name for column, sign in zip(numbers, signs, strict=True) if sign]
        for name in parts:
            others = ", ".join(f'"{other}"' for other in parts if other != name)
            yield _leak(name, target, f"with {others}, it adds up to that amount", agree)
