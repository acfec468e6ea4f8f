"""Rules on a table that is held whole, as in `train` and `monitor`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from claimsift.findings import Finding
from claimsift.reading.cells.table import ReadOptions, Table
from claimsift.reading.columns.column import Columns
from claimsift.reading.columns.kinds import read_columns
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.rules.declarations import RuleSet
from claimsift.scoring.rules.fired import FiredRules
from claimsift.scoring.rules.link_counts import PlacedClaims
from claimsift.scoring.rules.notices import UnmatchedValues, standing_notices
from claimsift.scoring.rules.rulebook import Rulebook, TrainedColumns, bind_rules


@dataclass(frozen=True)
class HeldClaims:
    """A table that any rules can be applied to. Rows of one `claim` share a number.

    The model reads the columns named in `fixed`, and `typed` has any that are read already.
    """

    trained: TrainedColumns
    inputs: Sequence[Input]
    fixed: Collection[str]
    table: Table
    typed: Columns
    options: ReadOptions
    claim: np.ndarray
    linked: PlacedClaims | None

    def bind(self, rules: RuleSet) -> Rulebook:
        return bind_rules(rules, self.trained, self.fixed)

    def apply(self, book: Rulebook, protected: Sequence[str] = ()) -> "AppliedRules":
        book.require_columns(self.table)
        unread = [kind for kind in book.types if kind.name not in self.typed]
        read = read_columns(self.table, unread, self.options)
        columns, unmatched = self.typed | read.columns, UnmatchedValues(book, self.inputs)
        unmatched.see(columns)
        noticed = [notice for notice in read.notices if notice.column not in self.fixed]
        noticed += [*standing_notices(book, protected), *unmatched.notices()]
        return AppliedRules(
            self, book, book.fire(self.table, columns, self.linked).by_claim(self.claim), noticed
        )


@dataclass(frozen=True)
class AppliedRules:
    """The rules that `fired` for each row's claim, and what was noticed in applying them."""

    held: HeldClaims
    book: Rulebook
    fired: FiredRules
    notices: list[Finding]

    @property
    def rules(self) -> RuleSet:
        return self.book.declared
