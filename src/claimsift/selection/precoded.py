"""A faster way to the same linear fits, for a search that makes hundreds on the same claims.

Each column is encoded once. Claims that agree on a subset's columns are merged before its design
is built, which changes no fit, and leaves few rows where the columns are categories.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.evaluation.probability import logit
from claimsift.models.balancing import balance_sample, parse_balance
from claimsift.models.encodings.rates import MAX_INDICATORS
from claimsift.models.family import Candidate, Design, with_defaults
from claimsift.models.fitting import with_fraud_weight
from claimsift.models.quiet import suppress_warnings
from claimsift.models.registry import FAMILIES
from claimsift.models.svm.linear import solve_linear
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.terms import Term, encode

_LINEAR = ("svm-linear", "ridge", "logistic")


def can_precode(candidate: Candidate) -> bool:
    """Whether columns can be encoded one by one. SMOTE and steps mix them."""
    balance = parse_balance(candidate.balance)
    return candidate.model in _LINEAR and not candidate.steps and not (balance and balance.smote)


@dataclass(frozen=True)
class _Column:
    """An encoded column: a `table` row for each distinct value, and a hash for each claim's."""

    terms: tuple[Term, ...]
    table: np.ndarray
    training: np.ndarray
    judged: np.ndarray
    keys: np.ndarray


@dataclass
class Precoded:
    """Encoded columns for `candidate`'s family, balancing and fraud weight, at any settings."""

    candidate: Candidate
    claims: Sample
    judged: Features
    seed: int
    _columns: dict[int, _Column] = field(default_factory=dict)

    @cached_property
    def _training(self) -> Sample:
        part = balance_sample(self.claims, parse_balance(self.candidate.balance), self.seed)
        return with_fraud_weight(part, self.candidate.weight)

    @cached_property
    def offset(self) -> float:
        return float(logit(self.claims.fraud_rate) - logit(self._training.fraud_rate))

    @cached_property
    def _rated(self) -> frozenset[int]:
        features = self._training.features
        return frozenset(
            column
            for column, item in enumerate(features.inputs)
            if item.is_category and len(np.unique(features.values[:, column])) > MAX_INDICATORS
        )

    def covers(self, columns: Sequence[int]) -> bool:
        """Whether none is a category of many values, whose encoding depends on other columns."""
        return self._rated.isdisjoint(columns)

    def _column(self, column: int) -> _Column:
        if column not in self._columns:
            training = self._training.keep([column])
            terms = FAMILIES[self.candidate.model].encode(training, self.seed).terms
            values = np.r_[training.features.values[:, 0], self.judged.values[:, column]]
            distinct, codes = np.unique(values, return_inverse=True)
            keys = np.random.default_rng(column).integers(2**63, size=len(distinct)) << 1
            training_codes, judged = np.split(codes, [len(training)])
            table = encode(terms, distinct[:, None])
            self._columns[column] = _Column(
                terms, table, training_codes, judged, keys[training_codes]
            )
        return self._columns[column]

    def decide(self, candidate: Candidate, columns: Sequence[int]) -> np.ndarray:
        """The judged claims' decision values from a fit on these columns."""
        family, training = FAMILIES[candidate.model], self._training
        settings = with_defaults(family.parameters, candidate.settings)
        coded = list(map(self._column, columns))
        keys = sum((column.keys for column in coded), training.fraud.astype(np.int64))
        distinct, into = np.unique(keys, return_inverse=True)
        first = np.empty(len(distinct), np.intp)
        first[into] = np.arange(len(into))
        rows = np.hstack([column.table.take(column.training[first], axis=0) for column in coded])
        fraud, weight = training.fraud[first], np.bincount(into, training.weight)
        judged = np.hstack([column.table.take(column.judged, axis=0) for column in coded])
        if candidate.model == "svm-linear":
            plane = solve_linear(rows, np.where(fraud, 1.0, -1.0), settings["C"] * weight)
            return judged @ plane.coef + plane.intercept
        # A linear family reads no more of its terms than their widths.
        terms = tuple(term for column in coded for term in column.terms)
        design = Design(rows, fraud, weight, terms, training.features.inputs, self.claims)
        with suppress_warnings():
            return family.learn(design, settings, self.seed).decide(judged)
