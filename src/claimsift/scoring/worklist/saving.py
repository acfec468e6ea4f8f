"""Saving a scored file, for the command line and the page alike."""

from pathlib import Path

import pyarrow as pa

from claimsift.scoring.provenance import Provenance
from claimsift.scoring.worklist.rings import ring_table
from claimsift.scoring.worklist.worklist import Worklist
from claimsift.scoring.writers import write_worklist
from claimsift.scoring.writers.outcome_column import with_blank_column


def save_worklist(
    worklist: Worklist,
    path: Path,
    provenance: Provenance,
    ranked: bool = False,
    name: str | None = None,
) -> pa.Table | None:
    """Write a worklist with all that its model adds to one. Returns a workbook's groups."""
    is_workbook = path.suffix.lower() == ".xlsx"
    labels, groups = worklist.model.labels, ring_table(worklist) if is_workbook else None
    batches = worklist.batches()
    if is_workbook and (dates := worklist.model.roles.outcome_date):
        batches = (with_blank_column(batch, dates) for batch in batches)
    write_worklist(batches, path, ranked, name, provenance=provenance, labels=labels, groups=groups)
    return groups
