"""The measures of a study, and the criteria by which it can pick a leader, its best candidate.

A study compares candidate models as its plan, a TOML file, says. To refer a claim is to send it for
investigation. Three measures are not standard:

- E1 is ((miss rate − false-alarm rate)² + miss rate) / AUC.
- E2 is ((miss rate − false-alarm rate)² + total error) / AUC.
- Structural risk is a Vapnik–Chervonenkis bound on the total error.
"""

import math
from dataclasses import asdict, astuple, dataclass

import numpy as np

from claimsift.evaluation.ranges import Estimate
from claimsift.evaluation.ranking import gains_curve
from claimsift.evaluation.rates import confusion, e1, e2


@dataclass(frozen=True)
class Measure:
    """A measure's name in reports, its better direction, and the limits of its values."""

    label: str
    higher_is_better: bool = False
    limits: tuple[float, float] = (0, 1)

    @property
    def direction(self) -> str:
        return f"{'higher' if self.higher_is_better else 'lower'} is better"

    def within_limits(self, estimate: Estimate) -> Estimate:
        """Clip an estimate and its range to the values that the measure can take."""
        return Estimate(*np.clip(astuple(estimate), *self.limits).tolist())

    def as_score(self, values: np.ndarray) -> np.ndarray:
        """Return the values signed so that larger is better, with NaN as the worst."""
        return np.where(np.isnan(values), -np.inf, values if self.higher_is_better else -values)


MEASURES = {
    "total_error": Measure("total error"),
    "miss_rate": Measure("miss rate"),
    "false_alarm_rate": Measure("false-alarm rate"),
    "auc": Measure("AUC", higher_is_better=True),
    "average_precision": Measure("average precision", higher_is_better=True),
    "e1": Measure("E1", limits=(0, math.inf)),
    "e2": Measure("E2", limits=(0, math.inf)),
    "saving": Measure("saving per claim", higher_is_better=True, limits=(-math.inf, math.inf)),
    "structural_risk": Measure("structural risk", limits=(0, math.inf)),
}

CONFUSION_COUNTS = ("caught", "missed", "false_alarms", "cleared")

# A plan's word for each measure that can pick a leader.
CRITERIA = {
    "auc": "auc",
    "average-precision": "average_precision",
    "e1": "e1",
    "e2": "e2",
    "money": "saving",
    "total-error": "total_error",
    "structural-risk": "structural_risk",
}


@dataclass(frozen=True)
class DecisionValues:
    """A classifier's decision values on some claims. `gain` is what referring each one saves."""

    value: np.ndarray
    fraud: np.ndarray
    weight: np.ndarray
    gain: np.ndarray | None

    def measures(self) -> dict[str, float]:
        """Return the confusion counts and all measures, referring claims with a value above 0."""
        refer = self.value > 0
        table = confusion(refer, self.fraud, self.weight)
        ranking = gains_curve(self.value, self.fraud, self.weight)
        miss, false_alarm = table.miss_rate, table.false_alarm_rate
        figures = asdict(table) | {
            "total_error": table.total_error,
            "miss_rate": miss,
            "false_alarm_rate": false_alarm,
            "auc": ranking.auc,
            "average_precision": ranking.average_precision,
            "e1": e1(miss, false_alarm, ranking.auc),
            "e2": e2(miss, false_alarm, table.total_error, ranking.auc),
        }
        if self.gain is not None:
            figures["saving"] = float(np.average(refer * self.gain, weights=self.weight))
        return figures
