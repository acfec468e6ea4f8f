"""Which claims were checked, and so which differences their outcomes can fairly show."""

from dataclasses import dataclass

import numpy as np

from claimsift.dataset.outcomes.audit_weights import AUDIT_HINT, NO_AUDIT, audit_weights
from claimsift.findings import Finding
from claimsift.monitoring.comparison.filled_in import frauds_stop_short
from claimsift.monitoring.comparison.labels import Label
from claimsift.monitoring.comparison.reading import Pair, Side
from claimsift.monitoring.comparison.referrals import Referrals
from claimsift.wording import Text

_NEARLY_ALL = 0.9
# Two models' swaps were checked alike if the smaller share is at least this much of the larger.
_ALIKE = 0.8


@dataclass(frozen=True)
class CheckedClaims:
    """What the outcomes can judge: the `rankings`, and the `swaps` at equal capacity.

    Unless `representative`, the rankings are judged only among claims like those checked.
    `followed` is the model whose referrals decided what was checked.
    """

    representative: bool
    rankings: bool
    swaps: bool
    followed: Label | None = None
    findings: tuple[Finding, ...] = ()


def _only_its_referrals(side: Side) -> bool:
    """A model that refers most claims anyway may refer all those of a whole file."""
    checked = side.batch.checked
    surprising = checked.refer is not None or side.model.referred_share < 0.5
    return checked.row_weight is None and surprising


def _looks_random(side: Side, pair: Pair) -> bool:
    """Whether this model's referrals had no say in which of the compared claims were checked."""
    shared, compared = pair.shared, pair.shared.row_weight > 0
    if not side.batch.checked.representative or shared.checked.refer is not None:
        return side.batch.checked.representative
    # The outcomes of a long history that was left out may have hidden the pattern.
    known = shared.weight > 0
    outcome, due = np.where(known, shared.outcome, np.nan), known | shared.outcomes.unchecked
    refer = side.batch.refer[compared]
    return audit_weights(None, outcome[compared], refer, due[compared]).representative


def has_every_claim(pair: Pair) -> bool:
    """False where the file was cut down to a list of referrals."""
    return not any(map(_only_its_referrals, pair.sides))


def _share_checked(pair: Pair, rows: np.ndarray) -> float:
    """The share of these claims that have an outcome, among those old enough to have one."""
    known = np.sum(rows & (pair.shared.weight > 0))
    unchecked = np.sum(rows & pair.shared.outcomes.unchecked)
    return float(known / max(known + unchecked, 1)) if rows.any() else 1.0


def _one_sided(followed: Label | None, message: str, hint: Text) -> CheckedClaims:
    evidence: dict[str, float | str] = {"model": followed} if followed else {}
    finding = Finding("one-sided-checks", "warning", None, message, hint, evidence)
    return CheckedClaims(False, False, False, followed, (finding,))


def _maker(pair: Pair) -> Label | None:
    """The model whose referrals the file lists, if just one of them fits."""
    if pair.shared.checked.refer is None:
        fitting = [side for side in pair.sides if _only_its_referrals(side)]
    else:
        fitting = [side for side in pair.sides if not side.batch.from_other_model]
    return fitting[0].label if len(fitting) == 1 else None


def _partly_checked(pair: Pair, referrals: Referrals) -> CheckedClaims:
    a, b = (_share_checked(pair, rows) for rows in referrals.swaps)
    swaps, known = min(a, b) >= _NEARLY_ALL, pair.shared.weight > 0
    shares = (
        f"Outcomes are known for {a:.0%} of the claims that only A refers, "
        f"and {b:.0%} of those that only B refers."
    )
    listed = pair.shared.checked.refer is not None
    mostly_referred = np.logical_or(*referrals.referred)[known].mean() > 0.5
    if not (listed or mostly_referred) and min(a, b) >= _ALIKE * max(a, b) > 0:
        message = f"{shares} The models are compared among claims like those checked."
        finding = Finding("only-investigated", "warning", None, message, AUDIT_HINT)
        return CheckedClaims(False, True, swaps, None, (finding,))
    if swaps:
        message = (
            "No random audit stands for the claims that neither model refers, so the AUC and the "
            "average precision cannot be known."
        )
        return CheckedClaims(
            False, False, True, None, (Finding(NO_AUDIT, "info", None, message, AUDIT_HINT),)
        )
    followed: Label | None = None if min(a, b) >= _ALIKE * max(a, b) else "A" if a > b else "B"
    message = f"{shares} No random audit stands for the others."
    return _one_sided(followed, message, "Check the claims that swap, and compare again.")


def checked_claims(pair: Pair, referrals: Referrals) -> CheckedClaims:
    if not has_every_claim(pair):
        message = "The file holds only referred claims, so those that would swap in are missing."
        return _one_sided(_maker(pair), message, "Keep every row. " + AUDIT_HINT)
    if not pair.shared.has_outcomes:
        return CheckedClaims(False, False, False)
    # Without a worklist, checks that followed one model look random to the other.
    if not all(_looks_random(side, pair) for side in pair.sides):
        return _partly_checked(pair, referrals)
    if short := [side.label for side in pair.sides if frauds_stop_short(side, pair)]:
        message = (
            f"Few frauds are marked beyond the claims that {' and '.join(short)} ranked "
            "highest, though many are due there. The others seem to be marked honest unchecked."
        )
        hint = "Leave the outcome blank where nobody checked. " + AUDIT_HINT
        return _one_sided(short[0] if len(short) == 1 else None, message, hint)
    return CheckedClaims(True, True, True, None, pair.shared.checked.findings)
