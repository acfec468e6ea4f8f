"""Filling the HTML templates. Everything is escaped unless it is a drawn figure."""

import math
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def _formatter(pattern: str, digits: int) -> Callable[..., str]:
    def format_figure(value: float | None, digits: int = digits) -> str:
        if value is None or not math.isfinite(value):
            return "–"
        return format(value, pattern.format(digits)).replace("-", "−")

    return format_figure


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("claimsift.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["whole"] = _formatter("z,.{}f", 0)
    environment.filters["fixed"] = _formatter("z,.{}f", 3)
    environment.filters["percent"] = _formatter("z.{}%", 1)
    environment.globals["version"] = version("claimsift")
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)
