"""Record which model and rules made a worklist.

A worklist is a file of scored claims. Every row says what made it, because people sort, cut and
stack the rows of worklists.
"""

from dataclasses import dataclass

import pyarrow as pa

PROVENANCE_COLUMNS = ("model_sha256", "rules_file", "rules_sha256")


@dataclass(frozen=True)
class Provenance:
    """The SHA-256 of the model file. `rules` is the rules file's name and its SHA-256, if any."""

    model_sha256: str
    rules: tuple[str, str] | None = None

    def appended_to(self, batch: pa.Table) -> pa.Table:
        """Return the batch with a column for the model, and two for the rules if there are any."""
        values = (self.model_sha256, *(self.rules or ()))
        for name, value in zip(PROVENANCE_COLUMNS, values, strict=False):
            batch = batch.append_column(name, pa.repeat(value, len(batch)))
        return batch
