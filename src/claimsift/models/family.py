"""What a kind of classifier must supply to join the registry."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from claimsift.dataset.sample import Sample
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.model_file.scorers import AnyScorer
from claimsift.scoring.model_file.terms import Term

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Parameter:
    """A setting's default, and what else it may be: one of `choices`, or a number in `limits`.

    One that `names_category` may be any text. `check_columns` holds it to the claims.
    """

    default: Any
    choices: tuple[str | bool, ...] = ()
    limits: tuple[float, float] | None = None
    whole: bool = False
    names_category: bool = False

    def allows(self, value: Any) -> bool:
        if any(type(value) is type(one) and value == one for one in (self.default, *self.choices)):
            return True
        if self.names_category:
            return isinstance(value, str)
        if self.limits is None or isinstance(value, bool):
            return False
        kind: Any = Integral if self.whole else Real
        return isinstance(value, kind) and self.limits[0] <= value <= self.limits[1]

    @property
    def description(self) -> str:
        span = "a whole number from {:,} to {:,}" if self.whole else "a number from {:g} to {:g}"
        numbers = [span.format(*self.limits)] if self.limits else []
        names = ["a column's name"] * self.names_category
        return " or ".join([*numbers, *names, *map(json.dumps, self.choices)])


def whole(default: int | str, low: int, high: int, *choices: str) -> Parameter:
    return Parameter(default, choices, (low, high), whole=True)


def number(default: float | str, low: float, high: float, *choices: str) -> Parameter:
    return Parameter(default, choices, (low, high))


def one_of(default: str | bool, *others: str | bool) -> Parameter:
    return Parameter(default, (default, *others))


def with_defaults(parameters: Mapping[str, Parameter], settings: Settings) -> Settings:
    return {**{key: parameter.default for key, parameter in parameters.items()}, **settings}


@dataclass(frozen=True)
class Design:
    """Encoded training claims. `terms` encode any other claims into the same columns.

    `claims` are the claims as they came, before balancing and the fraud weight, for a description.
    """

    values: np.ndarray
    fraud: np.ndarray
    weight: np.ndarray
    terms: tuple[Term, ...]
    inputs: tuple[Input, ...]
    claims: Sample


@dataclass(frozen=True)
class LearnedClassifier:
    """A fit. `decide` is the library's own decision value: above 0 it calls a claim fraud.

    `export` gives the plain scorer with the same values. `describe` gives JSON for the report.
    """

    decide: Callable[[np.ndarray], np.ndarray]
    export: Callable[[], AnyScorer]
    converged: bool = True
    describe: Callable[[], dict[str, Any]] = dict


@dataclass(frozen=True)
class Family:
    """A kind of classifier: how it encodes claims, how it learns, and which settings it takes.

    Training tries each of `tuning` over the defaults, and each of `fraud_weights`.
    `gives_log_odds` says that decision values are log-odds. Beyond `most_claims`, a weighted
    sample of the claims is fitted.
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
    """A family with its settings. A `weight` of "balanced" gives both classes equal weight.

    `steps`, such as {"step": "pca", "components": 10}, come before the family. With a `half_life`,
    a claim's weight halves for each such share of the claims that came after it.
    """

    model: str
    settings: Settings = field(default_factory=dict)
    balance: str = "none"
    weight: float | str = 1.0
    steps: Sequence[Settings] = ()
    half_life: float | None = None

    @property
    def name(self) -> str:
        notes = [f"{key} {value}" for key, value in sorted(self.settings.items())]
        for step in self.steps:
            given = [f"{key} {value}" for key, value in sorted(step.items()) if key != "step"]
            notes.append(" ".join([str(step.get("step")), *given]))
        if self.balance != "none":
            notes.append(self.balance)
        if self.weight != 1:
            notes.append(f"weight {self.weight:{'' if self.weight == 'balanced' else 'g'}}")
        if self.half_life is not None:
            notes.append(f"half-life {self.half_life:.0%}")
        return f"{self.model} ({', '.join(notes)})" if notes else self.model

    def __hash__(self) -> int:
        return hash(self.name)
