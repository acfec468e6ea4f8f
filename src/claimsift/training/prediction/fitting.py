"""Fit candidates for an amount or a class, for the backtest and the final model alike.

A candidate averages the scores of its members, each of which is one method of the registry. A model
has one output for an amount, or one for each class.

A method is a learning algorithm, such as boosting or ridge regression, and `METHODS` lists them by
task and name. The baseline is the candidate with no members, which uses no input.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from claimsift.models.methods.method import LearnedPredictor, Problem
from claimsift.models.methods.registry import AVERAGE, BASELINE, METHODS
from claimsift.models.quiet import suppress_warnings
from claimsift.scoring.inputs.text_scores import with_text_scores
from claimsift.scoring.model_file.prediction_artifact import (
    Inflation,
    LinkFunction,
    PredictionTarget,
)
from claimsift.scoring.model_file.predictor import Member, Predictor, in_chunks
from claimsift.scoring.model_file.terms import Term, encode
from claimsift.training.prediction.claims import SettledClaims, sample_positions
from claimsift.training.prediction.encoding import encode_for_events
from claimsift.training.prediction.text import fit_texts


@dataclass(frozen=True)
class MethodCandidate:
    """The method named `model`, with one value of its tuning parameter (0 for its default)."""

    model: str
    setting: float = 0

    @property
    def name(self) -> str:
        """The name shown to users, such as "ridge (30)"."""
        return f"{self.model} ({self.setting:g})" if self.setting else self.model


@dataclass(frozen=True)
class FittedMethod:
    """A fitted member: the `terms` that encode a claim, their mean values, and the model."""

    terms: tuple[Term, ...]
    typical: np.ndarray
    learned: LearnedPredictor

    def decide(self, values: np.ndarray) -> np.ndarray:
        """Encode these input values, and return their scores as claims × outputs."""
        return self.learned.decide(encode(self.terms, values))


@dataclass(frozen=True)
class Fit:
    """A fitted candidate.

    Attributes:
        members: The fitted methods, whose scores are averaged. The baseline has none.
        link: The link function between a score and the predicted mean.
        present: The outputs that the members score. Classes that training lacked are left out.
        intercepts: Each output's score before the members' mean is added.
        inflation, level: An amount is the predicted mean × `level` × the price index of
            `inflation`.
    """

    members: tuple[FittedMethod, ...]
    link: LinkFunction
    present: np.ndarray
    intercepts: np.ndarray
    inflation: Inflation = field(default_factory=Inflation)
    level: float = 1.0

    def scores(self, values: np.ndarray) -> np.ndarray:
        """Return raw scores as claims × outputs, computed by the fitting libraries."""
        scores = np.tile(self.intercepts, (len(values), 1))
        for member in self.members:
            scores[:, self.present] += in_chunks(member.decide, values) / len(self.members)
        return scores

    def export(self) -> tuple[Predictor, ...]:
        """Return a predictor for each output, which can be saved and needs no fitting library."""
        by_output: list[list[Member]] = [[] for _ in self.intercepts]
        for member in self.members:
            weight = 1 / len(self.members)
            for output, scorer in zip(self.present, member.learned.export(), strict=True):
                by_output[output].append(
                    Member(terms=member.terms, typical=member.typical, scorer=scorer, weight=weight)
                )
        return tuple(
            Predictor(members=tuple(members), intercept=intercept)
            for members, intercept in zip(by_output, self.intercepts, strict=True)
        )


class Fitter(ABC):
    """Fits candidates on one set of claims. They share its text models and their members' fits.

    `features` holds the claims' inputs, followed by the scores of the `texts`.
    """

    def __init__(self, claims: SettledClaims, seed: int) -> None:
        self.claims = claims
        self.seed = seed
        self._fitted: dict[MethodCandidate, FittedMethod] = {}
        with suppress_warnings():
            self.texts, self.features = fit_texts(claims, self.text_targets(), seed)

    @staticmethod
    @abstractmethod
    def linear_method(target: PredictionTarget) -> str:
        """Return the name of the linear method that suits the target."""

    @abstractmethod
    def text_targets(self) -> np.ndarray:
        """Return what the models of the texts should predict, as claims × outputs."""

    @abstractmethod
    def events(self, target: np.ndarray) -> list[np.ndarray]:
        """Return masks of the claims, whose rates serve to encode categories of many values."""

    @abstractmethod
    def fit_members(self, members: Sequence[MethodCandidate]) -> Fit:
        """Fit the average of these methods. With none, fit the baseline."""

    def sample_rows(self, target: np.ndarray, size: int) -> np.ndarray:
        """Return the rows to fit on, for a method that can take only about `size` claims."""
        return sample_positions(len(target), size, self.seed)

    @classmethod
    def averaged_methods(cls, target: PredictionTarget) -> list[MethodCandidate]:
        """Return the members of the default candidate: boosting and a linear method."""
        # The first value in a method's `tuning` is its default.
        names = "boosting", cls.linear_method(target)
        return [MethodCandidate(name, METHODS[target.task][name].tuning[0]) for name in names]

    def input_values(self, claims: SettledClaims) -> np.ndarray:
        """Return the inputs and text scores of other claims, as the fits take them."""
        columns = {text.name: text for text in claims.texts}
        return with_text_scores(claims.features.values, self.texts, columns)

    def fit(self, candidate: MethodCandidate) -> Fit:
        """Fit a candidate on the claims."""
        with suppress_warnings():
            if candidate.model == AVERAGE:
                return self.fit_members(self.averaged_methods(self.claims.predicted))
            return self.fit_members([] if candidate.model == BASELINE else [candidate])

    def fit_method(self, member: MethodCandidate, target: np.ndarray, classes: int) -> FittedMethod:
        """Fit one method to `target`, or return its earlier fit. `classes` is 0 for amounts."""
        if member not in self._fitted:
            predicted, features = self.claims.predicted, self.features
            method = METHODS[predicted.task][member.model]
            if len(target) > method.most_claims:
                rows = self.sample_rows(target, method.most_claims)
                features, target = features.take(rows), target[rows]
            events = self.events(target)
            values, terms = encode_for_events(method.encode, features, events, self.seed)
            problem = Problem(values, target, classes, predicted.power, self.seed)
            learned = method.learn(problem, member.setting or method.tuning[0])
            self._fitted[member] = FittedMethod(terms, values.mean(axis=0), learned)
        return self._fitted[member]
