"""The one way to fit candidates, for the backtest and the final model alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from claimsift.models.methods.method import LearnedPredictor, Problem
from claimsift.models.methods.registry import AVERAGE, BASELINE, METHODS
from claimsift.models.quiet import suppress_warnings
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.inputs.text import TextModel
from claimsift.scoring.inputs.text_scores import with_text_scores
from claimsift.scoring.model_file.prediction_artifact import (
    Inflation,
    LinkFunction,
    PredictionTarget,
    mean_amounts,
)
from claimsift.scoring.model_file.predictor import Member, Predictor, in_chunks
from claimsift.scoring.model_file.terms import Term, encode
from claimsift.training.prediction.claims import SettledClaims, sampled
from claimsift.training.prediction.encoding import encoded
from claimsift.training.prediction.inflation import fit_inflation
from claimsift.training.prediction.text import fit_texts

# The log-odds of a class that the training claims lack.
_ABSENT = -15.0
_CLAIMS_FOR_THE_LEVEL, _LEVEL_ERROR = 50_000, 0.04
_LARGE_LOSS = 0.999


@dataclass(frozen=True)
class MethodCandidate:
    """A method with one value of its tuning."""

    model: str
    setting: float = 0

    @property
    def name(self) -> str:
        return f"{self.model} ({self.setting:g})" if self.setting else self.model


def members_of(candidate: MethodCandidate, kind: PredictionTarget) -> list[MethodCandidate]:
    """The methods whose scores the candidate averages."""
    if candidate.model != AVERAGE:
        return [candidate] * (candidate.model != BASELINE)
    linear = "logistic" if kind.classes else {0: "ridge", 1.5: "tweedie", 2: "gamma"}[kind.power]
    return [
        MethodCandidate(name, METHODS[kind.task][name].tuning[0]) for name in ("boosting", linear)
    ]


@dataclass(frozen=True)
class _Part:
    terms: tuple[Term, ...]
    learned: LearnedPredictor
    typical: np.ndarray

    def decide(self, values: np.ndarray) -> np.ndarray:
        return self.learned.decide(encode(self.terms, values))


@dataclass(frozen=True)
class Fit:
    """A fitted candidate. Its parts score the outputs at `present`, on top of `intercepts`.

    An amount is the fit's mean times `level` and the index of `inflation`.
    """

    parts: tuple[_Part, ...]
    link: LinkFunction
    present: np.ndarray
    intercepts: np.ndarray
    inflation: Inflation
    level: float = 1.0

    def scores(self, values: np.ndarray) -> np.ndarray:
        """Claims × outputs, by the libraries."""
        scores = np.tile(self.intercepts, (len(values), 1))
        for part in self.parts:
            scores[:, self.present] += in_chunks(part.decide, values) / len(self.parts)
        return scores

    def export(self) -> tuple[Predictor, ...]:
        members: list[list[Member]] = [[] for _ in self.intercepts]
        for part in self.parts:
            member = partial(Member, terms=part.terms, typical=part.typical)
            for output, scorer in zip(self.present, part.learned.export(), strict=True):
                members[output].append(member(scorer=scorer, weight=1 / len(self.parts)))
        outputs = zip(members, self.intercepts, strict=True)
        return tuple(Predictor(members=tuple(of), intercept=level) for of, level in outputs)


def _latest(claims: SettledClaims) -> np.ndarray:
    """The claims that set the level: the latest that give their mean to within a few percent."""
    timed = np.flatnonzero(~np.isnan(claims.time))
    spread = claims.target.var() / (claims.target.mean() ** 2 or 1)
    count = max(round(spread / _LEVEL_ERROR**2), len(timed) // 8)
    return timed[-count:] if 0 < count < len(timed) else np.arange(len(claims))


class Fitter:
    """Fits candidates on one set of claims. They share its texts, its trend and their members."""

    def __init__(self, claims: SettledClaims, seed: int) -> None:
        self.kind, self.seed = claims.kind, seed
        self.claims = (
            claims.take(np.flatnonzero(claims.target >= 0)) if self.kind.classes else claims
        )
        self.texts: Sequence[TextModel]
        self.inflation = Inflation()
        self._parts: dict[MethodCandidate, _Part] = {}
        with suppress_warnings():
            self.texts, self.features = fit_texts(self.claims, seed)
            if not self.kind.classes:
                self.inflation = fit_inflation(self.claims, self.features, seed)

    def values_of(self, claims: SettledClaims) -> np.ndarray:
        """Other claims as the fits take them."""
        columns = {text.name: text for text in claims.texts}
        return with_text_scores(claims.features.values, self.texts, columns)

    def fit(self, candidate: MethodCandidate) -> Fit:
        with suppress_warnings():
            members = members_of(candidate, self.kind)
            return self._of_classes(members) if self.kind.classes else self._of_amounts(members)

    def _part(self, member: MethodCandidate, target: np.ndarray, classes: int) -> _Part:
        if member not in self._parts:
            method = METHODS[self.kind.task][member.model]
            features: Features = self.features
            if len(target) > method.most_claims:
                rows = sampled(len(target), method.most_claims, self.seed)
                if classes:
                    # A rare class must not vanish from the sample.
                    rows = np.union1d(rows, np.unique(target, return_index=True)[1])
                features, target = features.take(rows), target[rows]
            values, terms = encoded(method.encode, features, target, classes, self.seed)
            problem = Problem(values, target, classes, self.kind.power, self.seed)
            learned = method.learn(problem, member.setting or method.tuning[0])
            self._parts[member] = _Part(terms, learned, values.mean(axis=0))
        return self._parts[member]

    def _of_classes(self, members: list[MethodCandidate]) -> Fit:
        present, codes = np.unique(self.claims.target.astype(np.intp), return_inverse=True)
        parts = tuple(self._part(each, codes, len(present)) for each in members if len(present) > 1)
        link = parts[0].learned.link if parts else "log"
        intercepts = np.full(self.kind.outputs, _ABSENT if link == "log" else 0.0)
        intercepts[present] = 0 if parts else np.log(np.bincount(codes) / len(codes))
        return Fit(parts, link, present, intercepts, self.inflation)

    def _of_amounts(self, members: list[MethodCandidate]) -> Fit:
        claims, inflation = self.claims, self.inflation
        if not members:
            inflation = fit_inflation(claims, self.features.keep([]), self.seed)
        amounts = claims.target / inflation.index(claims.time)
        unit = float(np.abs(amounts).mean()) or 1.0
        if not (members and np.ptp(amounts)):
            average = np.array([amounts.mean() / unit])
            return Fit((), "identity", np.zeros(1, np.intp), average, inflation, unit)
        target = amounts / unit
        if self.kind.power:
            # The largest losses would steer the fit. The level spreads their cost over all claims.
            positive = np.sort(target[target > 0])
            large = max(round((1 - _LARGE_LOSS) * len(positive)), 1)
            target = target.clip(max=positive[max(len(positive) - 1 - large, 0)])
        parts = tuple(self._part(member, target, 0) for member in members)
        fit = Fit(parts, parts[0].learned.link, np.zeros(1, np.intp), np.zeros(1), inflation, unit)
        if not self.kind.power:
            return fit
        rows = _latest(claims)
        rows = rows[sampled(len(rows), _CLAIMS_FOR_THE_LEVEL, self.seed)]
        means = mean_amounts(fit.scores(self.features.values[rows]), fit.link).clip(0)
        level = amounts[rows].mean() / (means.mean() or 1)
        return replace(fit, level=level if level > 0 else unit)
