"""The claims of an intake as a sample to fit on, in an order that the file's does not affect."""

from dataclasses import dataclass, replace

import numpy as np

from claimsift.columns.periods import time_values
from claimsift.dataset.loading import Intake
from claimsift.dataset.sample import Sample, thinning
from claimsift.errors import InputError
from claimsift.features.inputs import Features, features_from, input_for

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Labelled:
    """`rows` gives each claim's position in the intake. Identical claims share a `content`."""

    sample: Sample
    rows: np.ndarray
    time: np.ndarray | None
    content: np.ndarray

    @property
    def copies(self) -> np.ndarray | None:
        """Groups that a shuffled split must not part; None where likeness is mere chance."""
        return self.content if len(np.unique(self.content)) > len(self.rows) / 3 else None

    def thinned(self, most: int, seed: int) -> "Labelled":
        if len(self.rows) <= most:
            return self
        kept, factor = thinning(self.sample.fraud, most, seed)
        sample = self.sample.take(kept)
        return Labelled(
            replace(sample, weight=sample.weight * factor),
            self.rows[kept],
            None if self.time is None else self.time[kept],
            self.content[kept],
        )


def usable_features(intake: Intake) -> Features:
    """Every claim of the intake, in its order. Refuses what the checks found fatal."""
    for finding in intake.findings:
        if finding.severity == "error":
            hint = finding.hint[:1].lower() + finding.hint[1:]
            raise InputError(f"{intake.source}: {finding.message}", hint, finding.column)
    if not intake.usable:
        reasons = "; ".join(f'"{name}": {why}' for name, why in intake.left_out.items())
        raise InputError(
            f"{intake.source}: no column is left to learn from ({reasons}).",
            "add columns that are known when a claim comes in, or overrule a check with --keep.",
        )
    inputs = [
        input_for(intake.columns[name], None if name == intake.roles.time else intake.time)
        for name in intake.usable
    ]
    return features_from(intake.columns, inputs)


def content_keys(features: Features) -> np.ndarray:
    """A hash of each claim's values, blind to the last digits, which file formats round."""
    keys = np.zeros(len(features), np.uint64)
    for values in features.values.T:
        bits = (np.nan_to_num(values, nan=-0.123).astype(np.float32) + 0).view(np.uint32)
        keys = (keys ^ (keys >> np.uint64(29)) ^ bits) * _MIXER
    return keys


def labelled_claims(intake: Intake, features: Features | None = None) -> Labelled:
    features = usable_features(intake) if features is None else features
    time = None if intake.time is None else time_values(intake.time)
    content = content_keys(features)
    order = np.lexsort((intake.weight, intake.outcome, content, *([] if time is None else [time])))
    rows = order[~np.isnan(intake.outcome[order]) & (intake.weight[order] > 0)]
    sample = Sample(features.take(rows), intake.outcome[rows] == 1, intake.weight[rows])
    return Labelled(sample, rows, None if time is None else time[rows], content[rows])
