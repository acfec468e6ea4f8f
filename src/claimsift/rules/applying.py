"""Rules on a table that is held whole, as in `train` and `monitor`."""

from collections.abc import Sequence

from claimsift.columns.column import Columns
from claimsift.columns.kinds import read_columns
from claimsift.features.inputs import Input
from claimsift.findings import Finding
from claimsift.io.table import ReadOptions, Table
from claimsift.rules.fired import Fired
from claimsift.rules.notices import UnmatchedValues
from claimsift.rules.rulebook import Rulebook


def apply_rules(
    book: Rulebook, table: Table, typed: Columns, options: ReadOptions, inputs: Sequence[Input]
) -> tuple[Fired, list[Finding]]:
    """The rules that fire for each row, and notices. `typed` has the columns that a model reads."""
    book.require_columns(table)
    extra = read_columns(table, book.extra_types, options)
    columns, unmatched = typed | extra.columns, UnmatchedValues(book, inputs)
    unmatched.see(columns)
    return book.fire(table, columns), [*extra.notices, *unmatched.notices()]
