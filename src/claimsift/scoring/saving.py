"""Saving a scored file, for the command line and the page alike."""

from functools import partial
from pathlib import Path

from claimsift.scoring.provenance import Provenance
from claimsift.scoring.rings import ring_table
from claimsift.scoring.worklist import Worklist
from claimsift.scoring.writers import write_worklist
from claimsift.scoring.writers.outcome_column import with_blank_column


def save_worklist(
    worklist: Worklist,
    path: Path,
    provenance: Provenance,
    ranked: bool = False,
    name: str | None = None,
) -> None:
    """Write a worklist with all that its model adds to one."""
    labels, groups = worklist.model.labels, partial(ring_table, worklist)
    batches = worklist.batches()
    if (dates := worklist.model.roles.outcome_date) and path.suffix.lower() == ".xlsx":
        batches = (with_blank_column(batch, dates) for batch in batches)
    write_worklist(batches, path, ranked, name, provenance=provenance, labels=labels, groups=groups)
