"""Column rankings and searches, as scikit-learn selectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from claimsift.selection.selectors import ColumnRanking, ColumnSearch

__all__ = ["ColumnRanking", "ColumnSearch"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("claimsift.selection.selectors"), name)
