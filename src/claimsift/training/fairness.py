"""How the backtest treated each protected group, on claims that its models had not seen."""

from typing import Any

import numpy as np

from claimsift.artifact.model import ModelArtifact
from claimsift.dataset.audit_weights import NO_AUDIT
from claimsift.dataset.loading import Dataset
from claimsift.features.inputs import Features
from claimsift.findings import Finding
from claimsift.monitoring.fairness import TreatedClaims, fairness
from claimsift.training.backtest import Backtest


def backtest_fairness(
    model: ModelArtifact, dataset: Dataset, features: Features, rows: np.ndarray, test: Backtest
) -> tuple[list[dict[str, Any]], list[Finding]]:
    """Rates by group in the backtest, whose claims are at `rows` of the dataset and `features`."""
    if not dataset.roles.protected:
        return [], []
    selected = any(finding.code == NO_AUDIT for finding in dataset.findings)
    outcome = None if selected else test.fraud * 1.0
    claims = TreatedClaims(features.take(rows), test.refer, outcome, test.weight, test.weight)
    columns = [dataset.columns[name].take(rows) for name in dataset.roles.protected]
    return fairness(model, claims, columns, warn_of_stand_ins=True)


def referral_fairness(
    model: ModelArtifact, dataset: Dataset, features: Features, refer: np.ndarray
) -> tuple[list[dict[str, Any]], list[Finding]]:
    """A one-class model has no backtest, so this is who it refers among its own claims."""
    claims = TreatedClaims(features, refer, None, dataset.row_weight, dataset.row_weight)
    columns = [dataset.columns[name] for name in dataset.roles.protected]
    return fairness(model, claims, columns, warn_of_stand_ins=True)
