"""Find the detection rate that deters one policyholder from staging a claim.

A policyholder is tempted if staging a claim would pay, which is when its chance of success (1 less
the detection rate) is above their success threshold. `Policies` here has no table, and only checks
the numbers that were given.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from claimsift.actuarial.outlook import gap
from claimsift.actuarial.policies import Policies, policyholders
from claimsift.actuarial.utility import (
    Policyholders,
    acceptable_premium,
    is_tempted,
    overcharge,
    thresholds,
)
from claimsift.evaluation.shares import parse_share
from claimsift.wording import setting


@dataclass(frozen=True)
class IndividualDeterrence:
    """What deters one policyholder. `by_fine` and `by_risk_aversion` vary that figure alone.

    `acceptable_premium` is the most that compulsory cover is worth to them, and `overcharge` what
    they pay beyond it. `detection` is today's rate, if given, and `gap` is the needed rate less
    that. `policyholder` and `inputs` record the figures and settings that were used.
    """

    success_threshold: float
    detection_needed: float
    acceptable_premium: float | None
    overcharge: float
    detection: float | None
    gap: float | None
    tempted: bool | None
    compulsory: bool
    utility: str
    policyholder: dict[str, float]
    by_fine: list[dict[str, float]]
    by_risk_aversion: list[dict[str, float]]
    inputs: dict[str, Any]


def success_threshold(
    *,
    wealth: ArrayLike,
    premium: ArrayLike,
    loss: ArrayLike,
    fine: ArrayLike,
    risk_aversion: ArrayLike,
    claim_probability: ArrayLike | None = None,
    compulsory: bool = False,
    utility: str = "relative",
) -> Any:
    """Compute α*, the chance of success above which staging a claim pays.

        α* = [u(W − h − d) − u(W − h − S)] / [u(W − h + L) − u(W − h − S)]

    W is wealth, h the premium, L the loss and S the fine. d is what compulsory cover costs beyond
    its worth, which needs `claim_probability`. `utility` has constant "relative" or "absolute"
    risk aversion. Numbers give a float, and arrays an array. Detecting 1 − α* deters.

    >>> threshold = success_threshold(
    ...     wealth=50_000, premium=500, loss=10_000, fine=10_000, risk_aversion=1
    ... )
    >>> round(threshold, 3)
    0.551
    """
    given = {
        "wealth": wealth,
        "premium": premium,
        "loss": loss,
        "fine": fine,
        "risk_aversion": risk_aversion,
        "claim_probability": claim_probability,
    }
    threshold = thresholds(_read_policyholders(Policies(given), compulsory, utility))
    return threshold if threshold.ndim else float(threshold)


def assess_individual(
    given: Mapping[str, Any], compulsory: bool, utility: str, detection: str | float | None
) -> IndividualDeterrence:
    """Find the detection rate that deters one policyholder, and compare today's with it."""
    figures = Policies(given)
    holder = _read_policyholders(figures, compulsory, utility)
    rate = None if detection is None else parse_share(detection, setting("detection"))
    threshold = thresholds(holder)
    needed = 1 - float(threshold)
    # The two curves run to twice the policyholder's own figures, or further. A fine must leave some
    # wealth, and an absolute aversion is about a relative one divided by wealth.
    max_fine = min(
        2 * float(max(holder.fine, holder.loss)), 0.99 * (holder.wealth - holder.premium)
    )
    usual_aversion = 5 if utility == "relative" else 5 / float(holder.wealth)
    max_aversion = max(2 * float(holder.risk_aversion), usual_aversion)
    return IndividualDeterrence(
        success_threshold=float(threshold),
        detection_needed=needed,
        acceptable_premium=float(acceptable_premium(holder)) if compulsory else None,
        overcharge=float(overcharge(holder)),
        detection=rate,
        gap=None if rate is None else gap(needed, rate),
        tempted=None if rate is None else bool(is_tempted(threshold, rate)),
        compulsory=compulsory,
        utility=utility,
        policyholder={
            name: float(getattr(holder, name)) for name in given if given[name] is not None
        },
        by_fine=_sensitivity(holder, "fine", max_fine),
        by_risk_aversion=_sensitivity(holder, "risk_aversion", max_aversion),
        inputs=figures.inputs(detection=rate, compulsory=compulsory, utility=utility),
    )


def _read_policyholders(figures: Policies, compulsory: bool, utility: str) -> Policyholders:
    """Check the given figures, and return them as policyholders."""
    figures.require("wealth", "premium", "loss", "fine", "risk_aversion")
    loss, aversion = figures.numbers("loss"), figures.numbers("risk_aversion")
    return policyholders(figures, loss, aversion, compulsory, utility)


def _sensitivity(holder: Policyholders, name: str, maximum: float) -> list[dict[str, float]]:
    """Return the detection rate needed as the figure `name` alone runs from 0 to `maximum`.

    Each point is {name: value, "detection_needed": rate}. The policyholder's own value is among
    them.
    """
    values: Any = np.union1d(np.linspace(0, 1, 41) * min(maximum, 1e308), getattr(holder, name))
    needed = 1 - thresholds(replace(holder, **{name: values}))
    return [
        {name: value, "detection_needed": rate}
        for value, rate in zip(values.tolist(), needed.tolist(), strict=True)
    ]
