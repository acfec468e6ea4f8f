"""A file of claims with its predictions, a batch at a time."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from claimsift.evaluation.ranges import Estimate
from claimsift.findings import Finding
from claimsift.reading.cells.table import ReadOptions, Table, find_name
from claimsift.reading.columns.stream import stream_columns
from claimsift.reading.sources.reader import Source
from claimsift.scoring.history import link_claims
from claimsift.scoring.joins import joined_as_trained, require_single_values
from claimsift.scoring.model_file.prediction_artifact import PredictionArtifact, forecasts_for_batch
from claimsift.scoring.pipeline.novelties import Novelty, count_novelties, novelty_findings
from claimsift.scoring.pipeline.predicting import predict
from claimsift.scoring.pipeline.result_columns import displaced_name, prediction_columns
from claimsift.scoring.pipeline.unusable_inputs import UnusableInputs
from claimsift.scoring.provenance import PROVENANCE_COLUMNS
from claimsift.scoring.reasons.fraud import MAX_REASONS
from claimsift.scoring.writers.conventions import conventions_of


def _admit(model: PredictionArtifact, table: Table) -> Table:
    require_single_values(model, table)
    return table


def _input_cells(table: Table, added: list[str]) -> pa.Table:
    """The cells without earlier predictions. Any other column with an `added` name is renamed."""
    cells = table.cells.drop_columns(prediction_columns(table))
    for name in filter(None, [find_name(name, cells.column_names) for name in added]):
        renamed = name
        while renamed in cells.column_names:
            renamed = displaced_name(renamed)
        cells = cells.rename_columns({name: renamed})
    return cells


def predicted_total(model: PredictionArtifact, total: float, claims: int) -> Estimate:
    """The sum of so many predicted amounts, with the 90% range of what they will come to."""
    outlooks = forecasts_for_batch(model.outlooks, claims)
    if ratio := outlooks.get("actual_over_predicted"):
        return Estimate(total, total * min(ratio.low, 1), total * max(ratio.high, 1))
    error = outlooks["mean_error"]
    return Estimate(total, total + claims * min(error.low, 0), total + claims * max(error.high, 0))


class PredictedFile:
    """Claims that have been read. `notices` and `totals` are whole once `batches` has run."""

    def __init__(
        self,
        model: PredictionArtifact,
        source: Source,
        options: ReadOptions,
        reasons: bool,
        spool_folder: Path | None = None,
    ) -> None:
        self._model, self._options, self._reasons = model, options, reasons
        self._claims = stream_columns(
            joined_as_trained(source, model),
            model.needed_types,
            options,
            spool_folder=spool_folder,
            admit=partial(_admit, model),
        )
        unusable = UnusableInputs(model)
        for table, typed in self._claims:
            unusable.see(table.source, len(table), typed.columns)
        unusable.refuse()
        self._linked, self._notices = link_claims(model, self._claims, options)
        self._novel: Counter[Novelty] = Counter()
        self._sums = np.zeros(model.target.outputs)
        self.rows = 0

    def batches(self) -> Iterator[pa.Table]:
        """Each batch as it is written: the input's cells, and then the results."""
        model = self._model
        for table, typed in self._claims:
            rows = slice(self.rows, self.rows + len(table))
            found = predict(
                model, typed.columns, self._linked and self._linked[rows], reasons=self._reasons
            )
            self.rows = rows.stop
            self._notices += table.notices + typed.notices
            self._novel += count_novelties(found.novelties)
            self._sums += found.figures[:, : len(self._sums)].sum(axis=0)
            texts = (
                np.full((len(table), MAX_REASONS), "", object)
                if found.reasons is None
                else found.reasons
            )
            reasons = {f"reason_{place + 1}": each for place, each in enumerate(texts.T)}
            results = found.results | reasons | found.links
            cells = _input_cells(table, [*results, *PROVENANCE_COLUMNS])
            for name, values in results.items():
                cells = cells.append_column(name, pa.array(values))
            yield conventions_of(model, self._claims, table, self._options).attached_to(cells)

    @property
    def notices(self) -> list[Finding]:
        return [*dict.fromkeys(self._notices), *novelty_findings(self._novel, self.rows)]

    @property
    def totals(self) -> dict[str, Any]:
        """The expected number of claims in each class, or the total amount."""
        if classes := self._model.target.classes:
            return {"classes": dict(zip(classes, self._sums.tolist(), strict=True))}
        return {"total": predicted_total(self._model, float(self._sums[0]), self.rows)}
