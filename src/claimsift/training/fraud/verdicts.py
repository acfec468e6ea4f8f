"""Findings on the trained model: whether to trust it."""

from collections.abc import Iterator

import numpy as np

from claimsift.evaluation.probability import level_for_rate, loss_explained
from claimsift.evaluation.ranges import Z90
from claimsift.evaluation.ranking import auc
from claimsift.evaluation.variance import auc_variance
from claimsift.findings import Finding
from claimsift.scoring.model_file.fraud_artifact import BaseArtifact
from claimsift.scoring.model_file.policy import Policy
from claimsift.training.fraud.backtest import Backtest
from claimsift.training.rounds import MIN_PER_BLOCK
from claimsift.wording import setting

# In standard errors above 0.5: chance alone gets there once in 400 times.
_CONVINCING = 2.8
_OVERFIT = 1.1


def backtest_findings(test: Backtest) -> Iterator[Finding]:
    value = auc(test.risk, test.fraud, test.weight)
    error = float(np.sqrt(auc_variance(test.risk, test.fraud, test.weight)))
    if value - 0.5 <= max(_CONVINCING * error, 0.01):
        open_question = value - 0.5 > max(Z90 * error, 0.05)
        yield Finding(
            "no-better-than-random",
            "warning" if open_question else "error",
            None,
            f"The model {'may be' if open_question else 'is'} no better than random: "
            f"its AUC in the backtest is {value:.3f} "
            f"± {error:.3f}, and chance is 0.5.",
            "Do not rely on its worklist. Check the target, and add claims or columns.",
            {"auc": value, "standard_error": error},
        )
    levelled = test.log_odds + level_for_rate(test.log_odds, test.weight, test.fraud_rate)
    unseen = 1 - loss_explained(levelled, test.fraud, test.weight)
    excess = unseen / float(np.average(test.training_loss, weights=test.weight))
    if excess > _OVERFIT:
        yield Finding(
            "overfit",
            "info",
            None,
            f"Log loss is {excess - 1:.0%} higher on unseen claims than on training claims.",
            "The forecast already allows for it. More history or fewer columns would narrow it.",
            {"excess": excess - 1},
        )


def cutoff_findings(policy: Policy, share: float) -> Iterator[Finding]:
    if share == 0:
        message = "At these costs no claim is worth investigating, so none is referred."
        yield Finding("nothing-referred", "warning", None, message, "Check the costs.")
    elif policy.capacity is not None and abs(share / policy.capacity - 1) > 0.1:
        counted = f"{share:.1%} of claims are referred, for a capacity of {policy.capacity:.1%}"
        if policy.stops_at_break_even and share < policy.capacity:
            message = f"Only {counted}: more would cost more than they save."
            yield Finding("spare-capacity", "info", None, message)
        else:
            message = f"{counted}: many claims near the cutoff are alike in every column."
            hint = "Add columns, or pass " + setting("capacity") + " to score for an exact count."
            yield Finding("tied-scores", "warning", None, message, hint)


def one_period(time: str) -> Finding:
    return Finding(
        "no-time-column",
        "warning",
        time,
        f'"{time}" does not give two periods with {MIN_PER_BLOCK} frauds each, so models are '
        "judged on shuffled claims, and the forecast may be too high.",
        "Add more history, or pass " + setting("time") + " with a finer date.",
    )


def not_converged(name: str) -> Finding:
    message = f"The fit of {name} stopped at its limit of steps, before it converged."
    hint = "The forecast already allows for it. Another " + setting("model") + " may do better."
    return Finding("not-converged", "warning", None, message, hint)


def holds_claims(model: BaseArtifact) -> Iterator[Finding]:
    if model.holds_claims:
        message = "This kind of model stores encoded rows of training claims in its file."
        yield Finding("holds-claims", "warning", None, message, "Guard it as you guard the claims.")
    if model.linking:
        message = (
            "The history file beside the model holds each training claim's id, time, amount and "
            "outcome, and hashes of its links with their key. Whoever has that file can recover "
            "the phones and accounts in it."
        )
        hint = "Scoring needs both files. Guard the history file as you guard the claims."
        yield Finding("holds-claims", "warning", None, message, hint)


def backtest_saw_late_outcomes() -> Finding:
    message = (
        "Outcomes take so long, for the length of this history, that no round of the backtest "
        "knew enough of them. It used later ones, so the forecast may be too high."
    )
    return Finding("immature-outcomes", "warning", None, message, "Add older claims.")
