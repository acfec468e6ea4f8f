"""Joins at scoring: their keys match as in training, and absent ones are named."""

from collections.abc import Sequence
from dataclasses import replace

from claimsift.errors import InputError
from claimsift.reading.cells.table import Origin, Table
from claimsift.reading.columns.column import ColumnType
from claimsift.reading.sources.kinds import Source, with_key_kinds
from claimsift.wording import Text, abbreviate_list, join_messages, setting

_MAX_NAMED = 5


def with_trained_key_kinds(source: Source, types: Sequence[ColumnType]) -> Source:
    """The source, with the keys of its joins matched as they were in a model's training."""
    codes = (kind.name for kind in types if kind.kind == "code")
    return with_key_kinds(source, codes, (word for kind in types for word in kind.missing))


def require_joined(table: Table, types: Sequence[ColumnType]) -> None:
    absent: dict[Origin, list[str]] = {}
    for kind in types:
        if kind.origin and table.find(kind.name) is None:
            absent.setdefault(replace(kind.origin, hindsight=None), []).append(kind.name)
    if not absent:
        return
    lacks = "; ".join(
        f"{_listed(names)} from {origin.description}" for origin, names in absent.items()
    )
    hint: Text = "give the same [[joins]] as in training, with " + setting("config") + "."
    if all(origin.flags for origin in absent):
        made = {flag for origin in table.origins.values() for flag in origin.flags}
        flags = dict.fromkeys(flag for origin in absent for flag in origin.flags)
        wanted = [setting("join", flag) for flag in flags if flag not in made]
        hint = "add " + join_messages(" ", wanted) + ", or newer tables with those columns."
        hint = hint if wanted else "check that the joined table still has them."
    first = next(iter(absent.values()))[0]
    raise InputError(f"{table.source} lacks columns that training joined: {lacks}.", hint, first)


def _listed(names: Sequence[str]) -> str:
    return abbreviate_list([f'"{name}"' for name in names], _MAX_NAMED)
