"""Weight the outcomes of a file that says who chose each check, and that has a random audit.

Claims that a person, a model or a rule picked stand for themselves alone. The audited claims stand
for all those that nothing picked. A worklist is not weighted here, as it records its own audit.

To check a claim is to investigate it. A worklist is a file of claims as `score` writes it, with
their ranks and referrals. `Checker.COLUMNS` means that a model or a rule chose the claim. A row's
`row_weight` is the number of claims that it stands for. Its `weight` is the number that its outcome
stands for, or 0 if it has no usable outcome. Its `maturity` is a factor, up to 1, for frauds that
are still to be confirmed.
"""

from dataclasses import replace

import numpy as np

from claimsift.monitoring.batch import MonitoredBatch
from claimsift.reading.parsing.checkers import Checker


def has_marked_audit(batch: MonitoredBatch) -> bool:
    """Return whether the file is no worklist, and has outcomes that it puts down to an audit."""
    is_audited = (batch.outcomes.checker == Checker.AUDIT) & (batch.weight > 0)
    # Only a worklist has its own record of referrals.
    return batch.checked.refer is None and bool(is_audited.any())


def weighted_within(batch: MonitoredBatch, *groups: np.ndarray) -> MonitoredBatch:
    """Return the batch with weights by which each group's outcomes stand for just its own claims.

    `groups` are masks that do not overlap. A group gets no weight if its picked claims, or its
    others, have no outcome. A batch without a marked audit is returned as it is.
    """
    if not has_marked_audit(batch):
        return batch
    is_picked = np.isin(batch.outcomes.checker, (Checker.PERSON, Checker.COLUMNS))
    weight = batch.weight.copy()
    for group in groups:
        for stratum in (group & is_picked, group & ~is_picked):
            size, known = batch.row_weight[stratum].sum(), stratum & (batch.weight > 0)
            if size and not known.any():
                weight[group] = 0
                break
            weight[known] = batch.outcomes.maturity[known] * size / max(known.sum(), 1)
    return replace(batch, outcomes=replace(batch.outcomes, weight=weight))
