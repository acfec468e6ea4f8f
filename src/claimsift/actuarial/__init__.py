"""Deterrence and solvency capital."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import ParamSpec, TypeVar

from claimsift.actuarial import portfolio, solvency
from claimsift.actuarial.individual import success_threshold
from claimsift.wording import as_keyword

__all__ = ["capital", "deterrence", "success_threshold"]

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result", portfolio.Deterrence, solvency.Capital)


def _for_python(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Wrap a function so that its result's findings name settings as keyword arguments.

    Findings are messages for the user. By default they name settings as command-line flags.
    """

    @wraps(function)
    def wrapped(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        result = function(*args, **kwargs)
        findings = [finding.rendered(as_keyword) for finding in result.findings]
        return replace(result, findings=findings)

    return wrapped


capital = _for_python(solvency.capital)
deterrence = _for_python(portfolio.deterrence)
