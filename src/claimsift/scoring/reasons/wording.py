"""Words the fraud reason that one input gives: the claim's value, and what training saw of it.

An example is: Fault is "Policy Holder" (fraud in 7.9% of such claims, 6.0% overall).
"""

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

# A fraud rate is quoted only if at least this many training claims are behind it.
_MIN_FOR_A_RATE = 10
# A rate of fewer claims is rough, so it is given with their number.
_MIN_FOR_A_FIRM_RATE = 100


@dataclass(frozen=True)
class ColumnWording:
    """The wording of the model's input at `position`, which is a column of the claims.

    `histogram` counts its training values in coarse bins. `rates` has the fraud rate around each
    value, in finer bins.
    """

    position: int
    item: Input
    histogram: Histogram
    rates: LocalRates

    def is_supported(self, values: np.ndarray) -> np.ndarray:
        """Mark the values near which claims had a raised fraud rate in training."""
        raised = self.rates.rate > (self.histogram.fraud_rate or 0)
        return (raised & (self.rates.claims >= _MIN_FOR_A_RATE))[self.rates.bins(values)]

    def sentences(self, batch: Batch, rows: np.ndarray) -> np.ndarray:
        """Word this input's reason for each of these rows of the batch."""
        item = self.item
        values = batch.features.values[rows, self.position]
        column = batch.columns[item.name]
        cells = column.values[rows] if item.is_category else values
        # Each distinct value is worded once, and then copied to its claims.
        _, first_rows, copies = np.unique(cells, return_index=True, return_inverse=True)
        values = values[first_rows]
        bin_name = cache(self._bin_name)
        evidence = cache(self._evidence)
        texts = []
        for cell, rate_bin, histogram_bin, is_far in zip(
            cells[first_rows].tolist(),
            self.rates.bins(values).tolist(),
            self.histogram.bins(values).tolist(),
            self.histogram.far_outside(values).tolist(),
            strict=True,
        ):
            if rate_bin == len(self.rates.rate) - 1:
                value = "blank"
            elif item.is_category:
                has_own_bin = rate_bin < len(item.levels)
                value = f'"{item.levels[rate_bin] if has_own_bin else column.levels[cell]}"'
            else:
                value = format_value(cell, item)
            similar_claims = _such_claims(bin_name(rate_bin), value)
            support = (
                "far from any value seen before"
                if is_far
                else evidence(rate_bin, histogram_bin, similar_claims)
            )
            texts.append(f"{item.label} is {value} ({support})")
        return np.array(texts, object)[copies]

    def _evidence(self, rate_bin: int, histogram_bin: int, similar_claims: str) -> str:
        """Say what training saw of a value in these bins. `similar_claims` names such claims."""
        overall, counts = self.histogram.fraud_rate, self.histogram.claims
        if overall is None:
            return f"{counts[histogram_bin] / counts.sum():.1%} of all claims were like this"
        claims, rate = self.rates.claims[rate_bin], self.rates.rate[rate_bin]
        if claims < _MIN_FOR_A_RATE:
            return "seldom seen before"
        if rate <= overall:
            return "raises the score given the claim's other details"
        share = f"{rate:.1%} of"
        if claims < _MIN_FOR_A_FIRM_RATE:
            share = f"{rate:.0%} of {claims:.0f}"
        return f"fraud in {share} {similar_claims}, {overall:.1%} overall"

    def _bin_name(self, rate_bin: int) -> str | None:
        """Name the values behind a bin's rate, or return None if that is just the claim's own."""
        edges, span = self.rates.edges, self.histogram.span
        if edges is None:
            return "a rare value" if rate_bin == len(self.item.levels) else None
        if span is None or rate_bin > len(edges):
            return None
        return range_name(self.item, edges, span, *self.rates.reach[rate_bin])


def _such_claims(name: str | None, value: str) -> str:
    """Name the claims in the bin called `name`, for a claim that has this `value`."""
    if name is None or name == value:
        return "such claims"
    return f"claims {name}" if name.startswith(("over ", "up to ")) else f"claims with {name}"


def wording_for(model: FraudArtifact, position: int) -> ColumnWording | LinkWording | TextWording:
    """Return the object that words the reasons of the model's input at `position`."""
    item = model.inputs[position]
    if item.origin == "text":
        return TextWording(next(text for text in model.texts if text.column == item.name))
    if item.origin == "link" and model.linking:
        measured = next(
            link_input for link_input in model.linking.inputs if link_input.name == item.name
        )
        return LinkWording(measured, model.histograms[position])
    rates = model.reason_basis.rates[position]
    return ColumnWording(position, item, model.histograms[position], rates)
