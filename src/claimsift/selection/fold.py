"""Fitting many subsets of columns on one split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from claimsift.dataset.sample import Sample, subsample, subsample_rows
from claimsift.evaluation.folds import Split
from claimsift.evaluation.probability import logit
from claimsift.models.family import Candidate
from claimsift.models.fitting import fit_candidate, gives_log_odds
from claimsift.selection.criteria import Criterion, HeldOutDecisions
from claimsift.selection.precoded import Precoded, can_precode
from claimsift.selection.subsets import Subset, SubsetScore

# Beyond this, a weighted sample of the claims stands for them, on each side of the split.
MAX_CLAIMS = 30_000
# A linear SVM ties claims on its margins, and only the solver's last digits would part them.
_MARGIN_DECIMALS = 3
_DECIMALS = 9
# Influence is summed in this many buckets, so a score stays small however many claims it judged.
_BUCKETS = 1021


def round_decisions(decision: np.ndarray, model: str) -> np.ndarray:
    """Decision values without the solver's noise, which must not be read as a ranking."""
    return decision.round(_MARGIN_DECIMALS if model == "svm-linear" else _DECIMALS)


@dataclass
class SearchFold:
    """One split's claims. A subset's candidate may differ from `candidate` only in settings."""

    sample: Sample
    split: Split
    candidate: Candidate
    seed: int

    @cached_property
    def training(self) -> Sample:
        return subsample(self.sample.take(self.split.fit), MAX_CLAIMS, self.seed)

    @cached_property
    def _judging(self) -> tuple[np.ndarray, Sample]:
        at, factor = subsample_rows(self.sample.fraud[self.split.judge], MAX_CLAIMS, self.seed)
        judged = self.sample.take(self.split.judge[at])
        return self.split.judge[at], replace(judged, weight=judged.weight * factor)

    @property
    def judged(self) -> Sample:
        return self._judging[1]

    @cached_property
    def _precoded(self) -> Precoded:
        return Precoded(self.candidate, self.training, self.judged.features, self.seed)

    def scored(self, subset: Subset) -> HeldOutDecisions:
        candidate, columns, judged = subset.candidate, subset.columns, self.judged
        if not columns:
            decision, offset = np.zeros(len(judged)), float(logit(self.training.fraud_rate))
        elif can_precode(candidate) and self._precoded.covers(columns):
            decision, offset = self._precoded.decide(candidate, columns), self._precoded.offset
        else:
            fit = fit_candidate(candidate, self.training.keep(columns), self.seed)
            decision, offset = fit.decide(judged.features.keep(columns)), fit.offset
        return HeldOutDecisions(
            round_decisions(decision, candidate.model),
            offset if gives_log_odds(candidate) else None,
            judged.fraud,
            judged.weight,
        )

    def measure(
        self, criterion: Criterion, subset: Subset, scored: HeldOutDecisions
    ) -> SubsetScore:
        value, influence = criterion.measure(scored)
        # The bucket follows from the row, so a claim judged in several splits counts once.
        summed = np.bincount(self._judging[0] % _BUCKETS, influence, _BUCKETS)
        sign, frauds = criterion.sign, int(scored.fraud.sum())
        return SubsetScore(subset, sign * value, sign * summed, frauds)

    def score(self, criterion: Criterion, subsets: Sequence[Subset]) -> list[SubsetScore]:
        return [self.measure(criterion, subset, self.scored(subset)) for subset in subsets]
