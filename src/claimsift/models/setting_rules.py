"""The values that each setting may take. A name means the same in every family."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from claimsift.errors import InputError, nearest_hint
from claimsift.models.family import Settings


@dataclass(frozen=True)
class Rule:
    allows: Callable[[Any], bool]
    words: str


def _within(kind: type, low: float, high: float) -> Callable[[Any], bool]:
    return lambda own: isinstance(own, kind) and not isinstance(own, bool) and low <= own <= high  # type: ignore[operator]


def _whole(low: int, high: int) -> Rule:
    return Rule(_within(Integral, low, high), f"a whole number from {low:,} to {high:,}")


def _number(low: float, high: float) -> Rule:
    return Rule(_within(Real, low, high), f"a number from {low:g} to {high:g}")


def _one_of(*words: str) -> Rule:
    return Rule(lambda own: own in words, " or ".join(f'"{word}"' for word in words))


def _either(first: Rule, second: Rule) -> Rule:
    return Rule(
        lambda own: first.allows(own) or second.allows(own), f"{first.words}, or {second.words}"
    )


_SWITCH = Rule(lambda own: isinstance(own, bool), "true or false")
FRAUD_WEIGHT = _either(_number(1e-6, 1e6), _one_of("balanced"))
RULES = {
    "C": _number(1e-9, 1e12),
    "coef0": _number(-100, 100),
    "column_share": _number(0.001, 1),
    "components": _whole(1, 1_000),
    "criterion": _one_of("gini", "entropy"),
    "degree": _whole(1, 10),
    "depth": _whole(1, 50),
    "epochs": _whole(1, 10_000),
    "gamma": _either(_number(1e-9, 1e3), _one_of("scale")),
    "hidden": _whole(1, 1_000),
    "kernel": _one_of("linear", "polynomial", "radial"),
    "leaf_claims": _whole(1, 1_000_000),
    "learning_rate": _number(1e-4, 2),
    "leaves": _whole(2, 4_096),
    "neighbours": _whole(1, 10_000),
    "penalty": _number(1e-6, 1e6),
    "pooling": _number(0, 1),
    "prototypes": _whole(1, 50),
    "pruning": _number(0, 1),
    "rank": _either(_whole(2, 5_000), _one_of("auto", "exact")),
    "shrinkage": _number(0, 1),
    "smoothing": _number(1e-6, 1e6),
    "stop": _one_of("aic", "bic"),
    "trees": _whole(1, 10_000),
}


def check_value(owner: str, key: str, value: Any, rule: Rule) -> None:
    if not rule.allows(value):
        shown = f'"{value}"' if isinstance(value, str) else value
        raise InputError(f"The {key} of {owner} cannot be {shown}.", f"give {rule.words}.")


def check_settings(owner: str, settings: Settings, defaults: Settings) -> None:
    for key, value in settings.items():
        if key not in defaults:
            hint = nearest_hint(str(key), defaults) if defaults else "leave it out: there are none."
            raise InputError(f'{owner} has no setting "{key}".', hint)
        if (type(value), value) != (type(defaults[key]), defaults[key]):
            check_value(owner, key, value, _SWITCH if type(defaults[key]) is bool else RULES[key])
