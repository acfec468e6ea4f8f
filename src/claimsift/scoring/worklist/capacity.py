"""Whether the stored cutoff refers about as many of a file's claims as was planned."""

import math

from claimsift.codes import Code
from claimsift.findings import Finding
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.wording import setting

# Far from the plan is by this factor, and by this many claims.
_FACTOR, _MIN_CLAIMS = 1.5, 3
_CHANCE = 0.005
_LEAST_SHARE = 1e-4


def _planned_share(model: FraudArtifact) -> float:
    policy = model.policy
    if policy.capacity is None or policy.stops_at_break_even:
        return model.referred_share
    return policy.capacity


def _chance(count: int, claims: int, share: float) -> float:
    """Chernoff's bound on the binomial chance of a count this far to one side of the `share`."""
    share = min(max(share, _LEAST_SHARE), 1 - _LEAST_SHARE)
    sides = (count, share * claims), (claims - count, (1 - share) * claims)
    return math.exp(-sum(seen * math.log(seen / expected) for seen, expected in sides if seen))


def capacity_notices(model: FraudArtifact, referred: int, claims: int) -> list[Finding]:
    """A warning if the cutoff `referred` far more or fewer of the `claims` than planned."""
    share = _planned_share(model)
    fewer, more = sorted((referred, share * claims))
    far = more > _FACTOR * fewer and more - fewer >= _MIN_CLAIMS
    if not far or _chance(referred, claims, share) > _CHANCE:
        return []
    planned = round(share * claims)
    message = (
        f"The stored cutoff refers {referred:,} of {claims:,} claims ({referred / claims:.1%}), "
        f"where {planned:,} ({share:.1%}) were planned. These claims differ from those in "
        "training, or many tie at the cutoff."
    )
    hint = (
        "Pass " + setting("capacity", max(planned, 1)) + " to refer exactly that many of the "
        "best. claimsift monitor shows what has changed."
    )
    evidence: dict[str, float | str] = {"referred": referred, "planned": planned, "claims": claims}
    code: Code = "over-capacity" if referred > planned else "under-capacity"
    return [Finding(code, "warning", None, message, hint, evidence)]
