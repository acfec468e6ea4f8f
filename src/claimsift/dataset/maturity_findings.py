"""What users are told of frauds that are still to be confirmed."""

import numpy as np

from claimsift.dataset.outcomes import Maturing, Outcomes
from claimsift.findings import Finding
from claimsift.measures.collapse import MOSTLY_SETTLED
from claimsift.wording import setting


def frauds_to_come(outcomes: Outcomes, maturing: Maturing) -> np.ndarray:
    """For each row, the chance of a fraud that the outcomes in use do not show yet."""
    used = outcomes.weight > 0
    rate = np.average(outcomes.outcome[used], weights=outcomes.weight[used]) if used.any() else 0
    shown = np.where(used, maturing.development.at(maturing.age), 0)
    return rate * (1 - shown) * (outcomes.counted & ~outcomes.unchecked & (maturing.age >= 0))


def _collapse(
    outcomes: Outcomes, maturing: Maturing, written: np.ndarray, target: str | None
) -> Finding:
    known = ~np.isnan(written) & outcomes.counted
    young = known & (maturing.development.at(maturing.age) < MOSTLY_SETTLED)
    rates = [float(written[part].mean()) if part.any() else 0.0 for part in (young, known & ~young)]
    used = "count for less" if outcomes.weight[young].any() else "are left out"
    message = (
        f"The fraud rate collapses at the end: it is {rates[0]:.1%} in the newest "
        f"{young.sum():,} claims, and {rates[1]:.1%} before. Their frauds seem not to be confirmed "
        f"yet, so their outcomes {used}, and the level comes from the settled claims."
    )
    hint = (
        "Pass "
        + setting("outcome_date")
        + " or "
        + setting("outcome_delay")
        + ". If the fall is real, pass "
        + setting("outcome_delay", "0d")
        + "."
    )
    evidence: dict[str, float | str] = {
        "claims": int(young.sum()),
        "rate": rates[0],
        "settled_rate": rates[1],
    }
    return Finding("immature-outcomes", "warning", target, message, hint, evidence)


def maturity_findings(outcomes: Outcomes, written: np.ndarray, target: str | None) -> list[Finding]:
    """`written` has the outcomes as the file gives them."""
    if (maturing := outcomes.maturing) is None:
        return []
    if maturing.basis == "collapse":
        return [_collapse(outcomes, maturing, written, target)]
    to_come, median = (
        float(frauds_to_come(outcomes, maturing).sum()),
        maturing.development.age_at(0.5),
    )
    if maturing.basis == "delay":
        young = int(np.sum(outcomes.counted & (maturing.age < median)))
        message = (
            f"{young:,} claims are under {median:,.0f} days old, so their outcomes are not used."
        )
    else:
        message = (
            f"Half of the frauds are confirmed within {median:,.0f} days. About {to_come:,.0f} "
            "are still to come, and young claims are weighted for that."
        )
    evidence: dict[str, float | str] = {"median_days": median, "frauds_to_come": to_come}
    if maturing.basis == "dates" and maturing.is_incomplete:
        message += " The file is too short to show the longest delays, so there may be more."
        return [
            Finding("immature-outcomes", "warning", target, message, "Add older claims.", evidence)
        ]
    return [Finding("late-outcomes", "info", target, message, "", evidence)]
