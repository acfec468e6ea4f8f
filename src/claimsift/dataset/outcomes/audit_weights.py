"""Outcomes exist only for claims that someone checked: how many claims each one stands for.

Referred claims are one stratum, and the other claims of each worklist are another. A stratum's
size is shared equally among those of its planned checks that have an outcome.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from claimsift.codes import Code
from claimsift.dataset.outcomes.check_plan import CheckPlan
from claimsift.findings import Finding
from claimsift.wording import setting

NO_AUDIT: Code = "no-audit"
AUDIT_HINT = (
    "Score with " + setting("audit", "2%") + ", and have the claims marked audit checked too."
)
_NEARLY_ALL = 0.9
# Unreferred claims this thin among the ranks, against referred ones, have had rows deleted.
_THINNED = 0.4


@dataclass(frozen=True)
class AuditWeights:
    """Inverse-probability weights for claims of which only some were checked.

    `weight` is the number of claims that a row's outcome stands for.
    `row_weight` is the number that the row itself stands for: 1, unless rows were deleted, and
    None where the deleted ones cannot be counted. Where the outcomes are not `representative`,
    they speak only for claims like those checked. `refer` is a worklist's: 1, 0 or NaN.
    Beside fair outcomes, the referrals of worklists with no audit have only a `referral_weight`.
    """

    weight: np.ndarray
    row_weight: np.ndarray | None
    refer: np.ndarray | None = None
    representative: bool = True
    findings: tuple[Finding, ...] = ()
    referral_weight: np.ndarray | None = None


@dataclass(frozen=True)
class _Stratum:
    """Of `size` claims, the file shows `shown` without bias, and `judged` are the fair checks.

    If `is_chosen`, the claims were certain to be checked for a reason, such as a link to a fraud.
    Their outcomes speak for no other stratum.
    """

    size: float
    shown: np.ndarray
    judged: np.ndarray
    planned: int
    deleted: bool = False
    is_chosen: bool = False


def _ranks_are_thinned(plan: CheckPlan, known: np.ndarray) -> bool:
    referred, others = (plan.rank[(plan.refer == side) & (plan.rank > 0)] for side in (1, 0))
    if not (referred.size and others.size) or known[plan.refer == 0].mean() < _NEARLY_ALL:
        return False
    room = others.max() - referred.max()
    return bool(len(others) < _THINNED * room * len(referred) / referred.max())


def _size_by_rank(ranks: np.ndarray, least: float) -> float:
    """Ranks that spread over more than `least` claims show that undone checks were deleted."""
    ranks = ranks[ranks > 0]
    if len(ranks) < 2 or np.ptp(ranks) + 1 <= least * 1.001:
        return least
    return float(np.ptp(ranks) * (len(ranks) + 1) / (len(ranks) - 1))


def _unreferred(
    plan: CheckPlan, known: np.ndarray, rows: np.ndarray, thinned: bool, by_rank: bool
) -> _Stratum:
    audited, share = rows[plan.audit[rows]], plan.probability[rows[0]]
    if share == 1 and not audited.size:
        return _Stratum(len(rows), rows, rows[known[rows]], len(rows), is_chosen=True)
    due = len(rows) * share
    crowded = len(audited) > due + 4 * math.sqrt(due) + 1 or len(audited) == len(rows)
    if share < 1 and (thinned or crowded) and audited.size and share > 0:
        size = len(audited) / share
        size = _size_by_rank(plan.rank[rows], size) if by_rank else size
        if size > len(rows):
            return _Stratum(size, audited, audited[known[audited]], round(size * share), True)
    elif thinned or (crowded and share != 1):
        return _Stratum(0, rows[:0], rows[:0], 0, True)
    if known[rows].mean() >= _NEARLY_ALL:
        return _Stratum(len(rows), rows, rows[known[rows]], len(rows))
    # An outcome from outside the plan came to light for a reason, so it is no fair sample.
    return _Stratum(len(rows), rows, audited[known[audited]], len(audited))


def _referred_by_rank(ranks: np.ndarray) -> int:
    """Each worklist referred its ranks from 1 on, so no rank was rarer than a later one."""
    distinct, counts = np.unique(ranks[ranks > 0], return_counts=True)
    return int(np.diff(distinct, prepend=0) @ np.maximum.accumulate(counts[::-1])[::-1])


def _strata(plan: CheckPlan, known: np.ndarray) -> tuple[_Stratum, list[_Stratum]]:
    referred, others = (np.flatnonzero(plan.refer == side) for side in (1, 0))
    shares, which = np.unique(plan.probability[others], return_inverse=True)
    lists = np.unique(plan.rank[referred], return_counts=True)[1].max(initial=0)
    # With no blank left, undone checks may be gone too. Ranks tell, if the lists can be parted.
    by_rank = bool(known[referred].all() and known[plan.audit].all() and lists <= len(shares))
    thinned = _ranks_are_thinned(plan, known)
    rest = [
        _unreferred(plan, known, others[which == share], thinned, by_rank)
        for share in range(len(shares))
    ]
    size = len(referred)
    if by_rank and rest and all(stratum.deleted and stratum.size for stratum in rest):
        size = max(size, _referred_by_rank(plan.rank[referred]))
    return _Stratum(size, referred, referred[known[referred]], size), rest


def _known_alike(plan: CheckPlan, known: np.ndarray) -> bool:
    """Whether a referral made an outcome no likelier to be known, beyond sampling error."""
    referred, others = (known[plan.refer == side] for side in (1, 0))
    if not (referred.size and others.any()):
        return bool(others.any())
    margin = 3 * known.std() * math.sqrt(1 / len(referred) + 1 / len(others))
    return bool(referred.mean() - others.mean() <= min(margin, 2 * others.mean()))


def _no_audit(plan: CheckPlan, known: np.ndarray) -> Finding:
    referred, others = (int(known[plan.refer == side].sum()) for side in (1, 0))
    message = f"Outcomes are known for {referred:,} referred claims and {others:,} others"
    if referred or not others:
        message += ", and no random audit stands for the claims that were not referred."
    else:
        message += ", so nothing stands for the claims that were referred."
    hint = AUDIT_HINT if referred or not others else "Fill in the referred claims' outcomes."
    return Finding(NO_AUDIT, "warning", None, message, hint)


def _notices(strata: list[_Stratum], known: np.ndarray, weight: np.ndarray) -> Iterator[Finding]:
    judged, planned = (
        sum(len(stratum.judged) for stratum in strata),
        sum(stratum.planned for stratum in strata),
    )
    size = sum(stratum.size for stratum in strata)
    if judged < _NEARLY_ALL * size:
        message = (
            f"The outcomes of {judged:,} checked claims stand for {size:,.0f} claims: each is "
            "weighted by the inverse of its chance of being checked."
        )
        yield Finding("audit-weights", "info", None, message, "", {"checked": judged})
    if judged < _NEARLY_ALL * planned:
        message = f"{planned - judged:,} of {planned:,} planned checks have no outcome."
        hint = "They are taken to be like those that were done. If not, the figures are biased."
        yield Finding("checks-not-done", "info", None, message, hint, {"claims": planned - judged})
    if aside := int((known & (weight == 0)).sum()):
        message = f"Outcomes from outside the audit's plan ({aside:,}) are given no weight."
        hint = "Those claims were not picked at random, and would bias the fraud rate."
        yield Finding("outside-the-audit", "info", None, message, hint, {"claims": aside})


def _weigh(plan: CheckPlan, known: np.ndarray, is_worklist: bool) -> AuditWeights:
    referred, rest = _strata(plan, known)
    lone = rest[0] if len(rest) == 1 and not rest[0].planned and not rest[0].deleted else None
    if lone and (known.mean() > 0.5 or not is_worklist) and _known_alike(plan, known):
        rest = [replace(lone, judged=lone.shown[known[lone.shown]], planned=len(lone.shown))]
    row_weight, weight = np.zeros(len(known)), np.zeros(len(known))
    for stratum in (referred, *rest):
        row_weight[stratum.shown] = stratum.size / max(len(stratum.shown), 1)
        weight[stratum.judged] = stratum.size / max(len(stratum.judged), 1)
    countable = bool(rest) and all(stratum.size for stratum in rest)
    sampled = [stratum for stratum in rest if not (stratum.is_chosen and stratum.judged.size)]
    covered = sum(stratum.size for stratum in sampled if stratum.judged.size)
    if not (countable and (covered or not sampled) and (referred.judged.size or not referred.size)):
        findings = (_no_audit(plan, known),) if known.any() else ()
        return AuditWeights(
            np.ones(len(known)), row_weight if countable else None, None, False, findings
        )
    # The audits that were done also speak for a worklist whose audit was not.
    for stratum in sampled:
        weight[stratum.judged] *= sum(other.size for other in sampled) / covered
    return AuditWeights(
        weight, row_weight, findings=tuple(_notices([referred, *rest], known, weight))
    )


def _unaudited(count: int) -> Finding:
    message = (
        f"{count:,} outcomes are from worklists with no audit, so they are no fair sample. Those "
        "of referrals count among the frauds caught, and a model's final fit learns from them. "
        "None shapes a forecast, a fraud rate or an AUC."
    )
    return Finding("outside-the-audit", "info", None, message, AUDIT_HINT, {"claims": count})


def _joined(
    parts: list[tuple[np.ndarray, AuditWeights]], known: np.ndarray, refer: np.ndarray
) -> AuditWeights:
    """Where some claims were fairly checked, the others' outcomes speak only for referrals."""
    fair = any(part.representative and known[rows].any() for rows, part in parts)
    weight, row_weight, referral_weight = np.zeros((3, len(known)))
    findings: list[Finding] = []
    for rows, part in parts:
        row_weight[rows] = 0 if part.row_weight is None else part.row_weight
        if part.representative or not fair:
            weight[rows] = part.weight
            findings += part.findings
        elif count := int(known[rows].sum()):
            referred = rows & (refer == 1)
            referral_weight[referred & known] = referred.sum() / max(known[referred].sum(), 1)
            findings.append(_unaudited(count))
    counted = row_weight if row_weight.any() else None
    return AuditWeights(weight, counted, refer, fair, tuple(findings), referral_weight)


