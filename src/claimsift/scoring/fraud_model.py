"""The model as callers in Python hold it."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from claimsift.findings import warn_of_findings
from claimsift.reading.cells.table import ReadOptions
from claimsift.reading.sources.arguments import Joins, source_from_arguments
from claimsift.reading.sources.reader import Source
from claimsift.scoring.history import with_given_history
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.scoring.model_file.storage import save_model
from claimsift.scoring.rules.rule_file import load_rules
from claimsift.scoring.rules.rulebook import rulebook_for_model
from claimsift.scoring.worklist.worklist import worklist_options

if TYPE_CHECKING:
    import pandas as pd


class FraudModel(FraudArtifact):
    """A trained model. Get one from `claimsift.train` or `claimsift.load`.

    `score`, `save`, `summary` and `expected` are its public parts.
    """

    @classmethod
    def from_artifact(cls, artifact: FraudArtifact) -> Self:
        return cls.model_construct(**{name: getattr(artifact, name) for name in cls.model_fields})

    def score(
        self,
        claims: Source,
        *,
        history: Source | None = None,
        reasons: str = "referred",
        capacity: str | float | None = None,
        audit: str | float | None = None,
        audit_in_capacity: bool = False,
        rules: str | os.PathLike[str] | None = None,
        seed: int = 0,
        sep: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
        date_format: str | None = None,
        missing: Sequence[str] | None = None,
        table: str | None = None,
        query: str | None = None,
        join: Joins | None = None,
    ) -> "pd.DataFrame":
        """The worklist for any source of claims, in input order. Notices come as warnings.

        For a model with links, `history` has the claims since training, with any outcomes.
        """

        from claimsift.scoring.worklist.frames import worklist_frame

        options = ReadOptions(sep, encoding, sheet, decimal, date_format, missing)
        request = worklist_options(reasons, capacity, audit, seed, audit_in_capacity)
        claims = source_from_arguments(claims, table, query, join)
        book = None if rules is None else rulebook_for_model(self, load_rules(rules))
        model, notices = with_given_history(self, history, claims, options)
        warn_of_findings(notices, stacklevel=3)
        return worklist_frame(model, claims, options, request, book)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, and any history file. A failure leaves earlier files whole."""
        save_model(self, path)

    def __repr__(self) -> str:
        return f"<FraudModel: {self.facts.model} on {len(self.inputs)} columns>"

    __str__ = __repr__
