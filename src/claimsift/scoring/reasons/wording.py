"""The reason that one input gives: the claim's value, and what training saw of such claims."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from claimsift.scoring.batch import Batch
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.scoring.model_file.histogram import Histogram
from claimsift.scoring.model_file.reason_basis import LocalRates
from claimsift.scoring.reasons.link_wording import LinkWording, TextWording
from claimsift.scoring.reasons.value_names import format_value, range_name

_MIN_FOR_A_RATE = 10
# A rate of fewer claims is rough, so it is given with their number.
_MIN_FOR_A_FIRM_RATE = 100


@dataclass(frozen=True)
class ColumnWording:
    """Words the reasons of the input at `position`, which is a column of the claims."""

    position: int
    item: Input
    histogram: Histogram
    rates: LocalRates

    def is_supported(self, values: np.ndarray) -> np.ndarray:
        """Whether claims near each value had a raised fraud rate in training."""
        raised = self.rates.rate > (self.histogram.fraud_rate or 0)
        return (raised & (self.rates.claims >= _MIN_FOR_A_RATE))[self.rates.bins(values)]

    def sentences(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """The reason of each of these rows of the batch."""
        item, values = self.item, batch.features.values[rows, self.position]
        column = batch.columns[item.name]
        cells = column.values[rows] if item.is_category else values
        _, firsts, copies = np.unique(cells, return_index=True, return_inverse=True)
        values, names, evidence = values[firsts], cache(self._bin_name), cache(self._evidence)
        texts = []
        for cell, slot, coarse_slot, far in zip(
            cells[firsts].tolist(),
            self.rates.bins(values).tolist(),
            self.histogram.bins(values).tolist(),
            self.histogram.far_outside(values).tolist(),
            strict=True,
        ):
            if slot == len(self.rates.rate) - 1:
                value = "blank"
            elif item.is_category:
                value = f'"{item.levels[slot] if slot < len(item.levels) else column.levels[cell]}"'
            else:
                value = format_value(cell, item)
            such = _such_claims(names(slot), value)
            seen = "far from any value seen before" if far else evidence(slot, coarse_slot, such)
            texts.append(f"{item.label} is {value} ({seen})")
        return np.array(texts, object)[copies]

    def _evidence(self, slot: int, coarse_slot: int, such: str) -> str:
        overall, everyone = self.histogram.fraud_rate, self.histogram.claims
        if overall is None:
            return f"{everyone[coarse_slot] / everyone.sum():.1%} of all claims were like this"
        claims, rate = self.rates.claims[slot], self.rates.rate[slot]
        if claims < _MIN_FOR_A_RATE:
            return "seldom seen before"
        if rate <= overall:
            return "raises the score given the claim's other details"
        share = f"{rate:.1%} of"
        if claims < _MIN_FOR_A_FIRM_RATE:
            share = f"{rate:.0%} of {claims:.0f}"
        return f"fraud in {share} {such}, {overall:.1%} overall"

    def _bin_name(self, slot: int) -> str | None:
        """What the claims behind a bin's rate hold, or None if just the claim's own value."""
        edges, span = self.rates.edges, self.histogram.span
        if edges is None:
            return "a rare value" if slot == len(self.item.levels) else None
        if span is None or slot > len(edges):
            return None
        return range_name(self.item, edges, span, *self.rates.reach[slot])


def _such_claims(name: str | None, value: str) -> str:
    if name is None or name == value:
        return "such claims"
    return f"claims {name}" if name.startswith(("over ", "up to ")) else f"claims with {name}"


def wording_for(model: FraudArtifact, position: int) -> ColumnWording | LinkWording | TextWording:
    """The wording for the model's input at `position`."""
    item = model.inputs[position]
    if item.origin == "text":
        return TextWording(next(text for text in model.texts if text.column == item.name))
    if item.origin == "link" and model.linking:
        measured = next(each for each in model.linking.inputs if each.name == item.name)
        return LinkWording(measured, model.histograms[position])
    rates = model.reason_basis.rates[position]
    return ColumnWording(position, item, model.histograms[position], rates)
