"""How the backtest treated each protected group, on claims that its models had not seen."""

from typing import Any

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.findings import Finding
from claimsift.monitoring.fairness import TreatedClaims, fairness
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.training.fraud.backtest import Backtest


def backtest_fairness(
    model: FraudArtifact, dataset: Dataset, rows: np.ndarray, test: Backtest
) -> tuple[list[dict[str, Any]], list[Finding]]:
    """Rates by group in the backtest, whose claims are at `rows` of the dataset."""
    if not dataset.roles.fairness_columns:
        return [], []
    outcome = None if dataset.scope else test.fraud * 1.0
    claims = TreatedClaims(
        dataset.features.take(rows), test.refer, outcome, test.weight, test.weight
    )
    columns = [dataset.columns[name].take(rows) for name in dataset.roles.fairness_columns]
    return fairness(model, claims, columns, warn_of_stand_ins=True)


def referral_fairness(
    model: FraudArtifact, dataset: Dataset, refer: np.ndarray
) -> tuple[list[dict[str, Any]], list[Finding]]:
    """A one-class model has no backtest, so this is who it refers among its own claims."""
    weight = dataset.outcomes.row_weight
    claims = TreatedClaims(dataset.features, refer, None, weight, weight)
    columns = [dataset.columns[name] for name in dataset.roles.fairness_columns]
    return fairness(model, claims, columns, warn_of_stand_ins=True)
