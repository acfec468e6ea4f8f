"""A protected column as a few groups of customers, each large enough to speak of."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from claimsift.reading.columns.column import Column
from claimsift.scoring.reasons.value_names import format_value

MIN_IN_A_GROUP = 30
_MAX_GROUPS, _BANDS, _MAX_VALUES = 12, 5, 7
POOLED = "smaller groups"


@dataclass(frozen=True)
class Groups:
    """Each claim's group, as an index into `names`."""

    index: np.ndarray
    names: tuple[str, ...]


def _bands(column: Column) -> tuple[np.ndarray, list[str]]:
    """Each claim's band, −1 for a blank. A date is banded by its year."""
    values = column.values
    if column.kind == "date":
        values = np.floor(1970 + (values + 0.5) / 365.2425)
    known = values[~np.isnan(values)]
    starts = np.unique(known)
    names = [format_value(value) for value in starts[:_MAX_VALUES].tolist()]
    if len(starts) > _MAX_VALUES:
        bands = int(np.clip(len(known) // (2 * MIN_IN_A_GROUP), 2, _BANDS))
        step = 0 if (starts % 1).any() else 1
        cuts = np.quantile(known, np.arange(1, bands) / bands, method="higher")
        cuts = np.unique(np.maximum(cuts, starts[1])).tolist()
        middle = [
            f"{format_value(low)} to {'under ' * (not step)}{format_value(high - step)}"
            for low, high in pairwise(cuts)
        ]
        names = [f"under {format_value(cuts[0])}", *middle, f"{format_value(cuts[-1])} and over"]
        starts = np.r_[starts[0], cuts]
    return np.where(np.isnan(values), -1, np.searchsorted(starts, values, "right") - 1), names


def groups_of(column: Column) -> Groups:
    codes, names = (column.values, list(column.levels)) if column.coded else _bands(column)
    codes, names = np.where(codes < 0, len(names), codes), [*names, "blank"]
    sizes = np.bincount(codes, minlength=len(names))
    largest = np.argsort(-sizes, kind="stable")[:_MAX_GROUPS]
    kept = np.sort(largest[sizes[largest] >= MIN_IN_A_GROUP])
    place = np.full(len(names), len(kept))
    place[kept] = np.arange(len(kept))
    pooled = [POOLED] * bool(sizes[kept].sum() < len(codes))
    return Groups(place[codes], (*(names[code] for code in kept), *pooled))
