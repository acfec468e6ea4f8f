"""The one way to fit a candidate: balance, encode and learn, on the training claims alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from claimsift.dataset.sample import Sample, subsample, weights_at_rate
from claimsift.evaluation.folds import stratified_splits
from claimsift.evaluation.probability import logit
from claimsift.evaluation.ranking import effective_count, share_later
from claimsift.models.balancing import balance_sample, parse_balance
from claimsift.models.extraction import extract
from claimsift.models.family import Candidate, LearnedClassifier, with_defaults
from claimsift.models.quiet import suppress_warnings
from claimsift.models.registry import DEFAULT_MEMBERS, FAMILIES
from claimsift.models.stacking import stack_weights
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.predictor import Member, Predictor, in_chunks
from claimsift.scoring.model_file.projection import Projection, encode_with_steps
from claimsift.scoring.model_file.terms import Term

_STACK_FOLDS, _STACK_CLAIMS = 3, 60_000
# A family's limit on claims holds up to this many columns. Twice the columns halve it.
_USUAL_COLUMNS = 50


@dataclass(frozen=True)
class FittedMember:
    """One member of a fit, with its encoding and its weight in the sum."""

    terms: tuple[Term, ...]
    learned: LearnedClassifier
    typical: np.ndarray
    weight: float = 1.0
    steps: tuple[Projection, ...] = ()

    def decide(self, values: np.ndarray) -> np.ndarray:
        return self.weight * self.learned.decide(encode_with_steps(self.steps, self.terms, values))

    def export(self) -> Member:
        return Member(
            terms=self.terms,
            scorer=self.learned.export(),
            typical=self.typical,
            weight=self.weight,
            steps=self.steps,
        )


@dataclass(frozen=True)
class FittedCandidate:
    """A fitted candidate, before export. `offset` undoes balancing and the fraud weight."""

    parts: tuple[FittedMember, ...]
    offset: float
    intercept: float = 0.0

    @property
    def converged(self) -> bool:
        return all(part.learned.converged for part in self.parts)

    def decide(self, features: Features) -> np.ndarray:
        """The decision values. Above 0, the classifier calls a claim fraud."""
        start = np.full(len(features), self.intercept)
        return sum((in_chunks(part.decide, features.values) for part in self.parts), start)

    def score(self, features: Features) -> np.ndarray:
        """Log-odds at the true fraud rate, where the family gives log-odds at all."""
        return self.decide(features) + self.offset

    def export(self) -> Predictor:
        """The plain arrays that give `score`."""
        members = tuple(part.export() for part in self.parts)
        return Predictor(members=members, intercept=self.intercept + self.offset)


def blend(fits: Sequence[FittedCandidate], weights: Sequence[float]) -> FittedCandidate:
    """The weighted sum of several fits' scores."""
    pairs = list(zip(fits, weights, strict=True))
    return FittedCandidate(
        tuple(replace(part, weight=part.weight * w) for fit, w in pairs for part in fit.parts),
        sum(fit.offset * weight for fit, weight in pairs),
        sum(fit.intercept * weight for fit, weight in pairs),
    )


def member_weights(candidate: Candidate) -> dict[Candidate, float]:
    """The members of `average` with their weights. Any other candidate is its only member."""
    if candidate.model != "average":
        return {candidate: 1.0}
    return {replace(candidate, model=name): weight for name, weight in DEFAULT_MEMBERS.items()}


def gives_log_odds(candidate: Candidate) -> bool:
    return candidate.model not in FAMILIES or FAMILIES[candidate.model].gives_log_odds


def with_fraud_weight(sample: Sample, fraud_weight: float | str) -> Sample:
    """The sample with weights for fitting. Each class keeps its share, times the fraud weight.

    Within a class, fitting uses the square roots of the weights: full weights let a few audited
    claims dominate. Penalties count claims, so the total is scaled to the frauds' effective count.
    """
    if not sample.fraud.any():
        return sample
    weight = np.sqrt(sample.weight)
    totals = np.bincount(sample.fraud, sample.weight), np.bincount(sample.fraud, weight)
    label = sample.fraud.astype(np.intp)
    weight *= totals[0][label] / totals[1][label]
    weight *= effective_count(weight[sample.fraud]) / totals[0][1]
    rate = sample.fraud_rate
    factor = (1 - rate) / rate if fraud_weight == "balanced" else float(fraud_weight)
    return replace(sample, weight=np.where(sample.fraud, weight * factor, weight))


