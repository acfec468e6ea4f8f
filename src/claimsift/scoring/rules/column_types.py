"""How to read the columns that rules name: as the model does, or else as the rules use them."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date, time

from claimsift.errors import InputError
from claimsift.reading.cells.names import loose_name
from claimsift.reading.cells.table import find_name
from claimsift.reading.columns.column import CODED, ColumnType, Kind
from claimsift.reading.derived.operations import (
    Agree,
    Derived,
    InBand,
    derivations_needed_for,
    source_names,
)
from claimsift.scoring.rules.declarations import Condition, RuleSet

_LIMIT_KINDS: dict[type, Kind] = {float: "number", date: "date", time: "time"}
_SOURCE_KINDS: dict[str, Kind] = {
    "days": "date",
    "time": "date",
    "ratio": "number",
    "difference": "number",
}


def all_derived(
    rules: RuleSet, types: Sequence[ColumnType], stored: Sequence[Derived]
) -> list[Derived]:
    """List the model's derived columns, then the rules'. An exact repeat is listed once."""
    derived = list(stored)
    for operation in rules.derived:
        if operation in derived:
            continue
        taken = (column.name for column in (*types, *derived))
        if loose_name(operation.name) in map(loose_name, taken):
            raise InputError(
                f'{rules.name}: derived column "{operation.name}" has the name of another column.',
                "give it another name. Rules can use the model's derived columns as they are.",
                operation.name,
            )
        derived.append(operation)
    return derived


def _implied_kinds(
    conditions: Sequence[Condition], derived: Sequence[Derived]
) -> Iterator[tuple[str, Kind]]:
    """Yield the name and kind of each column whose use implies one, such as a ratio's numbers."""
    for operation in derived:
        if kind := _SOURCE_KINDS.get(operation.op):
            yield from ((name, kind) for name in operation.sources)
        elif isinstance(operation, InBand):
            yield operation.number, "number"
    for condition in conditions:
        yield from ((condition.column, _LIMIT_KINDS[type(limit)]) for limit in condition.limits)


def _new_column_type(name: str, kind: Kind, stored: Sequence[ColumnType]) -> ColumnType:
    """Make a column's type, with the number or date format that all of its kind had in training."""
    conventions = {(other.decimal, other.date_format) for other in stored if other.kind == kind}
    conventions.discard((None, None))
    is_unanimous = len(conventions) == 1 and kind != "time"
    decimal, date_format = conventions.pop() if is_unanimous else (None, None)
    return ColumnType(name, kind, decimal, date_format, stored[0].missing)


def listed_type(name: str, stored: Sequence[ColumnType]) -> ColumnType:
    """Return the type of a column that is looked up in a list: text, unless it was a code."""
    codes = [kind.name for kind in stored if kind.kind == "code"]
    return _new_column_type(name, "code" if find_name(name, codes) else "text", stored)


def types_for_rules(
    conditions: Sequence[Condition],
    derived: Sequence[Derived],
    stored: Sequence[ColumnType],
    fixed: Collection[str],
) -> list[ColumnType]:
    """Choose a type for each column of the file that the conditions need.

    `stored` has the types from training, which the model's own columns, named in `fixed`, always
    keep. Another column takes the kind that its use implies, or that of a column that it is
    compared with.
    """
    wanted = [condition.column for condition in conditions]
    needed, known = derivations_needed_for(derived, wanted), {kind.name: kind for kind in stored}
    implied_kinds = {loose_name(name): kind for name, kind in _implied_kinds(conditions, needed)}
    types: dict[str, ColumnType] = {}
    undetermined = set()
    for name in source_names(derived, wanted):
        trained, implied_kind = (
            known.get(find_name(name, list(known)) or ""),
            implied_kinds.get(loose_name(name)),
        )
        # What training only set aside was kept as text, and some numbers were taken for codes.
        if trained and (trained.name in fixed or not implied_kind or trained.kind not in CODED):
            types[loose_name(name)] = trained
        else:
            types[loose_name(name)] = _new_column_type(name, implied_kind or "category", stored)
        if not implied_kind and (trained is None or trained.kind == "text") and name not in fixed:
            undetermined.add(loose_name(name))
    for pair in (operation.sources for operation in needed if isinstance(operation, Agree)):
        for name, other_name in (map(loose_name, pair), map(loose_name, pair[::-1])):
            if name in undetermined and other_name in types.keys() - undetermined:
                types[name] = _new_column_type(types[name].name, types[other_name].kind, stored)
    return list(types.values())
