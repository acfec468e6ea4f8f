"""What links and texts added on later claims, beside the same model fitted without them."""

from typing import Any

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.evaluation.ranges import Z90
from claimsift.evaluation.ranking import gains_curve
from claimsift.evaluation.variance import auc_influence
from claimsift.training.fraud.backtest import Backtest


def added_information(
    test: Backtest, offered: Dataset, used: Dataset, share: float
) -> dict[str, Any] | None:
    """A step for the columns alone, and one each for adding the links and the texts.

    `used` is the `offered` dataset with only the inputs that the final model takes.
    """
    texts, linking = [text.column for text in offered.texts], offered.linking
    if not (texts or linking):
        return None
    rankings = {"columns": test.without_either}
    rankings |= {"links": test.without_text} if linking else {}
    rankings |= {"text": test.risk} if texts else {}
    steps: list[dict[str, Any]] = []
    before = None
    for name, risk in rankings.items():
        curve = gains_curve(risk, test.fraud, test.weight)
        influence, gain = auc_influence(risk, test.fraud, test.weight), None
        if before is not None:
            value, reach = curve.auc - steps[-1]["auc"], Z90 * np.linalg.norm(influence - before)
            gain = {"value": value, "low": value - reach, "high": value + reach}
        before = influence
        steps.append(
            {
                "step": name,
                "auc": curve.auc,
                "auc_gain": gain,
                "average_precision": curve.average_precision,
                "frauds_caught": curve.recall(np.array([share]))[0] * (test.weight @ test.fraud),
            }
        )
    names = used.features.names
    in_use = {item.link for item in (linking.inputs if linking else ()) if item.name in names}
    links = linking.links if linking else ()
    return {
        "claims": test.weight.sum(),
        "referred": share * test.weight.sum(),
        "steps": steps,
        "windows": [linking.span(window) for window in linking.windows] if linking else [],
        "sees_same_time": bool(linking and linking.sees_same_time),
        "knows_outcomes": bool(linking and linking.knows_outcomes),
        "links": [
            {
                "name": link.name,
                "columns": link.columns,
                "used": at in in_use or (link.joins_groups and None in in_use),
            }
            for at, link in enumerate(links)
        ],
        "texts": [{"name": name, "used": name in names} for name in texts],
    }