def audit_weights(
    plan: CheckPlan | None, outcome: np.ndarray, refer: np.ndarray | None, due: np.ndarray
) -> AuditWeights:
    """The weights of a file's rows. Where it is no worklist, `refer` says who was referred.

    An outcome is `due` unless the claim is too young to have one.
    """
    known, ones = ~np.isnan(outcome), np.ones(len(outcome))
    if plan is None or np.isnan(plan.refer).all():
        if refer is None or not known.any():
            return AuditWeights(ones, ones)
        # Claims too young for an outcome say nothing of who gets checked.
        plan = CheckPlan(refer * 1.0, ones < 0, ones * np.nan, ones * np.nan)
        weights, weight = _weigh(plan.take(due), known[due], False), np.zeros(len(known))
        weight[due] = weights.weight
        return replace(
            weights, weight=weight, row_weight=None if weights.row_weight is None else ones
        )
    # Stacked files may hold audited worklists, unaudited ones and claims from before either.
    listed, audited = ~np.isnan(plan.refer), ~np.isnan(plan.probability)
    parts = [
        (rows, _weigh(plan.take(rows), known[rows], True))
        for rows in (listed & audited, listed & ~audited)
        if rows.any()
    ]
    if not listed.all():
        parts.append((~listed, AuditWeights(ones[~listed], ones[~listed])))
    return _joined(parts, known, plan.refer)
