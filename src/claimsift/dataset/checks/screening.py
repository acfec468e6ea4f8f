"""The checks that every column passes before a model may learn from it.

A check takes a column with the claims' outcomes and times. It returns a `Finding`, a message that
says why the column should be left out, or None if the column passes.
"""

from collections.abc import Callable

from claimsift.dataset.checks.column_facts import ColumnFacts
from claimsift.dataset.checks.hindsight import dated_afterwards
from claimsift.dataset.checks.identifiers import check_constant, identifier, row_counter
from claimsift.dataset.checks.leaks import gives_label_away
from claimsift.findings import Finding

Check = Callable[[ColumnFacts], Finding | None]

CHECKS: tuple[Check, ...] = (
    check_constant,
    row_counter,
    identifier,
    gives_label_away,
    dated_afterwards,
)


def screen_column(facts: ColumnFacts, is_amount: bool = False) -> Finding | None:
    """Return the finding of the first check that the column fails, or None.

    `is_amount` marks the amount claimed. Its values rarely repeat, so it skips the checks for
    identifiers and row counters.
    """
    checks = [check for check in CHECKS if not is_amount or check not in (row_counter, identifier)]
    return next(filter(None, (check(facts) for check in checks)), None)
