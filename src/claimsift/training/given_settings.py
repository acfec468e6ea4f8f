"""Parse the settings `setting` and `step`. A TOML file may give the same values as tables.

A setting is a model's hyperparameter, such as trees=200. A step transforms the inputs before the
model is fitted, such as pca=20.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator

from claimsift.config import as_list
from claimsift.errors import InputError
from claimsift.wording import setting


def _parse_value(text: str) -> bool | int | float | str:
    """Convert text to the number or boolean that it spells, or else keep it as text."""
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _parse_settings(value: Any) -> Any:
    """Convert texts of the form KEY=VALUE to a mapping. A TOML table is one already."""
    value = as_list(value)
    if not isinstance(value, list | tuple):
        return value
    pairs = [str(item).partition("=") for item in value]
    for key, sign, _ in pairs:
        if not sign:
            message = setting("setting") + f' is "{key}", with no value.'
            raise InputError(message, "write KEY=VALUE, such as trees=200.")
    return {key.strip(): _parse_value(text.strip()) for key, _, text in pairs}


def _parse_step(value: Any) -> Any:
    """Convert text such as "pca=20" to the table {"step": "pca", "components": 20}."""
    if not isinstance(value, str):
        return value
    name, sign, count = value.partition("=")
    step: dict[str, Any] = {"step": name.strip().lower()}
    if sign:
        step["components"] = _parse_value(count.strip())
    return step


def _parse_steps(value: Any) -> Any:
    """Convert one step or several, each a text or a table, to a list of tables."""
    value = [value] if isinstance(value, Mapping) else as_list(value)
    return list(map(_parse_step, value)) if isinstance(value, list | tuple) else value


# `check_candidate` judges the values, and says what each setting takes.
GivenSettings = Annotated[dict[str, Any], BeforeValidator(_parse_settings)]
GivenSteps = Annotated[tuple[dict[str, Any], ...], BeforeValidator(_parse_steps)]
