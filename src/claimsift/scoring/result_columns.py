"""The columns that claimsift adds to a worklist. No model learns from them."""

from claimsift.io.table import Table

REASON_COLUMNS = ("reason_1", "reason_2", "reason_3")
RESULT_COLUMNS = (
    "fraud_score",
    "fraud_probability",
    "fraud_rank",
    "refer",
    "expected_saving",
    *REASON_COLUMNS,
    "audit",
    "check_probability",
)


def result_columns(table: Table) -> list[str]:
    """The table's spellings of those that it has."""
    return [found for name in RESULT_COLUMNS if (found := table.find(name))]


def is_worklist(table: Table) -> bool:
    """One such name may be the insurer's own; several mean that `score` wrote the file."""
    return len(result_columns(table)) >= 3
