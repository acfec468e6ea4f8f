"""Fitting many subsets of columns on one split."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from claimsift.dataset.sample import Sample, thin, thinning
from claimsift.measures.probability import logit
from claimsift.models.family import Candidate
from claimsift.models.fitting import fit_candidate, gives_log_odds
from claimsift.selection.criteria import Criterion, Scored
from claimsift.selection.precoded import Precoded, can_precode
from claimsift.selection.showing import Subset, Verdict, verdict
from claimsift.splits.folds import Split

# Beyond this, a weighted sample of the claims stands for them, on each side of the split.
MOST_CLAIMS = 30_000
# A linear SVM ties claims on its margins, and only the solver's last digits would part them.
_MARGIN_DECIMALS = 3
_DECIMALS = 9


def settled(decision: np.ndarray, model: str) -> np.ndarray:
    """Decision values without the solver's noise, which must not be read as a ranking."""
    return decision.round(_MARGIN_DECIMALS if model == "svm-linear" else _DECIMALS)


@dataclass
class Fold:
    """Subsets may differ from `candidate` in their settings alone."""

    sample: Sample
    split: Split
    candidate: Candidate
    seed: int

    @cached_property
    def training(self) -> Sample:
        return thin(self.sample.take(self.split.fit), MOST_CLAIMS, self.seed)

    @cached_property
    def _judging(self) -> tuple[np.ndarray, Sample]:
        at, factor = thinning(self.sample.fraud[self.split.judge], MOST_CLAIMS, self.seed)
        judged = self.sample.take(self.split.judge[at])
        return self.split.judge[at], replace(judged, weight=judged.weight * factor)

    @property
    def judged(self) -> Sample:
        return self._judging[1]

    @cached_property
    def _precoded(self) -> Precoded:
        return Precoded(self.candidate, self.training, self.judged.features, self.seed)

    def scored(self, subset: Subset) -> Scored:
        candidate, columns, judged = subset.candidate, subset.columns, self.judged
        if not columns:
            decision, offset = np.zeros(len(judged)), float(logit(self.training.fraud_rate))
        elif can_precode(candidate) and self._precoded.covers(columns):
            decision, offset = self._precoded.decide(candidate, columns), self._precoded.offset
        else:
            fit = fit_candidate(candidate, self.training.keep(columns), self.seed)
            decision, offset = fit.decide(judged.features.keep(columns)), fit.offset
        return Scored(
            settled(decision, candidate.model),
            offset if gives_log_odds(candidate) else None,
            judged.fraud,
            judged.weight,
        )

    def verdict(self, criterion: Criterion, scored: Scored) -> Verdict:
        return verdict(criterion, scored, self._judging[0])