def _with_recency(sample: Sample, half_life: float | None) -> Sample:
    """The sample with older claims counting less, at the same fraud rate."""
    if half_life is None or sample.time is None:
        return sample
    age = share_later(sample.time, sample.weight)
    # Squared, since fitting takes the root.
    weight = sample.weight * (0.5 ** (age / half_life)) ** 2
    return replace(sample, weight=weights_at_rate(sample.fraud, weight, sample.fraud_rate))


def _fit_family(candidate: Candidate, sample: Sample, seed: int) -> FittedCandidate:
    family, sample = FAMILIES[candidate.model], _with_recency(sample, candidate.half_life)
    wideness = max(len(sample.features.inputs) / _USUAL_COLUMNS, 1)
    claims = subsample(sample, int(family.most_claims / wideness), seed)
    prepared = with_fraud_weight(
        balance_sample(claims, parse_balance(candidate.balance), seed), candidate.weight
    )
    steps, first = [], None
    for step in candidate.steps:
        prepared, projection, projected = extract(step, prepared, seed)
        steps.append(projection)
        first = first or projected
    design = family.encode(prepared, seed)
    design = design if steps else replace(design, claims=claims)
    learned = family.learn(design, with_defaults(family.parameters, candidate.settings), seed)
    # Reasons compare a claim with a typical one, not with one of a balanced or thinned part.
    restored = np.where(design.fraud, sample.fraud_rate, 1 - sample.fraud_rate) * design.weight
    restored /= np.bincount(design.fraud, design.weight)[design.fraud.astype(np.intp)]
    typical = np.einsum("i,ij->j", restored, (first or design).values)
    part = FittedMember(design.terms, learned, typical, steps=tuple(steps))
    if not family.gives_log_odds:
        return FittedCandidate((part,), 0.0)
    return FittedCandidate((part,), float(logit(sample.fraud_rate) - logit(prepared.fraud_rate)))


def _fit_stack(candidate: Candidate, sample: Sample, seed: int) -> FittedCandidate:
    """The members of `average`, weighted by how they score claims that they did not see."""
    members = member_weights(replace(candidate, model="average"))
    weights, intercept = np.array(list(members.values())), 0.0
    some = subsample(sample, _STACK_CLAIMS, seed)
    if min(some.fraud.sum(), (~some.fraud).sum()) >= _STACK_FOLDS:
        scores = np.empty((len(some), len(members)))
        for split in stratified_splits(some.fraud, _STACK_FOLDS, seed):
            seen, unseen = some.take(split.fit), some.features.take(split.judge)
            for position, member in enumerate(members):
                scores[split.judge, position] = _fit_family(member, seen, seed).score(unseen)
        weights, intercept = stack_weights(scores, some.fraud, with_fraud_weight(some, 1.0).weight)
    stack = blend([_fit_family(member, sample, seed) for member in members], weights.tolist())
    first, *others = stack.parts
    named = {
        "stack": {member.model: weight for member, weight in zip(members, weights, strict=True)}
    }
    described = replace(first.learned, describe=lambda: first.learned.describe() | named)
    return FittedCandidate((replace(first, learned=described), *others), stack.offset, intercept)


def fit_candidate(candidate: Candidate, sample: Sample, seed: int) -> FittedCandidate:
    """Fit a candidate on these claims, without warnings from libraries."""
    with suppress_warnings():
        if candidate.model == "stack":
            return _fit_stack(candidate, sample, seed)
        members = member_weights(candidate)
        return blend(
            [_fit_family(member, sample, seed) for member in members], list(members.values())
        )
