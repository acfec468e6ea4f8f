"""All that scoring needs, as one value."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from claimsift.evaluation.development import Development
from claimsift.evaluation.ranges import Estimate
from claimsift.links.linking import Linking
from claimsift.links.network import LinkNetwork
from claimsift.reading.cells.names import loose_name
from claimsift.reading.columns.column import ColumnType
from claimsift.reading.derived.operations import Derived, source_names
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.inputs.text import TextModel
from claimsift.scoring.model_file.drift_baseline import DriftBaseline
from claimsift.scoring.model_file.forecast import Forecast
from claimsift.scoring.model_file.histogram import Histogram
from claimsift.scoring.model_file.policy import Policy
from claimsift.scoring.model_file.predictor import Predictor
from claimsift.scoring.model_file.reason_basis import ReasonBasis
from claimsift.scoring.model_file.summary import SummaryFacts
from claimsift.stored import Stored


class OutcomeLabels(Stored):
    """How the training file spelt its outcomes, and how long they took to become known.

    `delay` is the number of days that the user stated, if any.
    """

    column: str
    positive: str
    negative: str
    unlabelled: tuple[str, ...] = ()
    delay: float | None = None
    development: Development | None = None


class Roles(Stored):
    """The columns with a role. Rows that agree in all of `claim_key` are one claim.

    `protected` columns are no inputs. `sensitive_inputs`, such as an age, are.
    """

    time: str | None = None
    amount: str | None = None
    ids: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    outcome_date: str | None = None
    investigated: str | None = None
    claim_key: tuple[str, ...] = ()
    sensitive_inputs: tuple[str, ...] = ()

    @property
    def fairness_columns(self) -> tuple[str, ...]:
        """The columns for whose groups fairness is reported."""
        return (*self.protected, *self.sensitive_inputs)


class BaseArtifact(Stored):
    """What every kind of model holds: how to read claims, and what those in training were like."""

    roles: Roles
    types: tuple[ColumnType, ...]
    derived: tuple[Derived, ...] = ()
    inputs: tuple[Input, ...]
    linking: Linking | None = None
    texts: tuple[TextModel, ...] = ()
    histograms: tuple[Histogram, ...]
    score_histogram: Histogram
    past: DriftBaseline
    summary: dict[str, Any]

    @model_validator(mode="after")
    def _inputs_agree(self) -> Self:
        if len(self.histograms) != len(self.inputs):
            raise ValueError("every input needs a histogram")
        known = {("text", text.column) for text in self.texts}
        known |= {("link", item.name) for item in (self.linking.inputs if self.linking else ())}
        if any(item.is_computed and (item.origin, item.name) not in known for item in self.inputs):
            raise ValueError("every computed input needs its link or text")
        sizes = [len(movement.swing) for movement in (*self.past.inputs, self.past.score)]
        if sizes != [len(part.claims) for part in (*self.histograms, self.score_histogram)]:
            raise ValueError("every histogram needs a movement of its size")
        return self

    @property
    @abstractmethod
    def other_names(self) -> list[str]:
        """The columns that scoring reads, beside those of the inputs and links."""

    @abstractmethod
    def try_out(self, values: np.ndarray) -> None:
        """Score these values of the inputs, so that mismatched arrays raise an error."""

    @property
    def fraud_labels(self) -> OutcomeLabels | None:
        """How outcomes are spelt, if the model learned from frauds."""
        return None

    @property
    @abstractmethod
    def stated_delay(self) -> float | None:
        """The days after which the user said that an outcome is settled."""

    @property
    @abstractmethod
    def holds_claims(self) -> bool:
        """Whether the model file holds encoded rows of training claims, as some scorers do."""

    def types_for(self, names: list[str]) -> list[ColumnType]:
        """The columns that a file needs to give these, with derived ones traced to theirs."""
        needed = {loose_name(name) for name in source_names(self.derived, names)}
        return [kind for kind in self.types if loose_name(kind.name) in needed]

    @cached_property
    def needed_names(self) -> list[str]:
        """The columns, derived or not, that scoring reads."""
        names = [name for item in self.inputs for name in item.sources]
        linked = self.linking.columns if self.linking else []
        return list(dict.fromkeys([*names, *self.other_names, *linked]))

    @cached_property
    def needed_types(self) -> list[ColumnType]:
        return self.types_for(self.needed_names)

    @cached_property
    def network(self) -> LinkNetwork | None:
        """The model's own history, indexed once for all the claims that come one by one."""
        return LinkNetwork(self.linking, self.linking.history) if self.linking else None

    @property
    def facts(self) -> SummaryFacts:
        """The parts of `summary` that steer behaviour, with their types."""
        return SummaryFacts.model_validate(self.summary)


class FraudArtifact(BaseArtifact):
    """All that the file of a fraud model holds."""

    labels: OutcomeLabels | None
    reasons: ReasonBasis | None = None
    referred_share: float
    predictor: Predictor
    policy: Policy
    forecast: Forecast | None

    @model_validator(mode="after")
    def _reasons_agree(self) -> Self:
        if self.reasons and len(self.reasons.rates) != len(self.inputs):
            raise ValueError("every input needs rates for its reasons")
        return self

    @property
    def other_names(self) -> list[str]:
        return [self.roles.amount] if self.roles.amount else []

    def try_out(self, values: np.ndarray) -> None:
        self.policy.decide(self.predictor.score(values))

    @property
    def fraud_labels(self) -> OutcomeLabels | None:
        return self.labels

    @property
    def stated_delay(self) -> float | None:
        return self.labels.delay if self.labels else None

    @property
    def holds_claims(self) -> bool:
        return self.predictor.holds_claims

    @cached_property
    def reason_basis(self) -> ReasonBasis:
        return self.reasons or ReasonBasis.of_histograms(self.histograms)

    @property
    def expected(self) -> dict[str, Estimate]:
        """The forecast for the next period: each figure's `value`, `low` and `high`."""
        return self.forecast.over(self.forecast.claims) if self.forecast else {}
