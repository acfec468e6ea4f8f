"""Column rankings and searches, as scikit-learn selectors."""

from claimsift.selection.selectors import ColumnRanking, ColumnSearch

__all__ = ["ColumnRanking", "ColumnSearch"]
