"""The interface of a family: one kind of fraud classifier, such as logistic regression.

An input is one variable that a model reads, usually a column of the claims. A term encodes one
input as columns of the design matrix. A scorer is a fitted model as plain arrays. A candidate is a
family with particular settings, which training compares with others.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.evaluation.probability import logit
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.model_file.scorers import AnyScorer
from claimsift.scoring.model_file.terms import Term

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Parameter:
    """A setting's default and its allowed values: any of `choices`, or a number within `limits`.

    With `whole`, the number must be an integer. With `names_category`, the value is the name of
    a categorical column, which `check_columns` checks against the claims.

    The default is always allowed, even outside the limits, as where 0 means "decide from the data".
    """

    default: Any
    choices: tuple[str | bool, ...] = ()
    limits: tuple[float, float] | None = None
    whole: bool = False
    names_category: bool = False

    def allows(self, value: Any) -> bool:
        """Return whether the setting may take this value. True does not pass for 1."""
        choices = self.default, *self.choices
        if any(type(value) is type(choice) and value == choice for choice in choices):
            return True
        if self.names_category:
            return isinstance(value, str)
        if self.limits is None or isinstance(value, bool):
            return False
        kind: Any = Integral if self.whole else Real
        return isinstance(value, kind) and self.limits[0] <= value <= self.limits[1]

    @property
    def description(self) -> str:
        """The allowed values in words, for an error's hint."""
        allowed = []
        if self.limits and self.whole:
            allowed.append("a whole number from {:,} to {:,}".format(*self.limits))
        elif self.limits:
            allowed.append("a number from {:g} to {:g}".format(*self.limits))
        if self.names_category:
            allowed.append("a column's name")
        return " or ".join([*allowed, *map(json.dumps, self.choices)])


def whole(default: int | str, low: int, high: int, choices: tuple[str, ...] = ()) -> Parameter:
    """Declare a setting that is an integer from `low` to `high`, or one of `choices`."""
    return Parameter(default, choices, (low, high), whole=True)


def number(
    default: float | str, low: float, high: float, choices: tuple[str, ...] = ()
) -> Parameter:
    """Declare a setting that is a number from `low` to `high`, or one of `choices`."""
    return Parameter(default, choices, (low, high))


def one_of(default: str | bool, *others: str | bool) -> Parameter:
    """Declare a setting that takes one of the given values, and the first by default."""
    return Parameter(default, (default, *others))


def with_defaults(parameters: Mapping[str, Parameter], settings: Settings) -> Settings:
    """Return the settings, with the default of every parameter that they leave out."""
    return {**{key: parameter.default for key, parameter in parameters.items()}, **settings}


@dataclass(frozen=True)
class Design:
    """Training claims encoded as a design matrix: `values` is claims × encoded columns.

    `terms` encode any other claims into the same columns, from the `inputs`. `claims` holds the
    claims before balancing and the fraud weight, for describing the fit.
    """

    values: np.ndarray
    fraud: np.ndarray
    weight: np.ndarray
    terms: tuple[Term, ...]
    inputs: tuple[Input, ...]
    claims: Sample

    @property
    def column_means(self) -> np.ndarray:
        """The weighted mean of each encoded column."""
        return np.average(self.values, axis=0, weights=self.weight)

    @property
    def fraud_rate(self) -> float:
        """The weighted share of frauds."""
        return float(np.average(self.fraud, weights=self.weight))

    @property
    def prior_log_odds(self) -> float:
        """The log-odds of the fraud rate."""
        return float(logit(self.fraud_rate))

    @property
    def minority_count(self) -> int:
        """The number of claims in the rarer class."""
        return min(self.fraud.sum(), (~self.fraud).sum())


@dataclass(frozen=True)
class LearnedClassifier:
    """A classifier that was fitted to a design.

    `decide` returns the fitting library's decision values for encoded claims, where above 0
    means fraud. `export` returns a scorer that gives the same values and can be saved.
    `describe` returns facts about the fit as JSON, for the report.
    """

    decide: Callable[[np.ndarray], np.ndarray]
    export: Callable[[], AnyScorer]
    converged: bool = True
    describe: Callable[[], dict[str, Any]] = dict


@dataclass(frozen=True)
class Family:
    """A kind of classifier: how it encodes claims, how it learns, and which settings it takes.

    Attributes:
        encode: Builds the design from (sample, seed).
        learn: Fits a classifier from (design, settings, seed).
        parameters: Each setting's default and allowed values.
        tuning: The changes to the default settings that training tries.
        fraud_weights: The values that training tries for how many times a fraud counts in fitting,
            the default first. "balanced" gives both classes the same total weight.
        gives_log_odds: Whether the decision values are log-odds.
        most_claims: With more claims than this, a weighted sample is fitted.
    """

    name: str
    encode: Callable[[Sample, int], Design]
    learn: Callable[[Design, Settings, int], LearnedClassifier]
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    tuning: tuple[Settings, ...] = ({},)
    fraud_weights: tuple[float | str, ...] = (1.0, 4.0)
    gives_log_odds: bool = True
    most_claims: int = 300_000


@dataclass(frozen=True)
class Candidate:
    """A family, or an ensemble of families, with its settings.

    `model` is its registered name. `balance` resamples the training claims: "none", shares of fraud
    and honest claims such as "20/80", "smote" or "smote 20/80". `weight` is how many times a fraud
    counts, or "balanced" to give both classes equal weight. `steps`, such as {"step": "pca",
    "components": 10}, transform the inputs first. With a `half_life`, a claim's weight halves for
    each such share of the claims that came after it.
    """

    model: str
    settings: Settings = field(default_factory=dict)
    balance: str = "none"
    weight: float | str = 1.0
    steps: Sequence[Settings] = ()
    half_life: float | None = None

    @property
    def name(self) -> str:
        """The model's name, followed in brackets by the settings that were given."""
        notes = [f"{key} {value}" for key, value in sorted(self.settings.items())]
        for step in self.steps:
            given = [f"{key} {value}" for key, value in sorted(step.items()) if key != "step"]
            notes.append(" ".join([str(step.get("step")), *given]))
        if self.balance != "none":
            notes.append(self.balance)
        if self.weight == "balanced":
            notes.append("weight balanced")
        elif self.weight != 1:
            notes.append(f"weight {self.weight:g}")
        if self.half_life is not None:
            notes.append(f"half-life {self.half_life:.0%}")
        return f"{self.model} ({', '.join(notes)})" if notes else self.model

    def __hash__(self) -> int:
        return hash(self.name)
