"""From a backtest to next period's figures, each with the three sources of its range.

They are sampling error in the backtest, sampling error in the next period, and real change
between periods.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri

from claimsift.artifact.forecast import FigureForecast, Forecast
from claimsift.measures.money import Money
from claimsift.measures.ranking import among_best, effective_count, gains_curve
from claimsift.measures.rates import Confusion, confusion
from claimsift.measures.variance import auc_variance, jackknife_variance, mean_variance
from claimsift.training.backtest import Backtest
from claimsift.training.settings import Budget

# A few periods cannot show how much periods differ. So each figure is presumed to move by this
# much on the log-odds scale, and the presumption counts as much as this many observed changes.
_RANKING_CHANGE, _RATE_CHANGE, _REFERRAL_CHANGE = 0.09, 0.10, 0.08
_PRESUMED_CHANGES = 3
_JACKKNIFE_GROUPS = 30
# Errors fall with the root of the claims, so each doubling brings this much of the last one's gain.
_DIMINISHING = 0.5**0.5


def _change(presumed: float, observed: float, changes: int) -> float:
    """The variance between periods: `observed` over `changes` of them, pooled with `presumed`."""
    pooled = _PRESUMED_CHANGES * presumed + changes * max(observed, 0)
    return pooled / (_PRESUMED_CHANGES + changes)


def rate_change(fraud: np.ndarray, weight: np.ndarray, blocks: np.ndarray | None) -> float:
    """The variance of the log fraud rate between stretches of time, less sampling error."""
    if blocks is None:
        return _RATE_CHANGE**2
    frauds = np.bincount(blocks, weight * fraud)
    sampling_variance = np.bincount(blocks, weight**2 * fraud) / frauds**2
    observed = np.log(frauds / np.bincount(blocks, weight)).var(ddof=1) - sampling_variance.mean()
    return _change(_RATE_CHANGE**2, float(observed), len(frauds) - 1)


def decided(test: Backtest, share: float) -> Confusion:
    return confusion(among_best(test.priority, test.weight, share), test.fraud, test.weight)


def savings(test: Backtest, priority: np.ndarray, share: float, money: Money) -> np.ndarray:
    """What referring the best `share` really saved on each claim."""
    return among_best(priority, test.weight, share) * money.saving(test.fraud, test.amount)


@dataclass(frozen=True)
class _Figure:
    """How to measure one figure on a backtest, and its variances.

    `sampling_variance` is that of the backtest, `noise` that of one claim, and `change` the
    presumed variance between periods. For a share, all are in units of value × (1 − value).
    """

    measure: Callable[[Backtest], float]
    sampling_variance: float
    noise: float
    change: float
    scale: Literal["share", "count", "money"] = "share"


def _figure_forecast(test: Backtest, figure: _Figure) -> FigureForecast:
    value = figure.measure(test)
    each = np.array([figure.measure(part) for part in test.stretches])
    unit = 1.0 if figure.scale == "money" else max(value * (1 - value), 1e-4)
    presumed = figure.change * (1.0 if figure.scale == "money" else unit)
    observed = (
        each.var(ddof=1) / unit - len(each) * figure.sampling_variance if len(each) > 1 else 0.0
    )
    change = max(_change(presumed, float(observed), len(each) - 1), presumed / 2)
    variance = figure.sampling_variance + change * (1 + 1 / len(each))
    return FigureForecast(value=value, noise=figure.noise, doubt=variance, scale=figure.scale)


def _average_precision(test: Backtest) -> float:
    return gains_curve(test.risk, test.fraud, test.weight).average_precision


def _ranking_figures(test: Backtest, rate_variance: float) -> dict[str, _Figure]:
    frauds = effective_count(test.weight[test.fraud])
    group = np.argsort(np.argsort(test.fraud, kind="stable")) % _JACKKNIFE_GROUPS
    without = [
        _average_precision(test.take(group != left_out)) for left_out in range(_JACKKNIFE_GROUPS)
    ]

    def figure(measure: Callable[[Backtest], float], variance: float, change: float) -> _Figure:
        value = measure(test)
        sampling_variance = (
            variance / (value * (1 - value)) if variance > 0 and 0 < value < 1 else 1 / frauds
        )
        return _Figure(
            measure, sampling_variance, sampling_variance * frauds / test.fraud_rate, change
        )

    return {
        "auc": figure(
            lambda part: gains_curve(part.risk, part.fraud, part.weight).auc,
            auc_variance(test.risk, test.fraud, test.weight),
            _RANKING_CHANGE**2,
        ),
        "average_precision": figure(
            _average_precision,
            jackknife_variance(without),
            _RANKING_CHANGE**2 + rate_variance,
        ),
    }


def _referred(test: Backtest, share: float) -> FigureForecast:
    """How far each round's cutoff strayed from its plan says how far this one will."""
    unit = max(share * (1 - share), 1e-4)
    deviations = [
        np.average(part.refer - part.planned, weights=part.weight) ** 2 / unit
        - 1 / effective_count(part.weight)
        for part in test.stretches
    ]
    presumed = 2 * unit * _REFERRAL_CHANGE**2 + 1 / effective_count(test.weight)
    variance = _change(presumed, float(np.mean(deviations)), len(deviations))
    return FigureForecast(value=share, noise=1, doubt=variance, scale="count")


