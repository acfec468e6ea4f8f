"""Columns that look like a trait on which the law may forbid treating customers differently."""

import numpy as np

from claimsift.checks.personal_age import is_personal_age
from claimsift.checks.traits import TRAITS, Trait
from claimsift.codes import Code
from claimsift.columns.column import Column
from claimsift.columns.words import mentions, words
from claimsift.findings import Finding
from claimsift.io.names import category_key
from claimsift.wording import setting

SENSITIVE: Code = "sensitive-column"
_INITIALS = ({"m", "f"}, {"m", "w"}, {"м", "ж"})
_UNSTATED = {"u", "x", "d", "o", "unknown", "other", "na", "n/a", "?"}


def _named(trait: Trait, name: str) -> bool:
    spaced = f" {' '.join(words(name))} "
    whole = any(f" {phrase} " in spaced for phrase in trait.names.split("|"))
    return whole or any(stem in spaced for stem in trait.stems.split("|"))


def _valued(trait: Trait, column: Column) -> bool:
    if column.kind != "category":
        return False
    keys = [category_key(level) for level in column.levels]
    if trait.label == "sex" and set(keys) - _UNSTATED in _INITIALS:
        return True
    counts = np.bincount(column.values[~column.missing], minlength=len(keys))
    telling = np.isin(keys, [category_key(value) for value in trait.values.split("|")])
    fitting = telling | np.isin(keys, trait.doubtful.split("|"))
    covered = counts[fitting].sum() >= trait.coverage * counts.sum()
    return bool(telling.any() and fitting.sum() >= trait.fewest_values and covered)


def _warning(column: Column, trait: str, shown_by: str) -> Finding:
    return Finding(
        SENSITIVE,
        "warning",
        column.name,
        f'"{column.name}" is in use, and by its {shown_by} it looks like the customer\'s {trait}.',
        "Using it may be unlawful. Give it to " + setting("protected") + " to leave it out.",
        {"trait": trait},
    )


def sensitive_column(column: Column) -> Finding | None:
    for trait in TRAITS:
        if mentions(column.name, trait.unless):
            continue
        if _named(trait, column.name):
            return _warning(column, trait.label, "name")
        if _valued(trait, column):
            return _warning(column, trait.label, "values")
    return _warning(column, "age", "name") if is_personal_age(column) else None
