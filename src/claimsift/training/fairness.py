"""How the backtest treated each protected group, on claims that its models had not seen."""

from typing import Any

import numpy as np

from claimsift.artifact.model import ModelArtifact
from claimsift.dataset.audit_weights import NO_AUDIT
from claimsift.dataset.loading import Intake
from claimsift.features.inputs import Features
from claimsift.findings import Finding
from claimsift.monitoring.fairness import Treated, fairness
from claimsift.training.backtest import Backtest


def backtest_fairness(
    model: ModelArtifact, intake: Intake, features: Features, rows: np.ndarray, test: Backtest
) -> tuple[list[dict[str, Any]], list[Finding]]:
    """`rows` places each claim of the backtest in the intake and in `features`."""
    if not intake.roles.protected:
        return [], []
    selected = any(finding.code == NO_AUDIT for finding in intake.findings)
    outcome = None if selected else test.fraud * 1.0
    claims = Treated(features.take(rows), test.refer, outcome, test.weight, test.weight)
    columns = [intake.columns[name].take(rows) for name in intake.roles.protected]
    return fairness(model, claims, columns, warn_of_stand_ins=True)


def referral_fairness(
    model: ModelArtifact, intake: Intake, features: Features, refer: np.ndarray
) -> tuple[list[dict[str, Any]], list[Finding]]:
    """A one-class model has no backtest, so this is who it refers among its own claims."""
    claims = Treated(features, refer, None, intake.presence, intake.presence)
    columns = [intake.columns[name] for name in intake.roles.protected]
    return fairness(model, claims, columns, warn_of_stand_ins=True)
