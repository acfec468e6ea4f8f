"""Measure what links between claims, and free text, add to a fraud model in the backtest.

The backtest scores held-out claims with and without those settings. Without them, a link or a text
is read as any other column, and so may still be an input.

A link is a column, such as a phone, whose shared values tie claims together. `linking` describes a
dataset's links and the inputs that they give. A dataset has a `scope` if only some of its claims
were checked for fraud.
"""

from dataclasses import asdict
from typing import Any

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.evaluation.difference import Difference
from claimsift.evaluation.ranking import chance_in_top_share, gains_curve
from claimsift.evaluation.variance import auc_influence
from claimsift.training.fraud.backtest import Backtest


def _steps(
    test: Backtest, rankings: dict[str, tuple[np.ndarray, np.ndarray]], share: float
) -> list[dict[str, Any]]:
    """Measure each step's AUC and catch, and its gain in AUC over the step before.

    `rankings` has two ranks of the claims for each step: by risk of fraud, and by priority of
    referral. `share` is the share of claims that is referred.
    """
    steps: list[dict[str, Any]] = []
    previous_influence = None
    for name, (risk, priority) in rankings.items():
        curve = gains_curve(risk, test.fraud, test.weight)
        influence = auc_influence(risk, test.fraud, test.weight)
        referred = chance_in_top_share(priority, test.weight, share)
        gain = None
        if previous_influence is not None:
            gap = curve.auc - steps[-1]["auc"]
            gain = asdict(Difference.from_influence(gap, influence - previous_influence).range())
        previous_influence = influence
        steps.append(
            {
                "step": name,
                "auc": curve.auc,
                "auc_gain": gain,
                "average_precision": curve.average_precision,
                "frauds_caught": test.weight @ (referred * test.fraud),
            }
        )
    return steps


def added_information(
    test: Backtest, offered: Dataset, used: Dataset, share: float
) -> dict[str, Any] | None:
    """Return the report's table of the columns alone, then with links, then with texts too.

    `used` is the `offered` dataset with only the inputs that the final model takes, and `share` is
    the share of claims that is referred. The result is None if there are no links or texts.
    """
    texts = [text.column for text in offered.texts]
    linking = offered.linking
    if not (texts or linking):
        return None
    rankings = {"columns": (test.without_either, test.priority_without_either)}
    if linking:
        rankings["links"] = test.without_text, test.priority_without_text
    if texts:
        rankings["text"] = test.risk, test.priority
    names = used.features.names
    # The positions of the links in use. None stands for inputs from groups that links join.
    in_use = {item.link for item in (linking.inputs if linking else ()) if item.name in names}
    links = linking.links if linking else ()
    return {
        "claims": test.weight.sum(),
        "referred": share * test.weight.sum(),
        "confirmed_only": offered.scope is not None,
        "steps": _steps(test, rankings, share),
        "windows": [linking.span(window) for window in linking.windows] if linking else [],
        "sees_same_time": bool(linking and linking.sees_same_time),
        "knows_outcomes": bool(linking and linking.knows_outcomes),
        "links": [
            {
                "name": link.name,
                "columns": linking.columns_of(link) if linking else [],
                "used": position in in_use or (link.joins_groups and None in in_use),
            }
            for position, link in enumerate(links)
        ],
        "texts": [{"name": name, "used": name in names} for name in texts],
    }
