"""Typed claims with their roles, outcomes and weights."""

from dataclasses import dataclass, field, replace

import numpy as np

from claimsift.dataset.left_out import LeftOut
from claimsift.dataset.outcomes.scope import CheckedScope
from claimsift.dataset.outcomes.target_values import TargetValues
from claimsift.dataset.outcomes.weighting import Outcomes
from claimsift.findings import Finding
from claimsift.links.linking import Linking
from claimsift.reading.cells.table import Table
from claimsift.reading.columns.column import Column, Columns, ColumnType
from claimsift.reading.derived.operations import Derived
from claimsift.scoring.inputs.features import Features, Input
from claimsift.scoring.inputs.text import TextModel
from claimsift.scoring.model_file.fraud_artifact import OutcomeLabels, Roles


@dataclass(frozen=True)
class Dataset:
    """The rows of a claims table that pass its filters, ready for learning.

    `source` names the file in messages. `types` says how each column was read, and `derived` how
    others were computed from them. `labels` has the outcome column's name and its words for fraud
    and honest. `roles` names the columns with a special use, such as the time or the amount, and
    `time_source` is the file's column that the time comes from. `findings` are the warnings and
    notes for the user.

    `features` has the model's inputs, and `left_out` says why each other column is not among them.
    `kept` names the columns that the user asked to use even if they look unfit. `scope` says which
    claims were investigated, and is None if the outcomes speak for all claims.

    `linking` describes the columns, such as a phone number, whose shared values tie claims
    together. `history_rows` has each row's position in its history of claims, or −1 if the row has
    no time. Until the models in `texts` are fitted, a text's input only numbers its different
    texts. `cells` has the file's raw text, if the insurer's rules need it.
    `plain_features` has, under "link" and "text", the inputs that those columns would give if they
    were not named as links or texts.

    A `target` is an amount or a class. Such a dataset has no `labels` and no known `outcomes`.
    """

    source: str
    columns: Columns
    types: tuple[ColumnType, ...]
    derived: tuple[Derived, ...]
    labels: OutcomeLabels | None
    outcomes: Outcomes
    roles: Roles
    time_source: str | None
    kept: tuple[str, ...]
    left_out: dict[str, LeftOut]
    features: Features
    scope: CheckedScope | None
    findings: tuple[Finding, ...]
    linking: Linking | None = None
    history_rows: np.ndarray | None = None
    texts: tuple[TextModel, ...] = ()
    cells: Table | None = None
    target: TargetValues | None = None
    plain_features: dict[str, Features] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.outcomes.outcome)

    @property
    def time(self) -> Column | None:
        return self.columns[self.roles.time] if self.roles.time else None

    @property
    def amount(self) -> np.ndarray | None:
        return self.columns[self.roles.amount].values if self.roles.amount else None


def with_text_inputs(dataset: Dataset, names: list[str]) -> Dataset:
    """Add a placeholder input for each named text column, which its fitted score will replace."""
    inputs = [Input(name=name, kind="number", origin="text") for name in names]
    numbers = [dataset.columns[name].values for name in names]
    return replace(dataset, features=dataset.features.with_inputs(inputs, numbers))
