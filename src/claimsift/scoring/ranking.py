"""The decisions that need a whole file: ranks, a capacity, and the audit sample."""

import math
from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Ranking:
    """Each claim's place in its file.

    `audit_share` is the chance that a claim which is not referred was drawn for the audit.
    """

    rank: np.ndarray
    refer: np.ndarray
    audit: np.ndarray | None = None
    audit_share: float = 0.0

    def __getitem__(self, rows: slice) -> "Ranking":
        audit = None if self.audit is None else self.audit[rows]
        return replace(self, rank=self.rank[rows], refer=self.refer[rows], audit=audit)

    @property
    def check_probability(self) -> np.ndarray | None:
        return None if self.audit is None else np.where(self.refer, 1.0, self.audit_share)

    def with_audit(self, share: float, seed: int) -> "Ranking":
        """Draw this share of the claims that are not referred."""
        unreferred = np.flatnonzero(~self.refer)
        count = math.ceil(round(share * len(unreferred), 6))
        audit = np.zeros(len(self.refer), bool)
        audit[np.random.default_rng(seed).choice(unreferred, count, replace=False)] = True
        return replace(self, audit=audit, audit_share=count / max(len(unreferred), 1))


def rank_claims(priority: np.ndarray, refer: np.ndarray, capacity: int | float | None) -> Ranking:
    """Rank claims from 1, the most suspect. Exact ties keep their order in the file.

    A `capacity`, which is a count (int) or a share (float), refers the best in place of `refer`.
    """
    claims = len(priority)
    rank = np.empty(claims, np.int32)
    rank[np.argsort(-priority, kind="stable")] = np.arange(1, claims + 1, dtype=np.int32)
    if isinstance(capacity, float):
        capacity = max(1, round(capacity * claims))
    return Ranking(rank, refer if capacity is None else rank <= capacity)
