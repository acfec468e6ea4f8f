"""Why a claim scores high, in the words of its file."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from claimsift.artifact.histogram import Histogram
from claimsift.artifact.model import ModelArtifact
from claimsift.columns.times import clock_time
from claimsift.features.inputs import Input
from claimsift.scoring.batch import Batch

MOST_REASONS = 3
_FEWEST_FOR_A_RATE = 10
_NEGLIGIBLE = 1e-9
# A reason is less convincing if its value had no raised fraud rate in training, so it counts less.
_UNSUPPORTED_DISCOUNT = 0.5
NO_REASON = "No single column stands out"


@dataclass(frozen=True)
class Reasons:
    """Each claim's reasons, strongest first.

    `texts` and `inputs` are claims × `MOST_REASONS`; an unused place has "" and −1.
    `parts` is claims × inputs: how far each raises the claim's score.
    """

    texts: np.ndarray
    inputs: np.ndarray
    parts: np.ndarray


def spell(value: float, item: Input | None = None) -> str:
    """A number, date or time as a reader would write it."""
    if item is not None and item.kind == "time":
        return clock_time(value)
    if item is not None and item.kind == "date" and not item.until:
        return str(np.datetime64(int(value), "D"))
    if value.is_integer() or abs(value) >= 1_000:
        could_be_year = value.is_integer() and 1900 <= value <= 2100 and not (item and item.until)
        return f"{value:.0f}" if could_be_year else f"{value:,.0f}"
    return f"{value:.4g}"


def bin_names(item: Input, histogram: Histogram) -> list[str]:
    """What each bin of an input's histogram holds."""
    if histogram.edges is None or histogram.span is None:
        return [*item.levels, "rare values", "blank"]
    edges = [spell(edge, item) for edge in histogram.edges.tolist()]
    if not edges:
        return [spell(histogram.span[0], item), "blank"]
    names = [edges[0] if histogram.edges[0] == histogram.span[0] else f"up to {edges[0]}"]
    for position, step in enumerate(np.diff(histogram.edges)):
        low, high = edges[position : position + 2]
        whole = step == 1 and histogram.edges[position].is_integer()
        names.append(high if whole else f"over {low} up to {high}")
    alone = histogram.span[1] - histogram.edges[-1] == 1 and histogram.span[1].is_integer()
    return [*names, spell(histogram.span[1], item) if alone else f"over {edges[-1]}", "blank"]


def _raised(histogram: Histogram) -> np.ndarray:
    """For each bin, whether its fraud rate in training was above the average."""
    return (histogram.known >= _FEWEST_FOR_A_RATE) & (
        histogram.frauds > histogram.known * (histogram.fraud_rate or 0)
    )


def _evidence(item: Input, histogram: Histogram, slot: int, name: str, value: str) -> str:
    such = f"claims {name}" if name.startswith(("over ", "up to ")) else f"claims with {name}"
    if item.is_category or name == value:
        such = "such claims"
    if name == "rare values":
        such = "claims with a rare value"
    overall, known = histogram.fraud_rate, histogram.known[slot]
    if overall is None:
        return f"{histogram.claims[slot] / histogram.claims.sum():.1%} of all claims were like this"
    if known < _FEWEST_FOR_A_RATE:
        return "seldom seen before"
    if histogram.frauds[slot] <= known * overall:
        return "raises the score given the claim's other details"
    return f"fraud in {histogram.frauds[slot] / known:.1%} of {such}, {overall:.1%} overall"


def _sentences(
    position: int, histogram: Histogram, batch: Batch, rows: np.ndarray
) -> Iterator[str]:
    item, values = batch.features.inputs[position], batch.features.values[rows, position]
    column, names = batch.columns[item.name], bin_names(item, histogram)
    written: dict[tuple[int, float], str] = {}
    cells = (column.values[rows] if item.is_category else np.nan_to_num(values)).tolist()
    for slot, cell in zip(histogram.bins(values).tolist(), cells, strict=True):
        if (slot, cell) not in written:
            if slot == len(names) - 1:
                value = "blank"
            elif item.is_category:
                value = f'"{item.levels[slot] if slot < len(item.levels) else column.levels[cell]}"'
            else:
                value = spell(cell, item)
            evidence = _evidence(item, histogram, slot, names[slot], value)
            written[slot, cell] = f"{item.label} is {value} ({evidence})"
        yield written[slot, cell]


def _contenders(strength: np.ndarray) -> list[int]:
    """The inputs that could be some claim's reason after any discount. The rest are skipped."""
    weakest = np.sort(strength, axis=1)[:, -MOST_REASONS:][:, :1]
    within_reach = (strength > 0) & (strength >= _UNSUPPORTED_DISCOUNT * weakest)
    return np.flatnonzero(within_reach.any(axis=0)).tolist()


def reasons_for(model: ModelArtifact, batch: Batch, explained: np.ndarray) -> Reasons:
    """Reasons, each pointing towards fraud. Claims that `explained` does not mark get none."""
    rows, count = np.flatnonzero(explained), len(explained)
    values = batch.features.values[rows]
    parts = model.policy.slope * model.predictor.explain(values)
    strength = parts.round(6)
    for position in _contenders(strength):
        histogram = model.histograms[position]
        supported = _raised(histogram)[histogram.bins(values[:, position])]
        strength[:, position] *= np.where(supported, 1, _UNSUPPORTED_DISCOUNT)

    best = np.argsort(-strength, axis=1, kind="stable")[:, :MOST_REASONS]
    inputs = np.full((len(rows), MOST_REASONS), -1)
    inputs[:, : best.shape[1]] = np.where(
        np.take_along_axis(strength, best, axis=1) > _NEGLIGIBLE, best, -1
    )
    texts = np.full(inputs.shape, "", object)
    for position in np.unique(inputs[inputs >= 0]).tolist():
        claims, places = np.nonzero(inputs == position)
        histogram = model.histograms[position]
        texts[claims, places] = list(_sentences(position, histogram, batch, rows[claims]))
    texts[inputs[:, 0] < 0, 0] = NO_REASON
    reasons = Reasons(
        np.full((count, MOST_REASONS), "", object),
        np.full((count, MOST_REASONS), -1),
        np.zeros((count, len(model.inputs))),
    )
    reasons.texts[rows], reasons.inputs[rows], reasons.parts[rows] = texts, inputs, parts
    return reasons
