"""What a reader of a study should know before trusting its figures."""

from collections.abc import Iterator, Sequence

import numpy as np

from claimsift.findings import Finding
from claimsift.study.ranking import Outcome
from claimsift.study.stages import Stage

_MAX_NAMED = 3


def shuffled_time(stages: Sequence[Stage], time: str | None) -> Iterator[Finding]:
    if time is not None and stages[-1].protocol.name != "forward":
        yield Finding(
            "shuffled-protocol",
            "warning",
            time,
            f'The {stages[-1].protocol.name} protocol shuffles claims across "{time}", '
            "so a later period may give worse figures.",
            'Use protocol = "forward" to judge on later claims.',
        )


def _listed(outcomes: Sequence[Outcome]) -> str:
    names = "; ".join(outcome.pipeline.name for outcome in outcomes[:_MAX_NAMED])
    rest = len(outcomes) - _MAX_NAMED
    return f"{names} and {rest} more" if rest > 0 else names


def stage_findings(stage: Stage, outcomes: Sequence[Outcome], seen: float) -> Iterator[Finding]:
    """A stage's warnings. A share `seen` of its judged claims helped pick an earlier leader."""
    where = f' in "{stage.name}"' if stage.name else ""
    if seen:
        follows = " and ".join(f'"{name}"' for name in stage.follows)
        yield Finding(
            "choice-saw-claims",
            "warning",
            None,
            f"{seen:.0%} of the claims judged{where} had helped to pick the leader of {follows}, "
            "so the figures of candidates built on that leader may be too good.",
            "Give both stages the holdout protocol, whose test part bears on no choice.",
            {"share": seen},
        )
    for error in dict.fromkeys(outcome.error for outcome in outcomes if outcome.error):
        failed = _listed([outcome for outcome in outcomes if outcome.error == error])
        yield Finding(
            "candidate-failed",
            "warning",
            None,
            f"{failed} failed{where} ({error.rstrip('.')}).",
            "The others are ranked without it, and the next run tries it again.",
        )
    ran = [outcome for outcome in outcomes if outcome.error is None]
    if stage.criterion == "structural-risk" and (
        unbounded := [
            outcome for outcome in ran if np.isnan(outcome.values("structural_risk")).any()
        ]
    ):
        yield Finding(
            "no-learning-bound",
            "warning",
            None,
            f"No learning bound applies to {_listed(unbounded)}{where}, so structural risk "
            "ranks such a candidate last, whatever its error.",
            "Choose another criterion to compare it fairly.",
        )
    if capped := [
        outcome for outcome in outcomes if not all(f.get("converged", True) for f in outcome.folds)
    ]:
        yield Finding(
            "not-converged",
            "warning",
            None,
            f"{_listed(capped)} stopped at the cap on steps{where}.",
            "The figures are those of the capped fit. A stronger penalty or a smaller C may help.",
        )
