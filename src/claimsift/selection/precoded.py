"""Fit linear models on columns that are encoded once, for searches that make hundreds of fits.

Claims that agree on a subset's columns and on the outcome are merged into one weighted row. That
changes no fit, and leaves few rows where the columns are categories.

A `Candidate` names a model family, such as logistic regression, with its settings, its resampling
of the classes (`balance`) and the weight of a fraud. A `Term` turns a column's value into one or
more numeric columns of the design matrix.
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
    """Return whether the model is linear and its columns can be encoded one by one.

    SMOTE and preprocessing steps, such as PCA, mix the columns.
    """
    balance = parse_balance(candidate.balance)
    return candidate.model in _LINEAR and not candidate.steps and not (balance and balance.smote)


@dataclass(frozen=True)
class _EncodedColumn:
    """One input column, encoded once for all subsets.

    `table` has a row of encoded values for each distinct value. `training` and `held_out` give each
    claim's row in it.

    `keys` has a random even number for each training claim, which depends only on its value. Adding
    the keys of several columns and the outcome (0 or 1) gives a hash that identical claims share.
    """

    terms: tuple[Term, ...]
    table: np.ndarray
    training: np.ndarray
    held_out: np.ndarray
    keys: np.ndarray


@dataclass
class Precoded:
    """Fits subsets of the columns of `claims`, and scores the `held_out` claims.

    The model family, balancing and fraud weight are those of `candidate`. Settings may vary.
    """

    candidate: Candidate
    claims: Sample
    held_out: Features
    seed: int
    _columns: dict[int, _EncodedColumn] = field(default_factory=dict)

    @cached_property
    def _training(self) -> Sample:
        """The training claims after balancing and fraud weighting."""
        part = balance_sample(self.claims, parse_balance(self.candidate.balance), self.seed)
        return with_fraud_weight(part, self.candidate.weight)

    @cached_property
    def offset(self) -> float:
        """The shift in log-odds that undoes the balancing and the fraud weight."""
        return float(logit(self.claims.fraud_rate) - logit(self._training.fraud_rate))

    @cached_property
    def _many_valued(self) -> frozenset[int]:
        """The categorical columns with too many values for one indicator each."""
        features = self._training.features
        return frozenset(
            column
            for column, item in enumerate(features.inputs)
            if item.is_category and len(np.unique(features.values[:, column])) > MAX_INDICATORS
        )

    def covers(self, columns: Sequence[int]) -> bool:
        """Return whether none is a many-valued category, whose encoding depends on others."""
        return self._many_valued.isdisjoint(columns)

    def _column(self, column: int) -> _EncodedColumn:
        """Return the encoded column, encoding it on first use."""
        if column not in self._columns:
            training = self._training.keep([column])
            terms = FAMILIES[self.candidate.model].encode(training, self.seed).terms
            values = np.r_[training.features.values[:, 0], self.held_out.values[:, column]]
            distinct, codes = np.unique(values, return_inverse=True)
            keys = np.random.default_rng(column).integers(2**63, size=len(distinct)) << 1
            training_codes, held_out = np.split(codes, [len(training)])
            table = encode(terms, distinct[:, None])
            self._columns[column] = _EncodedColumn(
                terms, table, training_codes, held_out, keys[training_codes]
            )
        return self._columns[column]

    def decide(self, candidate: Candidate, columns: Sequence[int]) -> np.ndarray:
        """Fit on these columns, and return the decision values of the held-out claims."""
        family, training = FAMILIES[candidate.model], self._training
        settings = with_defaults(family.parameters, candidate.settings)
        encoded = list(map(self._column, columns))
        keys = sum((column.keys for column in encoded), training.fraud.astype(np.int64))
        distinct, merged_row = np.unique(keys, return_inverse=True)
        # For each merged row, find one of the claims that it stands for.
        examples = np.empty(len(distinct), np.intp)
        examples[merged_row] = np.arange(len(merged_row))
        rows = np.hstack(
            [column.table.take(column.training[examples], axis=0) for column in encoded]
        )
        fraud, weight = training.fraud[examples], np.bincount(merged_row, training.weight)
        held_out = np.hstack([column.table.take(column.held_out, axis=0) for column in encoded])
        if candidate.model == "svm-linear":
            plane = solve_linear(rows, np.where(fraud, 1.0, -1.0), settings["C"] * weight)
            return held_out @ plane.coef + plane.intercept
        # The terms still hold their positions in a one-column sample. That does no harm, because
        # a linear family reads only how many columns each term has.
        terms = tuple(term for column in encoded for term in column.terms)
        design = Design(rows, fraud, weight, terms, training.features.inputs, self.claims)
        with suppress_warnings():
            return family.learn(design, settings, self.seed).decide(held_out)
