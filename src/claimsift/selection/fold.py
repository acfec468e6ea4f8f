"""Fitting many subsets of columns on one split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from claimsift.measures.probability import logit
from claimsift.models.fitting import fit_candidate, gives_log_odds
from claimsift.sampling.sample import Sample
from claimsift.sampling.splits import Split
from claimsift.selection.criteria import Criterion, Scored
from claimsift.selection.showing import Subset, Verdict, verdict

# A linear SVM ties claims on its margins, and only the solver's last digits would part them.
_MARGIN_DECIMALS = 3
_DECIMALS = 9


def settled(decision: np.ndarray, model: str) -> np.ndarray:
    """Decision values without the solver's noise, which must not be read as a ranking."""
    return decision.round(_MARGIN_DECIMALS if model == "svm-linear" else _DECIMALS)


@dataclass
class Fold:
    sample: Sample
    split: Split
    seed: int

    @cached_property
    def training(self) -> Sample:
        return self.sample.take(self.split.fit)

    @cached_property
    def judged(self) -> Sample:
        return self.sample.take(self.split.judge)

    def scored(self, subset: Subset) -> Scored:
        candidate, judged = subset.candidate, self.judged
        if subset.columns:
            fit = fit_candidate(candidate, self.training.keep(subset.columns), self.seed)
            decision, offset = fit.decide(judged.features.keep(subset.columns)), fit.offset
        else:
            decision, offset = np.zeros(len(judged)), float(logit(self.training.fraud_rate))
        return Scored(
            settled(decision, candidate.model),
            offset if gives_log_odds(candidate) else None,
            judged.fraud,
            judged.weight,
        )

    def verdict(self, subset: Subset, criterion: Criterion) -> Verdict:
        return verdict(criterion, self.scored(subset), self.split.judge)
