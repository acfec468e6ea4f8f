"""The decisions that need a whole file: ranks, a capacity, and the audit sample."""

import math
import zlib
from dataclasses import dataclass, replace

import numpy as np

from claimsift.errors import InputError
from claimsift.wording import setting


@dataclass(frozen=True)
class Ranking:
    """Each claim's place in its file.

    `audit_share` is the chance that a claim which is not referred was drawn for the audit.
    """

    rank: np.ndarray
    refer: np.ndarray
    audit: np.ndarray | None = None
    audit_share: float = 0.0

    def __len__(self) -> int:
        return len(self.rank)

    def __getitem__(self, rows: slice | np.ndarray) -> "Ranking":
        audit = None if self.audit is None else self.audit[rows]
        return replace(self, rank=self.rank[rows], refer=self.refer[rows], audit=audit)

    @property
    def referred(self) -> int:
        return int(self.refer.sum())

    @property
    def audited(self) -> int:
        return 0 if self.audit is None else int(self.audit.sum())

    @property
    def check_probability(self) -> np.ndarray | None:
        return None if self.audit is None else np.where(self.refer, 1.0, self.audit_share)

    def with_audit(
        self, size: int | float, in_capacity: bool, generator: np.random.Generator
    ) -> "Ranking":
        """Draw a count (int) or a share (float) of the claims that are not referred.

        `in_capacity` makes room for them, by referring that many fewer.
        """
        if in_capacity:
            count = _audit_within(size, self.referred, len(self))
            refer = self.rank <= self.referred - count
        else:
            others, refer = len(self) - self.referred, self.refer
            count = min(size, others) if isinstance(size, int) else _round_up(size * others)
        unreferred = np.flatnonzero(~refer)
        audit = np.zeros(len(self), bool)
        audit[generator.choice(unreferred, count, replace=False)] = True
        return Ranking(self.rank, refer, audit, count / max(len(unreferred), 1))


def audit_generator(seed: int, raw: np.ndarray) -> np.random.Generator:
    """Random numbers that are the same for the same scores, and independent between batches."""
    # Single precision hides the last bits, in which matrix products differ from run to run.
    return np.random.default_rng([seed, zlib.crc32(raw.astype("<f4").tobytes())])


def _round_up(count: float) -> int:
    return math.ceil(round(count, 6))


def _audit_within(size: int | float, capacity: int, claims: int) -> int:
    """How many places of the capacity an audit takes. None is needed if all are checked."""
    if capacity == claims or size == 0:
        return 0
    if isinstance(size, int):
        count = size
    else:
        # Each place that the audit takes adds one claim to those that it draws from.
        count = claims if size == 1 else _round_up(size * (claims - capacity) / (1 - size))
    if count >= capacity:
        raise InputError(
            f"The audit needs {min(count, claims):,} checks and the capacity is {capacity:,}, "
            "so no claim would be referred.",
            "give a smaller " + setting("audit") + " or a larger " + setting("capacity") + ", "
            "or leave out " + setting("audit_in_capacity") + ".",
        )
    return count


def rank_claims(
    priority: np.ndarray, refer: np.ndarray, capacity: int | float | None, cleared: int = 0
) -> Ranking:
    """Rank claims from 1, the most suspect. Exact ties keep their order in the file.

    A `capacity`, which is a count (int) or a share (float), refers the best in place of `refer`.
    It never reaches the last `cleared` claims.
    """
    claims = len(priority)
    rank = np.empty(claims, np.int32)
    rank[np.argsort(-priority, kind="stable")] = np.arange(1, claims + 1, dtype=np.int32)
    if isinstance(capacity, float):
        capacity = max(1, round(capacity * claims))
    return Ranking(rank, refer if capacity is None else rank <= min(capacity, claims - cleared))
