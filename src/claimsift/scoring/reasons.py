"""Why a claim scores high, in the file's own words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from claimsift.artifact.histogram import Histogram
from claimsift.artifact.model import ModelArtifact
from claimsift.features.inputs import Input
from claimsift.scoring.assessment import Batch
from claimsift.scoring.result_columns import REASON_COLUMNS

_FEWEST_FOR_A_RATE = 10
_NEGLIGIBLE = 1e-9
# A reason that the plain fraud rate bears out persuades more, so it wins a close contest.
_UNSUPPORTED_DISCOUNT = 0.5
NO_REASON = "No single column stands out"


@dataclass(frozen=True)
class Reasons:
    """Claims × 3, strongest first. An unused place has the text "" and the input −1.

    `parts` is claims × inputs: how far each raises the claim's score.
    """

    texts: np.ndarray
    inputs: np.ndarray
    parts: np.ndarray


def spell(value: float, own: Input | None = None) -> str:
    """A number or date as a reader would write it."""
    if own is not None and own.kind == "date" and not own.until:
        return str(np.datetime64(int(value), "D"))
    if value.is_integer() or abs(value) >= 1_000:
        could_be_year = value.is_integer() and 1900 <= value <= 2100 and not (own and own.until)
        return f"{value:.0f}" if could_be_year else f"{value:,.0f}"
    return f"{value:.4g}"


def bin_names(own: Input, seen: Histogram) -> list[str]:
    """What each bin of an input's histogram holds."""
    if seen.edges is None or seen.span is None:
        return [*own.levels, "rare values", "blank"]
    edges = [spell(edge, own) for edge in seen.edges.tolist()]
    if not edges:
        return [spell(seen.span[0], own), "blank"]
    names = [edges[0] if seen.edges[0] == seen.span[0] else f"up to {edges[0]}"]
    for position, step in enumerate(np.diff(seen.edges)):
        low, high = edges[position : position + 2]
        whole = step == 1 and seen.edges[position].is_integer()
        names.append(high if whole else f"over {low} up to {high}")
    alone = seen.span[1] - seen.edges[-1] == 1 and seen.span[1].is_integer()
    return [*names, spell(seen.span[1], own) if alone else f"over {edges[-1]}", "blank"]


def _raised(seen: Histogram) -> np.ndarray:
    """For each bin, whether its fraud rate in training was above the average."""
    return (seen.known >= _FEWEST_FOR_A_RATE) & (seen.frauds > seen.known * (seen.fraud_rate or 0))


def _evidence(own: Input, seen: Histogram, slot: int, name: str, value: str) -> str:
    such = f"claims {name}" if name.startswith(("over ", "up to ")) else f"claims with {name}"
    if own.is_category or name == value:
        such = "such claims"
    if name == "rare values":
        such = "claims with a rare value"
    overall, known = seen.fraud_rate, seen.known[slot]
    if overall is None:
        return f"{seen.claims[slot] / seen.claims.sum():.1%} of all claims were like this"
    if known < _FEWEST_FOR_A_RATE:
        return "seldom seen before"
    if seen.frauds[slot] <= known * overall:
        return "raises the score given the claim's other details"
    return f"fraud in {seen.frauds[slot] / known:.1%} of {such}, {overall:.1%} overall"


def _sentences(position: int, seen: Histogram, batch: Batch, rows: np.ndarray) -> Iterator[str]:
    own, values = batch.features.inputs[position], batch.features.values[rows, position]
    column, names = batch.columns[own.name], bin_names(own, seen)
    written: dict[tuple[int, float], str] = {}
    cells = (column.values[rows] if own.is_category else np.nan_to_num(values)).tolist()
    for slot, cell in zip(seen.bins(values).tolist(), cells, strict=True):
        if (slot, cell) not in written:
            if slot == len(names) - 1:
                value = "blank"
            elif own.is_category:
                value = f'"{own.levels[slot] if slot < len(own.levels) else column.levels[cell]}"'
            else:
                value = spell(cell, own)
            evidence = _evidence(own, seen, slot, names[slot], value)
            written[slot, cell] = f"{own.label} is {value} ({evidence})"
        yield written[slot, cell]


def _contenders(strength: np.ndarray) -> list[int]:
    """The inputs that may be a reason of some claim, however the discounts fall. For one, few."""
    weakest = np.sort(strength, axis=1)[:, -len(REASON_COLUMNS) :][:, :1]
    within_reach = (strength > 0) & (strength >= _UNSUPPORTED_DISCOUNT * weakest)
    return np.flatnonzero(within_reach.any(axis=0)).tolist()


def reasons_for(model: ModelArtifact, batch: Batch, rows: np.ndarray) -> Reasons:
    """Reasons for the claims at these positions. Each points towards fraud."""
    values = batch.features.values[rows]
    parts = model.policy.slope * model.predictor.explain(values)
    strength = parts.round(6)
    for position in _contenders(strength):
        seen = model.histograms[position]
        supported = _raised(seen)[seen.bins(values[:, position])]
        strength[:, position] *= np.where(supported, 1, _UNSUPPORTED_DISCOUNT)

    best = np.argsort(-strength, axis=1, kind="stable")[:, : len(REASON_COLUMNS)]
    inputs = np.full((len(rows), len(REASON_COLUMNS)), -1)
    inputs[:, : best.shape[1]] = np.where(
        np.take_along_axis(strength, best, axis=1) > _NEGLIGIBLE, best, -1
    )
    texts = np.full(inputs.shape, "", object)
    for position in np.unique(inputs[inputs >= 0]).tolist():
        claims, places = np.nonzero(inputs == position)
        seen = model.histograms[position]
        texts[claims, places] = list(_sentences(position, seen, batch, rows[claims]))
    texts[inputs[:, 0] < 0, 0] = NO_REASON
    return Reasons(texts, inputs, parts)