def _learning_gain(test: Backtest, fitted: int) -> float:
    """The AUC that a fit on `fitted` claims may add, going by what the last doubling added."""
    whole, half = (
        gains_curve(score, test.fraud, test.weight).auc for score in (test.risk, test.halved)
    )
    doublings = float(np.log2(fitted / test.history).mean())
    to_come = _DIMINISHING * (1 - _DIMINISHING**doublings) / (1 - _DIMINISHING)
    return max(whole - half, 0.0) * to_come


def _with_headroom(
    outlooks: dict[str, FigureForecast], gain: float, review_costs: float
) -> dict[str, FigureForecast]:
    """A gain in AUC parts the two classes' scores, taken as normal, and so lifts the catch."""
    auc, recall = (np.clip(outlooks[name].value, 0.01, 0.99) for name in ("auc", "recall"))
    parted = np.sqrt(2) * (ndtri(min(auc + gain, 0.99)) - ndtri(auc))
    lift = max(float(ndtr(ndtri(recall) + parted) / recall) - 1, 0.0)
    room = {name: lift * figure.value for name, figure in outlooks.items()} | {"auc": gain}
    if "saving" in room:
        room["saving"] = max(room["saving"] + lift * review_costs, 0.0)
    return {
        name: figure.model_copy(update={"headroom": room[name]})
        for name, figure in outlooks.items()
    }


def forecast_from(
    test: Backtest, share: float, fitted: int, budget: Budget, rate_variance: float
) -> Forecast:
    """The forecast for a model of `fitted` claims, whose cutoff refers `share` of new ones."""
    claims, money = budget.period_claims, budget.money
    referred = _referred(test, share)
    picked = among_best(test.priority, test.weight, share) * test.weight
    frauds, rate = test.weight[test.fraud], test.fraud_rate
    # The catch moves with the fraud rate, the ranking and, less than in step, the referrals.
    ranking = _RANKING_CHANGE**2
    referral_variance = referred.doubt / max(share, 1e-4) / 4
    catch = rate_variance + ranking / 2 + referral_variance / 2
    figures = _ranking_figures(test, rate_variance) | {
        "recall": _Figure(
            lambda part: decided(part, share).recall,
            1 / effective_count(frauds),
            1 / rate,
            ranking + referral_variance,
        ),
        "precision": _Figure(
            lambda part: float(np.nan_to_num(decided(part, share).precision)),
            frauds @ frauds / frauds.sum() / max(picked.sum(), 1),
            1 / max(share, 1e-6),
            rate_variance + ranking,
        ),
        "frauds_caught": _Figure(
            lambda part: decided(part, share).caught / part.weight.sum(),
            frauds @ frauds / frauds.sum() / test.weight.sum(),
            1,
            catch,
            "count",
        ),
    }
    if money is not None:
        saved, shares = savings(test, test.priority, share, money), test.weight / test.weight.sum()
        squares = (saved - shares @ saved) ** 2
        figures["saving"] = _Figure(
            lambda part: float(
                np.average(savings(part, part.priority, share, money), weights=part.weight)
            ),
            mean_variance(saved, test.weight),
            float(shares @ squares),
            catch * (shares @ saved + share * money.review_cost) ** 2,
            "money",
        )
    outlooks = {name: _figure_forecast(test, figure) for name, figure in figures.items()}
    review_costs = share * money.review_cost if money else 0.0
    outlooks = _with_headroom(outlooks, _learning_gain(test, fitted), review_costs)
    return Forecast(claims=claims, outlooks=outlooks | {"referred": referred})
