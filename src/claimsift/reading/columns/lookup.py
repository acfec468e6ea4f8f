"""Find the column that a settings file names: a training config, or the plan of a study."""

from claimsift.errors import InputError
from claimsift.reading.cells.table import require_names
from claimsift.reading.columns.column import Column, Columns, Kind


def named_column(columns: Columns, name: str, asker: str, *kinds: Kind) -> Column:
    """Return the column with this name, in any spelling that a table accepts.

    Raise an InputError if it is absent, or if `kinds` are given and it has none of them. Kinds are
    types such as "number" or "date". `asker` begins the message, as in "A filter".
    """
    (name,) = require_names(asker, [name], list(columns))
    column = columns[name]
    if kinds and column.kind not in kinds:
        raise InputError(
            f'{asker}: column "{name}" is read as {column.kind}, and must be {" or ".join(kinds)}.',
            "name another column, or force this column's kind in the config or plan.",
            name,
        )
    return column
