"""Columns that give the label away, being filled in after the outcome is known."""

import numpy as np

from claimsift.dataset.checks.column_facts import KEEP_IF_EARLY, ColumnFacts
from claimsift.evaluation.probability import logit, loss_explained
from claimsift.evaluation.ranking import auc
from claimsift.findings import Finding

_EXPLAINS_TOO_MUCH = 0.6
_MIN_FRAUDS = 10
_PURE = 0.97
_TELLING_SHARE = 0.2
_TELLING_ODDS = 150


def _cells(values: np.ndarray, fraud: np.ndarray, coded: bool) -> np.ndarray:
    if coded:
        return values + 1
    shares = np.linspace(0, 1, int(np.clip(fraud.sum() // 20, 2, 10)) + 1)
    known = [side[~np.isnan(side)] for side in (values[fraud], values[~fraud])]
    edges = np.unique([np.quantile(side, shares, method="lower") for side in known if side.size])
    return np.where(np.isnan(values), 0, np.searchsorted(edges, values) + 1)


def gives_label_away(facts: ColumnFacts) -> Finding | None:
    """Each claim is judged by the others with a like value, so rare values prove nothing."""
    labelled = ~np.isnan(facts.outcome)
    fraud = facts.outcome[labelled] == 1
    if min(fraud.sum(), (~fraud).sum()) < _MIN_FRAUDS:
        return None
    cell = _cells(facts.column.values[labelled], fraud, facts.column.coded)
    claims, frauds = np.bincount(cell), np.bincount(cell, fraud)
    others = (frauds[cell] - fraud + 0.5 * fraud.mean()) / (claims[cell] - 0.5)
    explained = loss_explained(logit(others), fraud, np.ones(len(fraud)))

    pure = ((frauds >= _PURE * claims) & (claims >= 5))[cell]
    held, stray = fraud[pure].sum(), (~fraud[pure]).sum()
    odds = (held + 0.5) / (stray + 0.5) * ((~fraud[~pure]).sum() + 0.5) / (fraud[~pure].sum() + 0.5)
    telling = held >= max(_MIN_FRAUDS, _TELLING_SHARE * fraud.sum()) and odds >= _TELLING_ODDS
    if explained < _EXPLAINS_TOO_MUCH and not telling:
        return None
    alone = auc((frauds / np.maximum(claims, 1))[cell], fraud)
    evidence = f"alone it ranks the claims with an AUC of {alone:.3f}"
    if telling:
        evidence += f", and some of its values mark {held:,} frauds and {stray:,} honest claims"
    return Finding(
        "gives-label-away",
        "warning",
        facts.name,
        f'"{facts.name}" gives the label away: {evidence}.',
        KEEP_IF_EARLY,
        {"auc": alone, "loss_explained": explained},
    )
