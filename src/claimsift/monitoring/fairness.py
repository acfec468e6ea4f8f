"""Compare referral, false-alarm and miss rates between the groups of a protected column.

A gap is reported if it is both large enough to matter and beyond chance. A "stand-in" is an input
of the model that is a proxy for the protected column.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from claimsift.dataset.checks.sensitive import is_rating_factor
from claimsift.evaluation.ranges import bonferroni_z
from claimsift.findings import Finding
from claimsift.monitoring.counts import Rate, by_outcome, counted
from claimsift.monitoring.groups import POOLED, Groups, groups_of
from claimsift.monitoring.stand_ins import StandIn, stand_ins
from claimsift.reading.columns.column import Column
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.fraud_artifact import FraudArtifact
from claimsift.wording import setting

# The share of runs in which chance alone may raise a gap, over all columns, groups and rates.
_FALSE_WARNINGS = 0.01
# The four-fifths rule.
_MATERIAL_RATIO = 1.25
# Each rate's least gap that matters, and its wording. Harm to honest customers comes first.
_RATES = {
    "false_alarm_rate": (0.01, "honest claims are referred"),
    "referral_rate": (0.01, "claims are referred"),
    "miss_rate": (0.1, "frauds are missed"),
}
# A stand-in with at least this Cramér's V can raise a warning.
_STRONG_STAND_IN = 0.5


@dataclass(frozen=True)
class TreatedClaims:
    """Claims, with whether each was referred for investigation.

    `outcome` is 1 for fraud, 0 for honest and NaN if unknown. It is None where no fair sample of
    outcomes is known. `weight` is the number of claims that an outcome stands for, and `row_weight`
    the number that a row stands for.
    """

    features: Features
    refer: np.ndarray
    outcome: np.ndarray | None
    weight: np.ndarray
    row_weight: np.ndarray


@dataclass(frozen=True)
class _GroupGap:
    """A rate whose `value` in one group differs from that in all `others`."""

    rate: str
    group: str
    value: float
    others: float


def _rates_among(claims: TreatedClaims, chosen: np.ndarray) -> dict[str, Rate]:
    """Return those of the three rates that the claims marked by `chosen` can show."""
    sides = chosen & claims.refer, chosen & ~claims.refer
    rates = {"referral_rate": Rate(*(counted(claims.row_weight[side]) for side in sides))}
    if claims.outcome is not None:
        referred, unreferred = (
            by_outcome(claims.outcome[side], claims.weight[side], claims.row_weight[side])
            for side in sides
        )
        if referred and unreferred:
            caught, false_alarms = referred
            missed, cleared = unreferred
            rates["false_alarm_rate"] = Rate(false_alarms, cleared)
            rates["miss_rate"] = Rate(missed, caught)
    return {name: rate for name, rate in rates.items() if rate.cases}


def _gaps(
    claims: TreatedClaims, groups: Groups, rates: list[dict[str, Rate]], critical_z: float
) -> Iterator[_GroupGap]:
    """Yield each significant and material gap between a group's `rates` and all other claims'."""
    for position, name in enumerate(groups.names):
        rest = _rates_among(claims, groups.index != position)
        for key in rates[position].keys() & rest.keys():
            rate, other = rates[position][key], rest[key]
            low, high = sorted((rate, other), key=lambda side: side.value)
            least_gap, _ = _RATES[key]
            material = (
                high.value >= _MATERIAL_RATIO * low.value and high.value - low.value >= least_gap
            )
            if material and high.log_odds_ratio(low).exceeds(critical_z):
                yield _GroupGap(key, name, rate.value, other.value)


def _gap_finding(column: str, gaps: list[_GroupGap], proxies: list[StandIn]) -> Finding:
    """Warn of the most harmful rate that has a gap, in the group where it is highest."""
    worst = min(gaps, key=lambda gap: (list(_RATES).index(gap.rate), gap.others - gap.value))
    group = f"in one of the {POOLED}" if worst.group == POOLED else worst.group
    _, wording = _RATES[worst.rate]
    message = (
        f'Where "{column}" is {group}, {worst.value:.1%} of {wording}, '
        f"against {worst.others:.1%} of the others."
    )
    hint = "Decide whether the gap can be justified"
    hint += f', starting with "{proxies[0].column}".' if proxies else ", and record why."
    return Finding("unequal-rates", "warning", column, message, hint, asdict(worst))


def _stand_in_finding(column: str, proxies: list[StandIn], warn: bool) -> Finding:
    """Name a protected column's proxies. It is a warning only if `warn` and one is strong."""
    named = ", ".join(f'"{stand_in.column}" ({stand_in.strength:.2f})' for stand_in in proxies)
    return Finding(
        "stands-in",
        "warning" if warn and proxies[0].strength >= _STRONG_STAND_IN else "info",
        column,
        f'The model can tell "{column}" in part from {named}, where 1 is in full.',
        "Train with " + setting("drop") + " for any of them that you cannot justify.",
        {stand_in.column: stand_in.strength for stand_in in proxies},
    )


def fairness(
    model: FraudArtifact,
    claims: TreatedClaims,
    columns: Sequence[Column],
    warn_of_stand_ins: bool = False,
) -> tuple[list[dict[str, Any]], list[Finding]]:
    """Return a table of rates by group for each of the protected `columns`, and the findings."""
    tables, findings = [], []
    for column in columns:
        groups = groups_of(column)
        rates = [
            _rates_among(claims, groups.index == position) for position in range(len(groups.names))
        ]
        # Two groups make one comparison, not two.
        tests = len(columns) * len(_RATES) * (len(rates) if len(rates) > 2 else 1)
        critical_z = bonferroni_z(_FALSE_WARNINGS / 2, tests)
        # A column that is itself an input needs nothing to stand in for it.
        is_input = column.name in model.roles.sensitive_inputs
        proxies = [] if is_input else stand_ins(model, claims.features, groups, claims.row_weight)
        # A model that rates by age is meant to refer ages unequally.
        is_intended = is_input and is_rating_factor(column)
        gaps = [] if is_intended else list(_gaps(claims, groups, rates, critical_z))
        if gaps:
            findings.append(_gap_finding(column.name, gaps, proxies))
        if others := [other for other in proxies if other.column != column.name]:
            findings.append(_stand_in_finding(column.name, others, warn_of_stand_ins))
        sizes = np.bincount(groups.index, claims.row_weight)
        rows = [
            {"group": name, "claims": round(size)}
            | {key: group_rates[key].estimate if key in group_rates else None for key in _RATES}
            | {"unequal": sorted(gap.rate for gap in gaps if gap.group == name)}
            for name, size, group_rates in zip(groups.names, sizes, rates, strict=True)
        ]
        tables.append({"column": column.name, "groups": rows, "stand_ins": proxies})
    return tables, findings
