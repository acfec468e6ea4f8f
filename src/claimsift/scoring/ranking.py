"""Make the decisions that need a whole file: ranks, referrals under a capacity, and the audit.

A referred claim is one that goes to an investigator. The capacity is how many can be referred. The
audit is a random sample of the other claims, which shows how much fraud is being missed.
"""

import math
import zlib
from dataclasses import dataclass, replace

import numpy as np

from claimsift.errors import InputError
from claimsift.wording import setting


@dataclass(frozen=True)
class Ranking:
    """Each claim's `rank` in its file, from 1, and whether it is referred or drawn for the audit.

    `audit` is None without an audit. `audit_share` is the chance that a claim which is not referred
    was drawn.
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
        """The number of referred claims."""
        return int(self.refer.sum())

    @property
    def audited(self) -> int:
        """The number of claims in the audit."""
        return 0 if self.audit is None else int(self.audit.sum())

    @property
    def check_probability(self) -> np.ndarray | None:
        """Each claim's chance of being referred or audited, or None without an audit."""
        return None if self.audit is None else np.where(self.refer, 1.0, self.audit_share)

    def with_audit(
        self, size: int | float, in_capacity: bool, generator: np.random.Generator
    ) -> "Ranking":
        """Draw an audit. `size` is a count (int) or a share (float) of the claims not referred.

        `in_capacity` makes room for the audit, by referring that many fewer claims.

        `generator` draws the claims.
        """
        if in_capacity:
            count = _audit_within(size, self.referred, len(self))
            refer = self.rank <= self.referred - count
        else:
            refer = self.refer
            others = len(self) - self.referred
            count = min(size, others) if isinstance(size, int) else _round_up(size * others)
        return self.with_draw(refer, count, generator)

    def with_draw(self, refer: np.ndarray, count: int, generator: np.random.Generator) -> "Ranking":
        """Refer the claims that `refer` marks, and draw `count` of the others for the audit."""
        unreferred = np.flatnonzero(~refer)
        audit = np.zeros(len(self), bool)
        audit[generator.choice(unreferred, count, replace=False)] = True
        return Ranking(self.rank, refer, audit, count / max(len(unreferred), 1))


def audit_generator(seed: int, raw: np.ndarray) -> np.random.Generator:
    """Seed a generator from `raw` scores, so that each file has its own repeatable audit."""
    # Single precision hides the last bits, in which matrix products differ from run to run.
    return np.random.default_rng([seed, zlib.crc32(raw.astype("<f4").tobytes())])


def random_checks(checks: int, share: float) -> int:
    """Return how many of the `checks` make up a random `share`: at least one, but never all."""
    return max(min(max(round(share * checks), 1), checks - 1), 0)


def _round_up(count: float) -> int:
    """Round up, but not for a floating-point error such as that in 3.0000000001."""
    return math.ceil(round(count, 6))


def _audit_within(size: int | float, capacity: int, claims: int) -> int:
    """Return how many of the `capacity` checks go to the audit, out of `claims` claims in all.

    `size` is a count (int), or a share (float) of the claims that are not referred. The result is 0
    if every claim is referred. Raise an InputError if the audit would take the whole capacity.
    """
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
    """Rank claims from 1, the highest `priority`. Exact ties keep their order in the file.

    `refer` marks the claims to refer without a `capacity`. A capacity, which is a count (int) or a
    share (float), refers the highest ranks instead. It never reaches the last `cleared` claims,
    which rules have cleared.
    """
    claims = len(priority)
    rank = np.empty(claims, np.int32)
    rank[np.argsort(-priority, kind="stable")] = np.arange(1, claims + 1, dtype=np.int32)
    if isinstance(capacity, float):
        capacity = max(1, round(capacity * claims))
    return Ranking(rank, refer if capacity is None else rank <= min(capacity, claims - cleared))
