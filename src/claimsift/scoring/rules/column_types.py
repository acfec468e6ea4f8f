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
    """The model's derived columns, and then the file's. A declaration may be repeated."""
    derived = list(stored)
    for operation in (operation for operation in rules.derived if operation not in derived):
        taken = (column.name for column in (*types, *derived))
        if loose_name(operation.name) in map(loose_name, taken):
            raise InputError(
                f'{rules.name}: derived column "{operation.name}" has the name of another column.',
                "give it another name. Rules can use the model's derived columns as they are.",
                operation.name,
            )
        derived.append(operation)
    return derived


def _uses(
    conditions: Sequence[Condition], derived: Sequence[Derived]
) -> Iterator[tuple[str, Kind]]:
    """Each column whose use shows its kind."""
    for operation in derived:
        if kind := _SOURCE_KINDS.get(operation.op):
            yield from ((name, kind) for name in operation.sources)
        elif isinstance(operation, InBand):
            yield operation.number, "number"
    for condition in conditions:
        yield from ((condition.column, _LIMIT_KINDS[type(limit)]) for limit in condition.limits)


def _like_others(name: str, kind: Kind, stored: Sequence[ColumnType]) -> ColumnType:
    """A new column's type, with the conventions that all of its kind had in training."""
    shown = {(other.decimal, other.date_format) for other in stored if other.kind == kind}
    shown.discard((None, None))
    decimal, date_format = shown.pop() if len(shown) == 1 and kind != "time" else (None, None)
    return ColumnType(name, kind, decimal, date_format, stored[0].missing)


def listed_type(name: str, stored: Sequence[ColumnType]) -> ColumnType:
    """A column that is looked up in a list is text, unless the model holds it to be a code."""
    codes = [kind.name for kind in stored if kind.kind == "code"]
    return _like_others(name, "code" if find_name(name, codes) else "text", stored)


def types_for_rules(
    conditions: Sequence[Condition],
    derived: Sequence[Derived],
    stored: Sequence[ColumnType],
    fixed: Collection[str],
) -> list[ColumnType]:
    """The types of the columns that the conditions rest on. The model reads those in `fixed`."""
    wanted = [condition.column for condition in conditions]
    needed, known = derivations_needed_for(derived, wanted), {kind.name: kind for kind in stored}
    used = {loose_name(name): kind for name, kind in _uses(conditions, needed)}
    types: dict[str, ColumnType] = {}
    unsettled = set()
    for name in source_names(derived, wanted):
        trained, use = known.get(find_name(name, list(known)) or ""), used.get(loose_name(name))
        # What training only set aside was kept as text, and some numbers were taken for codes.
        if trained and (trained.name in fixed or not use or trained.kind not in CODED):
            types[loose_name(name)] = trained
        else:
            types[loose_name(name)] = _like_others(name, use or "category", stored)
        if not use and (trained is None or trained.kind == "text") and name not in fixed:
            unsettled.add(loose_name(name))
    for pair in (operation.sources for operation in needed if isinstance(operation, Agree)):
        for one, other in (map(loose_name, pair), map(loose_name, pair[::-1])):
            if one in unsettled and other in types.keys() - unsettled:
                types[one] = _like_others(types[one].name, types[other].kind, stored)
    return list(types.values())
