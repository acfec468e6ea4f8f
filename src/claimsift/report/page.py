"""Filling the HTML templates. Everything is escaped unless it is a drawn figure."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import BaseLoader, Environment, PackageLoader, StrictUndefined


def _formatter(pattern: str, digits: int) -> Callable[..., str]:
    def format_figure(value: float | None, digits: int = digits) -> str:
        if value is None or not math.isfinite(value):
            return "–"
        return format(value, pattern.format(digits)).replace("-", "−")

    return format_figure


def _setting_value(value: Any, in_list: bool = False) -> str:
    """A setting's value in plain text, however it is nested."""
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:,.12g}"
        case Mapping():
            pairs = (f"{key} = {_setting_value(inner)}" for key, inner in value.items())
            return f"({'; '.join(pairs)})"
        case list() | tuple():
            items = ", ".join(_setting_value(item, in_list=True) for item in value)
            return f"[{items}]" if in_list and len(value) > 1 else items or "none"
    return str(value)


def new_environment(loader: BaseLoader) -> Environment:
    """An environment with the reports' ways of writing figures."""
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["whole"] = _formatter("z,.{}f", 0)
    environment.filters["fixed"] = _formatter("z,.{}f", 3)
    environment.filters["percent"] = _formatter("z.{}%", 1)
    environment.filters["setting_value"] = _setting_value
    environment.globals["version"] = version("claimsift")
    return environment


@cache
def _environment() -> Environment:
    return new_environment(PackageLoader("claimsift.report"))


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)
