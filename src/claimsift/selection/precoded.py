"""A faster way to the same linear fits, for a search that makes hundreds on the same claims.

Each column is encoded once. Claims that agree on a subset's columns are merged before its design
is built, which changes no fit, and leaves few rows where the columns are categories.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from claimsift.artifact.terms import Term, encode
from claimsift.dataset.sample import Sample
from claimsift.features.inputs import Features
from claimsift.measures.probability import logit
from claimsift.models.balancing import balanced, parse_balance
from claimsift.models.encodings.rates import MOST_INDICATORS
from claimsift.models.family import Candidate, Design
from claimsift.models.fitting import with_fraud_weight
from claimsift.models.quiet import quietly
from claimsift.models.registry import FAMILIES
from claimsift.models.svm.linear import solve_linear

_LINEAR = ("svm-linear", "ridge", "logistic")


def can_precode(candidate: Candidate) -> bool:
    """SMOTE and steps mix the columns, so a column's encoding depends on the others."""
    balance = parse_balance(candidate.balance)
    return candidate.model in _LINEAR and not candidate.steps and not (balance and balance.smote)


@dataclass(frozen=True)
class _Column:
    """`table` has a row for each distinct value. `keys` is a random number for a claim's value."""

    terms: tuple[Term, ...]
    table: np.ndarray
    training: np.ndarray
    judged: np.ndarray
    keys: np.ndarray


@dataclass
class Precoded:
    """`candidate` fixes the family, the balancing and the fraud weight, but not the settings."""

    candidate: Candidate
    claims: Sample
    judged: Features
    seed: int
    _columns: dict[int, _Column] = field(default_factory=dict)

    @cached_property
    def _training(self) -> Sample:
        part = balanced(self.claims, parse_balance(self.candidate.balance), self.seed)
        return with_fraud_weight(part, self.candidate.weight)

    @cached_property
    def offset(self) -> float:
        return float(logit(self.claims.fraud_rate) - logit(self._training.fraud_rate))

    @cached_property
    def _rated(self) -> frozenset[int]:
        features = self._training.features
        return frozenset(
            column
            for column, own in enumerate(features.inputs)
            if own.is_category and len(np.unique(features.values[:, column])) > MOST_INDICATORS
        )

    def covers(self, columns: Sequence[int]) -> bool:
        """A category of many values is encoded in folds, which depend on the other columns."""
        return self._rated.isdisjoint(columns)

    def _column(self, column: int) -> _Column:
        if column not in self._columns:
            training = self._training.keep([column])
            terms = FAMILIES[self.candidate.model].encode(training, self.seed).terms
            values = np.r_[training.features.values[:, 0], self.judged.values[:, column]]
            distinct, codes = np.unique(values, return_inverse=True)
            keys = np.random.default_rng(column).integers(2**63, size=len(distinct)) << 1
            own, judged = np.split(codes, [len(training)])
            table = encode(terms, distinct[:, None])
            self._columns[column] = _Column(terms, table, own, judged, keys[own])
        return self._columns[column]

    def decide(self, candidate: Candidate, columns: Sequence[int]) -> np.ndarray:
        """The judged claims' decision values from a fit on these columns."""
        family, training = FAMILIES[candidate.model], self._training
        settings, coded = (
            {**family.defaults, **candidate.settings},
            list(map(self._column, columns)),
        )
        keys = sum((own.keys for own in coded), training.fraud.astype(np.int64))
        distinct, into = np.unique(keys, return_inverse=True)
        first = np.empty(len(distinct), np.intp)
        first[into] = np.arange(len(into))
        rows = np.hstack([own.table.take(own.training[first], axis=0) for own in coded])
        fraud, weight = training.fraud[first], np.bincount(into, training.weight)
        judged = np.hstack([own.table.take(own.judged, axis=0) for own in coded])
        if candidate.model == "svm-linear":
            plane = solve_linear(rows, np.where(fraud, 1.0, -1.0), settings["C"] * weight)
            return judged @ plane.coef + plane.intercept
        # A linear family reads no more of its terms than their widths.
        terms = tuple(term for own in coded for term in own.terms)
        design = Design(rows, fraud, weight, terms, training.features.inputs, self.claims)
        with quietly():
            return family.learn(design, settings, self.seed).decide(judged)
