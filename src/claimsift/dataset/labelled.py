"""The claims of a dataset as a sample to fit on, in an order that the file's does not affect."""

from dataclasses import dataclass, replace

import numpy as np

from claimsift.columns.periods import time_values
from claimsift.dataset.loading import Dataset
from claimsift.dataset.sample import Sample, thinning
from claimsift.features.inputs import Features

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class LabelledClaims:
    """The claims with an outcome, at `rows` of the dataset. Identical ones share a `content`."""

    sample: Sample
    rows: np.ndarray
    time: np.ndarray | None
    content: np.ndarray

    @property
    def copies(self) -> np.ndarray | None:
        """Groups that a shuffled split must not part; None where likeness is mere chance."""
        return self.content if len(np.unique(self.content)) > len(self.rows) / 3 else None

    def thinned(self, most: int, seed: int) -> "LabelledClaims":
        if len(self.rows) <= most:
            return self
        kept, factor = thinning(self.sample.fraud, most, seed)
        sample = self.sample.take(kept)
        return LabelledClaims(
            replace(sample, weight=sample.weight * factor),
            self.rows[kept],
            None if self.time is None else self.time[kept],
            self.content[kept],
        )


def content_keys(features: Features) -> np.ndarray:
    """A hash of each claim's values, blind to the last digits, which file formats round."""
    keys = np.zeros(len(features), np.uint64)
    for values in features.values.T:
        bits = (np.nan_to_num(values, nan=-0.123).astype(np.float32) + 0).view(np.uint32)
        keys = (keys ^ (keys >> np.uint64(29)) ^ bits) * _MIXER
    return keys


def labelled_claims(dataset: Dataset, features: Features) -> LabelledClaims:
    """The claims with an outcome, in order of time and then of content."""
    time = None if dataset.time is None else time_values(dataset.time)
    content = content_keys(features)
    order = np.lexsort(
        (dataset.weight, dataset.outcome, content, *([] if time is None else [time]))
    )
    rows = order[~np.isnan(dataset.outcome[order]) & (dataset.weight[order] > 0)]
    sample = Sample(features.take(rows), dataset.outcome[rows] == 1, dataset.weight[rows])
    return LabelledClaims(sample, rows, None if time is None else time[rows], content[rows])
