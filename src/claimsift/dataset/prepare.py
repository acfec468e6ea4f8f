"""The one road from a source to claims that a model can be fitted on."""

from dataclasses import dataclass, replace

import numpy as np

from claimsift.checks.sample_size import require_enough_claims, require_enough_outcomes
from claimsift.columns.periods import Periods, periods_of
from claimsift.dataset.labelled import LabelledClaims, labelled_claims
from claimsift.dataset.loading import Dataset, load_dataset
from claimsift.dataset.sample import weights_at_rate
from claimsift.dataset.settings import ClaimSettings
from claimsift.errors import InputError
from claimsift.features.inputs import Features, features_from, input_for
from claimsift.io.reader import Source
from claimsift.wording import setting


@dataclass(frozen=True)
class Prepared:
    """`features` has every claim of `dataset`, in its order. `labelled` has those to learn from.

    No label has shaped `features`. An input that needs labels is built inside a fold: from
    `dataset.columns`, at the rows that `labelled.rows` gives for that fold's training claims.
    """

    dataset: Dataset
    features: Features
    labelled: LabelledClaims
    periods: Periods | None

    @property
    def amount(self) -> np.ndarray | None:
        """Each claim's amount, if a column has that role."""
        name = self.dataset.roles.amount
        return self.dataset.columns[name].values if name else None

    @property
    def kept(self) -> tuple[int, ...]:
        """The positions of the inputs that no check or search may drop."""
        return tuple(at for at, name in enumerate(self.features.names) if name in self.dataset.kept)

    @property
    def last_period_claims(self) -> int:
        last = self.periods.index == self.periods.index.max() if self.periods else slice(None)
        return max(round(self.dataset.row_weight[last].sum()), 1)


def _features(dataset: Dataset) -> Features:
    if not dataset.usable:
        reasons = "; ".join(f'"{name}": {why}' for name, why in dataset.left_out.items())
        raise InputError(
            f"{dataset.source}: no column is left to learn from ({reasons}).",
            "add columns that are known when a claim comes in, or overrule a check with "
            + setting("keep")
            + ".",
        )
    inputs = [
        input_for(dataset.columns[name], None if name == dataset.roles.time else dataset.time)
        for name in dataset.usable
    ]
    return features_from(dataset.columns, inputs)


def _at_fraud_rate(dataset: Dataset, rate: float) -> Dataset:
    known, weight = ~np.isnan(dataset.outcome), dataset.weight.copy()
    weight[known] = weights_at_rate(dataset.outcome[known] == 1, weight[known], rate)
    return replace(dataset, weight=weight)


def prepare(
    source: Source,
    settings: ClaimSettings,
    fraud_rate: float | None = None,
    one_class: bool = False,
) -> Prepared:
    """Read claims, give columns their roles, and weight the outcomes to a true `fraud_rate`.

    A `one_class` model learns from every claim that is not known to be fraud.
    """
    dataset = to_learn = load_dataset(source, settings)
    if one_class:
        unmarked = np.where(dataset.outcome == 1, np.nan, 0.0)
        require_enough_claims(dataset.source, unmarked)
        to_learn = replace(dataset, outcome=unmarked, weight=np.ones(len(dataset)))
    else:
        require_enough_outcomes(dataset.source, dataset.findings)
        if fraud_rate is not None:
            dataset = to_learn = _at_fraud_rate(dataset, fraud_rate)
    features = _features(dataset)
    periods = None if dataset.time is None else periods_of(dataset.time)
    return Prepared(dataset, features, labelled_claims(to_learn, features), periods)
