"""Check that the tables joined to claims for scoring match those joined in training.

`types` are the model's columns. A joined one has an `origin`, with a description of its join and,
in `flags`, the KEY=SOURCE arguments that repeat it. A join that only a config can state has no
flags.
"""

from collections.abc import Sequence
from dataclasses import replace

from claimsift.errors import InputError
from claimsift.reading.cells.table import Origin, Table
from claimsift.reading.columns.column import ColumnType
from claimsift.reading.sources.kinds import Source, with_key_kinds
from claimsift.wording import Text, abbreviate_list, join_messages, setting

_MAX_NAMED = 5


def with_trained_key_kinds(source: Source, types: Sequence[ColumnType]) -> Source:
    """Return the source, set to match the keys of its joins as training did.

    Keys of the kind "code" must match exactly, and a word that meant blank matches nothing.
    """
    codes = (column_type.name for column_type in types if column_type.kind == "code")
    return with_key_kinds(
        source, codes, (word for column_type in types for word in column_type.missing)
    )


def require_joined(table: Table, types: Sequence[ColumnType]) -> None:
    """Raise an InputError that names the joins whose columns the table lacks, if any."""
    absent: dict[Origin, list[str]] = {}
    for column_type in types:
        if column_type.origin and table.find(column_type.name) is None:
            # These differ between the columns of one join, which must be grouped together.
            origin = replace(column_type.origin, hindsight=None, summary=None)
            absent.setdefault(origin, []).append(column_type.name)
    if not absent:
        return
    description = "; ".join(
        f"{_listed(names)} from {origin.description}" for origin, names in absent.items()
    )
    hint: Text = "give the same [[joins]] as in training, with " + setting("config") + "."
    if all(origin.flags for origin in absent):
        given_flags = {flag for origin in table.origins.values() for flag in origin.flags}
        flags = dict.fromkeys(flag for origin in absent for flag in origin.flags)
        wanted = [setting("join", flag) for flag in flags if flag not in given_flags]
        hint = "add " + join_messages(" ", wanted) + ", or newer tables with those columns."
        hint = hint if wanted else "check that the joined table still has them."
    first = next(iter(absent.values()))[0]
    raise InputError(
        f"{table.source} lacks columns that training joined: {description}.", hint, first
    )


def _listed(names: Sequence[str]) -> str:
    """Quote the first few names for a message."""
    return abbreviate_list([f'"{name}"' for name in names], _MAX_NAMED)
