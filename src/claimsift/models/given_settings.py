"""A model's settings and steps as flags give them. A TOML file may give tables instead."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator

from claimsift.config import as_list
from claimsift.errors import InputError
from claimsift.wording import setting


def _typed(text: str) -> bool | int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _settings(given: Any) -> Any:
    if not isinstance(given := as_list(given), list | tuple):
        return given
    pairs = [str(item).partition("=") for item in given]
    for key, sign, _ in pairs:
        if not sign:
            message = setting("setting") + f' is "{key}", with no value.'
            raise InputError(message, "write KEY=VALUE, such as trees=200.")
    return {key.strip(): _typed(value.strip()) for key, _, value in pairs}


def _step(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    name, sign, count = given.partition("=")
    return {"step": name.strip().lower()} | ({"components": _typed(count.strip())} if sign else {})


def _steps(given: Any) -> Any:
    given = [given] if isinstance(given, Mapping) else as_list(given)
    return list(map(_step, given)) if isinstance(given, list | tuple) else given


# `check_candidate` judges the values, and says what each setting takes.
GivenSettings = Annotated[dict[str, Any], BeforeValidator(_settings)]
GivenSteps = Annotated[tuple[dict[str, Any], ...], BeforeValidator(_steps)]
