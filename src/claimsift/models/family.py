"""What a kind of classifier must supply to join the registry."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from claimsift.artifact.scorers import AnyScorer
from claimsift.artifact.terms import Term
from claimsift.dataset.sample import Sample
from claimsift.features.inputs import Input

Settings = Mapping[str, Any]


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
class Learned:
    """A fit. `decide` is the library's own decision value: above 0 it calls a claim fraud.

    `export` gives the plain scorer with the same values. `describe` gives JSON for the report.
    """

    decide: Callable[[np.ndarray], np.ndarray]
    export: Callable[[], AnyScorer]
    converged: bool = True
    describe: Callable[[], dict[str, Any]] = dict


@dataclass(frozen=True)
class Family:
    """`train --model` tries each of `tuning` over `defaults`, and each of `fraud_weights`.

    `gives_log_odds` says that decision values are log-odds. Beyond `most_claims`, a weighted
    sample of the claims is fitted.
    """

    name: str
    encode: Callable[[Sample, int], Design]
    learn: Callable[[Design, Settings, int], Learned]
    defaults: Settings = field(default_factory=dict)
    tuning: tuple[Settings, ...] = ({},)
    fraud_weights: tuple[float | str, ...] = (1.0, 4.0)
    gives_log_odds: bool = True
    most_claims: int = 300_000


@dataclass(frozen=True)
class Candidate:
    """A family with its settings. A `weight` of "balanced" gives both classes equal weight.

    `steps`, such as {"step": "pca", "components": 10}, come before the family. They are for
    comparing candidates: a fit with steps cannot be stored.
    """

    model: str
    settings: Settings = field(default_factory=dict)
    balance: str = "none"
    weight: float | str = 1.0
    steps: Sequence[Settings] = ()

    @property
    def name(self) -> str:
        notes = [f"{key} {value}" for key, value in sorted(self.settings.items())]
        for step in self.steps:
            own = [f"{key} {value}" for key, value in sorted(step.items()) if key != "step"]
            notes.append(" ".join([str(step.get("step")), *own]))
        if self.balance != "none":
            notes.append(self.balance)
        if self.weight != 1:
            notes.append(f"weight {self.weight:{'' if self.weight == 'balanced' else 'g'}}")
        return f"{self.model} ({', '.join(notes)})" if notes else self.model

    def __hash__(self) -> int:
        return hash(self.name)
