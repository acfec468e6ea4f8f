"""Referral, false-alarm and miss rates by protected group, and the gaps that matter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from claimsift.dataset.checks.sensitive import is_rating_factor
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
_TELLS_THE_GROUP = 0.5


@dataclass(frozen=True)
class TreatedClaims:
    """How claims were treated. `outcome` is None where no fair sample of outcomes is known."""

    features: Features
    refer: np.ndarray
    outcome: np.ndarray | None
    weight: np.ndarray
    row_weight: np.ndarray


def rates_among(claims: TreatedClaims, chosen: np.ndarray) -> dict[str, Rate]:
    """Those of the three rates that these claims can show."""
    sides = chosen & claims.refer, chosen & ~claims.refer
    rates = {"referral_rate": Rate(*(counted(claims.row_weight[side]) for side in sides))}
    if claims.outcome is not None:
        referred, others = (
            by_outcome(claims.outcome[side], claims.weight[side], claims.row_weight[side])
            for side in sides
        )
        if referred and others:
            rates["false_alarm_rate"] = Rate(referred[1], others[1])
            rates["miss_rate"] = Rate(others[0], referred[0])
    return {name: rate for name, rate in rates.items() if rate.cases}


def _gaps(
    claims: TreatedClaims, groups: Groups, rates: list[dict[str, Rate]], critical_z: float
) -> Iterator[tuple[str, str, float, float]]:
    """Each real and material gap of a group from all other claims: rate, group, and the two."""
    for place, name in enumerate(groups.names):
        rest = rates_among(claims, groups.index != place)
        for key in rates[place].keys() & rest.keys():
            rate, other = rates[place][key], rest[key]
            low, high = sorted((rate.value, other.value))
            material = high >= _MATERIAL_RATIO * low and high - low >= _RATES[key][0]
            if (
                material
                and np.sign(rate.value - other.value) * rate.errors_above(other) > critical_z
            ):
                yield key, name, rate.value, other.value


def _gap_finding(
    column: str, gaps: list[tuple[str, str, float, float]], found: list[StandIn]
) -> Finding:
    key, group, value, other = min(gaps, key=lambda g: (list(_RATES).index(g[0]), g[3] - g[2]))
    who = f'"{column}" is {"in one of the " + POOLED if group == POOLED else group}'
    message = f"Where {who}, {value:.1%} of {_RATES[key][1]}, against {other:.1%} of the others."
    hint = "Decide whether the gap can be justified"
    hint += f', starting with "{found[0].column}".' if found else ", and record why."
    evidence: dict[str, float | str] = {
        "rate": key,
        "group": group,
        "value": value,
        "others": other,
    }
    return Finding("unequal-rates", "warning", column, message, hint, evidence)


def _stand_in_finding(column: str, found: list[StandIn], warn: bool) -> Finding:
    named = ", ".join(f'"{stand_in.column}" ({stand_in.strength:.2f})' for stand_in in found)
    return Finding(
        "stands-in",
        "warning" if warn and found[0].strength >= _TELLS_THE_GROUP else "info",
        column,
        f'The model can tell "{column}" in part from {named}, where 1 is in full.',
        "Train with " + setting("drop") + " for any of them that you cannot justify.",
        {stand_in.column: stand_in.strength for stand_in in found},
    )


def fairness(
    model: FraudArtifact,
    claims: TreatedClaims,
    columns: Sequence[Column],
    warn_of_stand_ins: bool = False,
) -> tuple[list[dict[str, Any]], list[Finding]]:
    """A table for each protected column, and the findings."""
    tables, findings = [], []
    for column in columns:
        groups = groups_of(column)
        rates = [rates_among(claims, groups.index == place) for place in range(len(groups.names))]
        # Two groups make one comparison, not two.
        tests = len(columns) * len(_RATES) * (len(rates) if len(rates) > 2 else 1)
        critical_z = -NormalDist().inv_cdf(_FALSE_WARNINGS / 2 / tests)
        # A column that is itself an input needs nothing to stand in for it.
        is_input = column.name in model.roles.sensitive_inputs
        found = [] if is_input else stand_ins(model, claims.features, groups, claims.row_weight)
        # A model that rates by age is meant to refer ages unequally.
        is_intended = is_input and is_rating_factor(column)
        gaps = [] if is_intended else list(_gaps(claims, groups, rates, critical_z))
        if gaps:
            findings.append(_gap_finding(column.name, gaps, found))
        if others := [other for other in found if other.column != column.name]:
            findings.append(_stand_in_finding(column.name, others, warn_of_stand_ins))
        sizes = np.bincount(groups.index, claims.row_weight)
        rows = [
            {"group": name, "claims": round(size)}
            | {key: group_rates[key].estimate if key in group_rates else None for key in _RATES}
            | {"unequal": sorted(gap[0] for gap in gaps if gap[1] == name)}
            for name, size, group_rates in zip(groups.names, sizes, rates, strict=True)
        ]
        tables.append({"column": column.name, "groups": rows, "stand_ins": found})
    return tables, findings
