"""Leave-one-out: each claim is judged by a fit on all the others.

A candidate is a model with its settings. Identical claims (`claims.copies`) form a group, and are
left out together.
"""

from dataclasses import replace

import numpy as np

from claimsift.dataset.labelled import LabelledClaims
from claimsift.dataset.sample import weights_at_rate
from claimsift.errors import InputError
from claimsift.evaluation.resampling import group_numbers
from claimsift.models.family import Candidate
from claimsift.models.fitting import fit_candidate
from claimsift.selection.fold import round_decisions

LEAVE_ONE_OUT = "leave-one-out"
# Larger files are refused, because each claim costs one fit of every candidate.
MAX_CLAIMS = 2_000
# A candidate's fits are run and saved in this many tasks.
BATCHES = 20


def check_leave_one_out(claims: LabelledClaims, where: str) -> None:
    """Refuse too many claims, or too few of a class. `where` begins the error message."""
    count = len(claims.rows)
    if count > MAX_CLAIMS:
        raise InputError(
            f"{where}: leave-one-out makes a fit for each claim, and takes up to {MAX_CLAIMS:,}. "
            f"There are {count:,}.",
            'use protocol = "k-fold". With so many claims, it gives almost the same figures.',
        )
    groups, fraud = group_numbers(len(claims.rows), claims.copies), claims.sample.fraud
    if min(len(set(groups[members])) for members in (fraud, ~fraud)) < 2:
        raise InputError(
            f"{where}: leave-one-out needs two different frauds, and two different honest claims.",
            "add more claims.",
        )


def left_out_decisions(
    claims: LabelledClaims, candidate: Candidate, seed: int, batch: int
) -> tuple[list[int], list[float], bool]:
    """Return one batch's rows, their decision values, and whether every fit converged.

    Leaving out a fraud lowers the fraud rate, and so that claim's own score. Pooled, a model that
    knows nothing would then have an AUC of 0. So each fit is weighted back to the rate of all.
    """
    sample, groups = claims.sample, group_numbers(len(claims.rows), claims.copies)
    rows, values, converged = [], [], True
    for group in range(batch, groups.max() + 1, BATCHES):
        judged, rest = np.flatnonzero(groups == group), sample.take(np.flatnonzero(groups != group))
        weight = weights_at_rate(rest.fraud, rest.weight, sample.fraud_rate)
        fitted = fit_candidate(candidate, replace(rest, weight=weight), seed)
        rows += judged.tolist()
        decision = fitted.decide(sample.features.take(judged))
        values += round_decisions(decision, candidate.model).tolist()
        converged &= fitted.converged
    return rows, values, converged
