"""A book of policies, and the exposures behind each part of its loss."""

from dataclasses import dataclass, replace

import numpy as np

from claimsift.actuarial.exposure import Exposure
from claimsift.actuarial.policies import Policies, policyholders, shown
from claimsift.actuarial.severity import fit_severity
from claimsift.actuarial.utility import is_tempted, thresholds
from claimsift.errors import InputError
from claimsift.findings import Finding
from claimsift.wording import join_messages, setting

_MOTIVES = ("wealth", "premium", "fine", "risk_aversion")
_LARGEST_VALUE = 1e18


@dataclass(frozen=True)
class Book:
    """Policies in order of value, so that the order of a file's rows moves no figure.

    Where temptation is listed, a threshold of −1 is tempted at any detection, and 1 at none.
    """

    values: np.ndarray
    claim_probability: np.ndarray
    thresholds: np.ndarray
    listed: bool


@dataclass(frozen=True)
class ExposureGroups:
    """A book at one detection rate, split into the untempted and the tempted."""

    untempted: Exposure
    tempted: Exposure
    total: list[Exposure]

    def parts(self) -> dict[str, list[Exposure]]:
        nothing = np.zeros_like(self.tempted.real)
        return {
            "fraud": [replace(self.tempted, real=nothing)],
            "total": self.total,
            "real_untempted": [self.untempted],
            "real_tempted": [replace(self.tempted, staged=nothing)],
        }


def read_book(policies: Policies, compulsory: bool, utility: str) -> Book:
    listed = _is_listed(policies, compulsory, utility)
    needed = "insured_value", "claim_probability", *(() if listed else _MOTIVES)
    policies.require(*needed)
    policies.read_together(*needed)
    values, probability = policies.numbers("insured_value"), policies.numbers("claim_probability")
    if (absurd := values > _LARGEST_VALUE).any():
        problem = (
            f"an insured value of {shown(values[np.argmax(absurd)])} is past the limit of 1e18"
        )
        raise policies.error(absurd, problem, "check its units.")
    if listed:
        found = 1 - 2 * policies.numbers("tempted")
    else:
        aversion = policies.numbers("risk_aversion")
        found = thresholds(policyholders(policies, values, aversion, compulsory, utility))
    if zeros := int((values == 0).sum()):
        message = (
            f"{zeros:,} of {len(values):,} policies have an insured value of 0, and cost nothing."
        )
        hint = "If 0 stands for unknown, fill in a value."
        policies.notices.append(
            Finding("zero-values", "info", None, message, hint, {"rows": zeros})
        )
    order = _canonical_order(values, probability, found)
    return Book(values[order], probability[order], found[order], listed)


def _canonical_order(values: np.ndarray, probability: np.ndarray, found: np.ndarray) -> np.ndarray:
    order = np.argsort(values)
    # Sorting on three keys takes several times as long, so it is done only where values tie.
    if (np.diff(values[order]) == 0).any():
        return np.lexsort((found, probability, values))
    return order


def _is_listed(policies: Policies, compulsory: bool, utility: str) -> bool:
    """Whether the file says who is tempted. Settings outrank the columns that it has."""
    asked = [name for name in _MOTIVES if policies.given[name] is not None]
    asked += ["compulsory"] * compulsory + ["utility"] * (utility != "relative")
    if policies.given["tempted"] is not None:
        if asked:
            unused = setting(asked[0]) + " would have no effect."
            raise InputError(
                setting("tempted") + " says who is tempted, so " + unused,
                "pass either "
                + setting("tempted")
                + ", or wealth, premium, fine and risk aversion.",
            )
        return True
    if asked:
        return False
    if not policies.has("tempted") and not any(map(policies.has, ("wealth", "risk_aversion"))):
        *first, last = map(setting, _MOTIVES)
        motives = join_messages(", ", first) + " and " + last + "."
        raise InputError(
            "Nothing says which policyholders are tempted.",
            "pass " + setting("tempted") + " with a column of 0 and 1, or 1 for all; or " + motives,
        )
    return policies.has("tempted")


def group(book: Book, detection: float, family: str | None) -> ExposureGroups:
    tempted, insured = is_tempted(book.thresholds, detection), book.values > 0
    real = book.claim_probability
    whole = Exposure(book.values, real, (1 - real) * tempted)
    groups = [whole.take(insured & ~tempted), whole.take(insured & tempted)]
    if family is None:
        return ExposureGroups(groups[0], groups[1], [whole.take(insured)])
    # Large values tempt more, so each group has a separate fit.
    groups = [_fitted(exposure, family) for exposure in groups]
    return ExposureGroups(groups[0], groups[1], groups)


def _fitted(exposure: Exposure, family: str) -> Exposure:
    severity = fit_severity(family, exposure.values)
    if severity is None:
        return exposure
    values = np.full_like(exposure.values, severity.mean)
    return replace(
        exposure, values=values, severity=severity, spread=severity.standard_deviation**2
    )
