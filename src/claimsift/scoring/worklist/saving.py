"""Save a worklist, for the command line and the investigators' page alike.

A worklist is a file of claims as `score` writes it, with their ranks and referrals. Linked claims
are those that share a value, such as a phone number. The `provenance` identifies the model and the
rules that scored them.
"""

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
    """Write a worklist to `path`, in order of rank if `ranked`. Messages call the file `name`.

    A workbook also gets a blank column for any outcome date, and a sheet of the groups of linked
    claims. Return the table of those groups, or None if there is none.
    """
    is_workbook = path.suffix.lower() == ".xlsx"
    labels = worklist.model.labels
    groups = ring_table(worklist) if is_workbook else None
    batches = worklist.batches()
    if is_workbook and (dates := worklist.model.roles.outcome_date):
        batches = (with_blank_column(batch, dates) for batch in batches)
    write_worklist(batches, path, ranked, name, provenance=provenance, labels=labels, groups=groups)
    return groups
