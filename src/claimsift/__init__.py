"""Which claims to investigate, why, and how many frauds that will catch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from claimsift.errors import InputError
from claimsift.findings import Notice

if TYPE_CHECKING:
    from claimsift.api import check_photos, load, match, read, starter, suppliers, train
    from claimsift.scoring.fraud_model import FraudModel
    from claimsift.scoring.prediction_model import PredictionModel

__all__ = [
    "FraudModel",
    "InputError",
    "Notice",
    "PredictionModel",
    "check_photos",
    "load",
    "match",
    "read",
    "starter",
    "suppliers",
    "train",
]


def __getattr__(name: str) -> Any:
    """Numeric libraries load on first use, so that the command line starts at once."""
    if name in ("check_photos", "load", "match", "read", "starter", "suppliers", "train"):
        return getattr(import_module("claimsift.api"), name)
    if name == "FraudModel":
        return import_module("claimsift.scoring.fraud_model").FraudModel
    if name == "PredictionModel":
        return import_module("claimsift.scoring.prediction_model").PredictionModel
    if name in ("actuarial", "models", "selection"):
        return import_module(f"claimsift.{name}")
    raise AttributeError(f"module 'claimsift' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
