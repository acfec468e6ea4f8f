"""The warnings that a reader of a study should see before trusting its figures.

A study has stages, each of which ranks some candidate models. The best is the stage's leader, and a
later stage may build on it. A protocol is a way to split the claims, and only "forward" keeps them
in time order. An outcome here is a `CandidateFolds`: one candidate's results on all folds.

A `Finding` takes a stable code, a severity, the column concerned or None, a message, a hint and any
figures.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from claimsift.findings import Finding
from claimsift.study.ranking import CandidateFolds
from claimsift.study.stages import Stage
from claimsift.wording import abbreviate_list

# The most candidates that one warning lists by name.
_MAX_NAMED = 3


def shuffled_time_findings(stages: Sequence[Stage], time: str | None) -> Iterator[Finding]:
    """Warn if the claims have a `time` column and the last stage shuffles them across it."""
    if time is not None and stages[-1].protocol.name != "forward":
        yield Finding(
            "shuffled-protocol",
            "warning",
            time,
            f'The {stages[-1].protocol.name} protocol shuffles claims across "{time}", '
            "so a later period may give worse figures.",
            'Use protocol = "forward" to judge on later claims.',
        )


def _listed(outcomes: Sequence[CandidateFolds]) -> str:
    """List the first few candidates by name, and count the rest."""
    return abbreviate_list([outcome.pipeline.name for outcome in outcomes], _MAX_NAMED, "; ")


def stage_findings(
    stage: Stage, outcomes: Sequence[CandidateFolds], seen: float
) -> Iterator[Finding]:
    """Yield a stage's warnings. A share `seen` of its test claims helped pick an earlier leader."""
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
    unbounded = [outcome for outcome in ran if np.isnan(outcome.values("structural_risk")).any()]
    if stage.criterion == "structural-risk" and unbounded:
        yield Finding(
            "no-learning-bound",
            "warning",
            None,
            f"No learning bound applies to {_listed(unbounded)}{where}, so structural risk "
            "ranks such a candidate last, whatever its error.",
            "Choose another criterion to compare it fairly.",
        )
    capped = [outcome for outcome in outcomes if not outcome.converged]
    if capped:
        yield Finding(
            "not-converged",
            "warning",
            None,
            f"{_listed(capped)} stopped at the cap on steps{where}.",
            "The figures are those of the capped fit. A stronger penalty or a smaller C may help.",
        )
