"""The `Dataset`: a table of claims after its columns have been parsed, checked and given roles."""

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

    Attributes:
        source: The file's name in messages.
        columns, types: The parsed columns, and how each was read.
        derived: How further columns were computed from those.
        labels: The fraud outcome's column and its words for fraud and honest, or None without one.
        outcomes: Each row's fraud outcome and weights.
        roles: The columns with a special use, such as the time or the amount.
        time_source: The file's column that the time comes from.
        kept: The columns that the user asked to use even if they look unfit.
        left_out: For each column that is not an input, the reason.
        features: The model's inputs.
        scope: Which claims were investigated, or None if the outcomes speak for all claims.
        findings: The warnings and notes for the user.
        linking: The links: columns, such as a phone number, whose shared values tie claims
            together.
        history_rows: Each row's position in `linking.history`, or −1 if the row has no time.
        texts: The fitted models of free text. Until they are fitted, a text's input in `features`
            is a placeholder.
        cells: The file's raw text, if the insurer's rules need it.
        target: The amounts or classes to predict. Such a dataset has no `labels` or known outcomes.
        plain_features: Under "link" and "text", the inputs that those columns would give if they
            were read as ordinary columns. The backtest measures against them what links and texts
            add.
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
