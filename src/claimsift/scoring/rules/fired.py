"""Which rules fired for which claims, and what that does to referrals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from claimsift.reading.cells.arrays import string_array
from claimsift.scoring.rules.declarations import SEPARATOR, Action, Rule

REFER, UNDECIDED, CLEAR = 1, 0, -1


@dataclass(frozen=True)
class FiredRules:
    """`bits` has a row for each claim and a bit for each rule, so that a long file's stay small."""

    rules: Sequence[Rule]
    bits: np.ndarray

    @classmethod
    def of(cls, rules: Sequence[Rule], masks: Sequence[np.ndarray]) -> "FiredRules":
        """From each rule's mark on the claims for which it fires."""
        bits = np.zeros(((len(rules) + 7) // 8, len(masks[0])), np.uint8)
        for place, mask in enumerate(masks):
            bits[place // 8] |= mask.view(np.uint8) << (7 - place % 8)
        return cls(rules, np.ascontiguousarray(bits.T))

    @classmethod
    def joined(cls, parts: Sequence["FiredRules"]) -> "FiredRules":
        return cls(parts[0].rules, np.concatenate([part.bits for part in parts]))

    def __getitem__(self, rows: slice | np.ndarray) -> "FiredRules":
        return replace(self, bits=self.bits[rows])

    @cached_property
    def matrix(self) -> np.ndarray:
        """Claims × rules: True where the rule fired."""
        return np.unpackbits(self.bits, axis=1, count=len(self.rules)).view(bool)

    def by_action(self, action: Action) -> np.ndarray:
        """True for each claim for which a rule with this action fired."""
        found = np.zeros(len(self.bits), np.uint8)
        for place, byte in enumerate(np.packbits([rule.action == action for rule in self.rules])):
            found |= self.bits[:, place] & byte
        return found > 0

    @cached_property
    def ruling(self) -> np.ndarray:
        """REFER, CLEAR or UNDECIDED for each claim. `refer` beats `clear`."""
        ruling = np.full(len(self.bits), UNDECIDED, np.int8)
        ruling[self.by_action("clear")] = CLEAR
        ruling[self.by_action("refer")] = REFER
        return ruling

    def by_claim(self, claim: np.ndarray) -> "FiredRules":
        """Each row with its `claim`'s rules: those of any row, but `clear` only if all rows are."""
        if len(claim) == len(np.unique(claim)):
            return self
        bits = np.zeros((claim.max() + 1, self.bits.shape[1]), np.uint8)
        np.bitwise_or.at(bits, claim, self.bits)
        clearing = np.packbits([rule.action == "clear" for rule in self.rules])
        bits[claim[~self.by_action("clear")]] &= ~clearing
        return replace(self, bits=bits[claim])

    def overrule(self, refer: np.ndarray) -> np.ndarray:
        """Who is referred, where the model alone would `refer`."""
        return np.where(self.ruling == UNDECIDED, refer, self.ruling == REFER)

    @property
    def name_lists(self) -> pa.ListArray:
        """For each claim, the names of the rules that fired, in the file's order."""
        claims, places = np.divmod(np.flatnonzero(self.matrix), len(self.rules))
        counts = np.bincount(claims, minlength=len(self.bits))
        names = string_array(rule.name for rule in self.rules).cast(pa.large_string()).take(places)
        return pa.ListArray.from_arrays(np.append(0, counts.cumsum()).astype(np.int32), names)

    @property
    def names(self) -> pa.Array:
        """The same as one text for each claim."""
        return pc.binary_join(self.name_lists, pa.scalar(SEPARATOR, pa.large_string()))


def ruled_priority(priority: np.ndarray, ruling: np.ndarray) -> np.ndarray:
    """A priority that puts the claims that rules refer first, and those that they clear last.

    Within each group the model's order stands, and exact ties keep their order in the file.
    """
    order = np.argsort(-priority, kind="stable")
    order = order[np.argsort(-ruling[order], kind="stable")]
    ruled = np.empty(len(order))
    ruled[order] = -np.arange(len(order))
    return ruled
