"""The one way to fit a candidate: balance, encode and learn, on the training claims alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.measures.probability import logit
from claimsift.measures.ranking import effective_count
from claimsift.models.family import Candidate, Learned
from claimsift.models.registry import DEFAULT_MEMBERS, FAMILIES
from claimsift.sampling.sample import Sample, thin
from claimsift.scoring.features import Features
from claimsift.scoring.predictor import Member, Predictor, in_chunks
from claimsift.scoring.terms import Term, encode


@dataclass(frozen=True)
class Part:
    terms: tuple[Term, ...]
    learned: Learned
    typical: np.ndarray
    weight: float = 1.0

    def decide(self, values: np.ndarray) -> np.ndarray:
        return self.weight * self.learned.decide(encode(self.terms, values))

    def export(self) -> Member:
        scorer = self.learned.export()
        return Member(terms=self.terms, scorer=scorer, typical=self.typical, weight=self.weight)


@dataclass(frozen=True)
class Fitted:
    """A fit, still in its libraries' hands. `offset` undoes balancing and the fraud weight."""

    parts: tuple[Part, ...]
    offset: float
    intercept: float = 0.0

    @property
    def converged(self) -> bool:
        return all(part.learned.converged for part in self.parts)

    def decide(self, features: Features) -> np.ndarray:
        """Above 0, the classifier's own boundary calls a claim fraud."""
        start = np.full(len(features), self.intercept)
        return sum((in_chunks(part.decide, features.values) for part in self.parts), start)

    def score(self, features: Features) -> np.ndarray:
        """Log-odds at the true fraud rate, where the family gives log-odds at all."""
        return self.decide(features) + self.offset

    def export(self) -> Predictor:
        """The plain arrays that give `score`."""
        members = tuple(part.export() for part in self.parts)
        return Predictor(members=members, intercept=self.intercept + self.offset)


def blend(fits: Sequence[Fitted], weights: Sequence[float]) -> Fitted:
    """The weighted sum of several fits' scores."""
    pairs = list(zip(fits, weights, strict=True))
    return Fitted(
        tuple(replace(part, weight=part.weight * w) for fit, w in pairs for part in fit.parts),
        sum(fit.offset * weight for fit, weight in pairs),
        sum(fit.intercept * weight for fit, weight in pairs),
    )


def averaged(candidate: Candidate) -> tuple[Candidate, ...]:
    """The candidates whose mean score is this one's: its members, or else itself alone."""
    if candidate.model != "average":
        return (candidate,)
    return tuple(replace(candidate, model=name) for name in DEFAULT_MEMBERS)


def gives_log_odds(candidate: Candidate) -> bool:
    return candidate.model not in FAMILIES or FAMILIES[candidate.model].gives_log_odds


def _weighted(sample: Sample, fraud_weight: float | str) -> Sample:
    """Penalties count claims, so weights are scaled to what the frauds really tell."""
    frauds = sample.weight[sample.fraud]
    weight = sample.weight * effective_count(frauds) / frauds.sum()
    rate = sample.fraud_rate
    factor = (1 - rate) / rate if fraud_weight == "balanced" else float(fraud_weight)
    return replace(sample, weight=np.where(sample.fraud, weight * factor, weight))


def fit_candidate(candidate: Candidate, sample: Sample, seed: int) -> Fitted:
    if candidate.model == "average":
        fits = [fit_candidate(member, sample, seed) for member in averaged(candidate)]
        return blend(fits, [1 / len(fits)] * len(fits))
    family = FAMILIES[candidate.model]
    prepared = _weighted(thin(sample, family.most_claims, seed), candidate.weight)
    design = family.encode(prepared, seed)
    learned = family.learn(design, {**family.defaults, **candidate.settings}, seed)
    offset = float(logit(sample.fraud_rate) - logit(prepared.fraud_rate))
    part = Part(design.terms, learned, design.values.mean(axis=0))
    return Fitted((part,), offset if family.gives_log_odds else 0.0)
