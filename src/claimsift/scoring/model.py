"""All that scoring needs, as one value."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import model_validator

from claimsift.claims.columns import ColumnType
from claimsift.claims.derived import Derived, source_names
from claimsift.claims.names import loose_name
from claimsift.measures.ranges import Estimate
from claimsift.scoring.features import Input
from claimsift.scoring.movement import Past
from claimsift.scoring.outlook import Forecast
from claimsift.scoring.policy import Policy
from claimsift.scoring.predictor import Predictor
from claimsift.scoring.stored import Stored
from claimsift.scoring.summaries import Histogram

if TYPE_CHECKING:
    import pandas as pd

    from claimsift.claims.reader import Source


class Labels(Stored):
    """How the training file spelt its outcomes."""

    column: str
    positive: str
    negative: str
    unlabelled: tuple[str, ...] = ()


class Roles(Stored):
    time: str | None = None
    amount: str | None = None
    ids: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()


class FraudModel(Stored):
    """A trained model. Get one from `claimsift.train` or `claimsift.load`.

    `score`, `save`, `summary` and `expected` are its public parts.
    """

    labels: Labels | None
    roles: Roles
    types: tuple[ColumnType, ...]
    derived: tuple[Derived, ...] = ()
    inputs: tuple[Input, ...]
    histograms: tuple[Histogram, ...]
    score_histogram: Histogram
    past: Past
    referred_share: float
    predictor: Predictor
    policy: Policy
    forecast: Forecast | None
    summary: dict[str, Any]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if len(self.histograms) != len(self.inputs):
            raise ValueError("every input needs a histogram")
        moved = [len(own.swing) for own in (*self.past.inputs, self.past.score)]
        if moved != [len(own.claims) for own in (*self.histograms, self.score_histogram)]:
            raise ValueError("every histogram needs a movement of its size")
        return self

    def types_for(self, names: list[str]) -> list[ColumnType]:
        """The columns that a file needs to give these, with derived ones traced to theirs."""
        needed = {loose_name(name) for name in source_names(self.derived, names)}
        return [own for own in self.types if loose_name(own.name) in needed]

    @cached_property
    def needed_names(self) -> list[str]:
        """The columns, derived or not, that scoring reads."""
        names = [name for own in self.inputs for name in own.sources]
        return list(dict.fromkeys([*names, *filter(None, [self.roles.amount])]))

    @cached_property
    def needed_types(self) -> list[ColumnType]:
        return self.types_for(self.needed_names)

    @property
    def expected(self) -> dict[str, Estimate]:
        """The forecast for the next period: each figure's `value`, `low` and `high`."""
        return self.forecast.over(self.forecast.claims) if self.forecast else {}

    def score(
        self,
        claims: "Source",
        *,
        reasons: str = "referred",
        capacity: str | float | None = None,
        audit: str | float | None = None,
        seed: int = 0,
        sep: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
        date_format: str | None = None,
    ) -> "pd.DataFrame":
        """The worklist for a path or a data frame, in input order. Notices come as warnings."""
        from claimsift.claims.table import ReadOptions
        from claimsift.scoring.frames import worklist_frame
        from claimsift.scoring.worklist import worklist_request

        options = ReadOptions(sep, encoding, sheet, decimal, date_format)
        request = worklist_request(reasons, capacity, audit, seed)
        return worklist_frame(self, claims, options, request)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. A failure leaves any earlier file whole."""
        from claimsift.files import write_files
        from claimsift.scoring.model_file import model_bytes

        write_files(Path(path).parent, {Path(path).name: model_bytes(self)})

    def __repr__(self) -> str:
        return f"<FraudModel: {self.summary.get('model')} on {len(self.inputs)} columns>"

    __str__ = __repr__
