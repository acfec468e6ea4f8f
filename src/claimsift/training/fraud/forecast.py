"""From a backtest to next period's figures, each with the three sources of its range.

They are sampling error in the backtest, sampling error in the next period, and real change
between periods.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri

from claimsift.evaluation.money import Money
from claimsift.evaluation.probability import logit, sigmoid
from claimsift.evaluation.ranking import chance_in_top_share, effective_count, gains_curve
from claimsift.evaluation.rates import Confusion, confusion
from claimsift.evaluation.variance import (
    auc_influence,
    auc_variance,
    design_effect,
    jackknife_variance,
    mean_influence,
    mean_variance,
)
from claimsift.scoring.model_file.forecast import FigureForecast, Forecast
from claimsift.training.fraud.backtest import Backtest
from claimsift.training.fraud.reach import Reach
from claimsift.training.settings import Budget

# A few periods cannot show how much periods differ. So each figure is presumed to move by this
# much on the log-odds scale, and the presumption counts as much as this many observed changes.
_RANKING_CHANGE, _RATE_CHANGE, _REFERRAL_CHANGE = 0.09, 0.10, 0.08
_AUC_CHANGE = 0.13
_PRESUMED_CHANGES = 3
_JACKKNIFE_GROUPS = 30
# Errors fall with the root of the claims, so each doubling brings this much of the last one's gain.
_DIMINISHING = 0.5**0.5
# How much shuffled splits flatter the AUC on the log-odds scale: see docs/benchmarks.md.
_SHUFFLED_FLATTERY = 0.23
_CAPACITIES = (
    0.005,
    0.01,
    0.02,
    0.03,
    0.05,
    0.075,
    0.1,
    0.125,
    0.15,
    0.2,
    0.25,
    0.3,
    0.4,
    0.5,
    0.65,
    0.8,
    1.0,
)


def _change(presumed: float, observed: float, changes: float) -> float:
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
    return confusion(
        chance_in_top_share(test.priority, test.weight, share), test.fraud, test.weight
    )


def savings(test: Backtest, priority: np.ndarray, share: float, money: Money) -> np.ndarray:
    """What referring the best `share` really saved on each claim."""
    return chance_in_top_share(priority, test.weight, share) * money.saving(test.fraud, test.amount)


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


def _figure_forecast(test: Backtest, figure: _Figure, period_claims: float) -> FigureForecast:
    value = figure.measure(test)
    each = np.array([figure.measure(part) for part in test.stretches])
    unit = 1.0 if figure.scale == "money" else max(value * (1 - value), 1e-4)
    presumed = figure.change * (1.0 if figure.scale == "money" else unit)
    observed = (
        each.var(ddof=1) / unit - len(each) * figure.sampling_variance if len(each) > 1 else 0.0
    )
    # Stretches that agree within one period say little of the change to the next period.
    whole_periods = np.clip(test.weight.sum() / period_claims - 1, 0, len(each) - 1)
    change = max(
        _change(presumed, float(observed), len(each) - 1), _change(presumed, 0, whole_periods)
    )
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
            _AUC_CHANGE**2,
        ),
        "average_precision": figure(
            _average_precision,
            jackknife_variance(without),
            _RANKING_CHANGE**2 + rate_variance,
        ),
    }


def _referred(test: Backtest, share: float, whole: bool) -> FigureForecast:
    """How far each round's cutoff strayed from its plan says how far this one will.

    That shows only if the backtest holds the `whole` of each stretch.
    """
    unit = max(share * (1 - share), 1e-4)
    deviations = [
        np.average(part.refer - part.planned, weights=part.weight) ** 2 / unit
        - 1 / effective_count(part.weight)
        for part in test.stretches
    ]
    presumed = 2 * unit * _REFERRAL_CHANGE**2 + 1 / effective_count(test.weight)
    variance = _change(presumed, float(np.mean(deviations)), len(deviations) * whole)
    return FigureForecast(value=share, noise=1, doubt=variance, scale="count")


def _learning_gain(test: Backtest, fitted: int) -> float:
    """The AUC that a fit on `fitted` claims may add, going by what the last doubling added."""
    whole, half = (
        gains_curve(score, test.fraud, test.weight).auc for score in (test.risk, test.halved)
    )
    doublings = float(np.log2(fitted / test.history).mean())
    to_come = _DIMINISHING * (1 - _DIMINISHING**doublings) / (1 - _DIMINISHING)
    return max(whole - half, 0.0) * to_come


def _lift(auc: float, recall: float, change: float) -> float:
    """The relative change in the catch that goes with a change in AUC, if scores are normal."""
    auc, recall = np.clip([auc, recall], 0.01, 0.99)
    parted = np.sqrt(2) * (ndtri(np.clip(auc + change, 0.01, 0.99)) - ndtri(auc))
    return float(ndtr(ndtri(recall) + parted) / recall) - 1


def _precision(test: Backtest, share: float, rate_variance: float) -> _Figure:
    frauds = test.weight[test.fraud]
    return _Figure(
        lambda part: float(np.nan_to_num(decided(part, share).precision)),
        frauds @ frauds / frauds.sum() / max(share * test.weight.sum(), 1),
        1 / max(share, 1e-6),
        rate_variance + _RANKING_CHANGE**2,
    )


def _referral_figures(
    test: Backtest,
    share: float,
    money: Money | None,
    rate_variance: float,
    referral_variance: float,
) -> dict[str, _Figure]:
    frauds, ranking = test.weight[test.fraud], _RANKING_CHANGE**2
    # The catch moves with the fraud rate, the ranking and, less than in step, the referrals.
    catch = rate_variance + ranking / 2 + referral_variance / 2
    figures = {
        "recall": _Figure(
            lambda part: decided(part, share).recall,
            1 / effective_count(frauds),
            1 / test.fraud_rate,
            ranking + referral_variance,
        ),
        "precision": _precision(test, share, rate_variance),
        "frauds_caught": _Figure(
            lambda part: decided(part, share).caught / part.weight.sum(),
            frauds @ frauds / frauds.sum() / test.weight.sum(),
            1,
            catch,
            "count",
        ),
    }
    if money is not None:
        saved = savings(test, test.priority, share, money)
        mean = np.average(saved, weights=test.weight)
        figures["saving"] = _Figure(
            lambda part: float(
                np.average(savings(part, part.priority, share, money), weights=part.weight)
            ),
            mean_variance(saved, test.weight),
            float(np.average((saved - mean) ** 2, weights=test.weight)),
            catch * (mean + share * money.review_cost) ** 2,
            "money",
        )
    return figures


@dataclass(frozen=True)
class Forecaster:
    """Turns a backtest into forecasts for a model that is fitted on `fitted` claims.

    `rate_variance` is the change in the log fraud rate between periods. `shuffled` says that the
    backtest was not forward in time. `linked_pairs` are the judged claims that are tied together.
    """

    test: Backtest
    fitted: int
    budget: Budget
    rate_variance: float
    shuffled: bool
    reach: Reach
    linked_pairs: np.ndarray

    @cached_property
    def _auc(self) -> float:
        return gains_curve(self.test.risk, self.test.fraud, self.test.weight).auc

    @cached_property
    def _auc_margins(self) -> tuple[float, float]:
        """What more claims may add to the AUC, and what shuffled splits may have added to it."""
        flattery = (
            self._auc - sigmoid(logit(self._auc) - _SHUFFLED_FLATTERY) if self.shuffled else 0
        )
        return _learning_gain(self.test, self.fitted), float(flattery)

    def _clustered(self, name: str, figure: _Figure, share: float) -> _Figure:
        """A ring's frauds come together and are caught together, so they count as fewer."""
        test = self.test
        if not self.linked_pairs.size:
            return figure
        if name in ("auc", "recall"):
            influence = auc_influence(test.risk, test.fraud, test.weight)
        else:
            caught = chance_in_top_share(test.priority, test.weight, share) * test.fraud
            influence = mean_influence(caught, test.weight)
        effect = design_effect(influence, self.linked_pairs)
        return replace(
            figure, sampling_variance=figure.sampling_variance * effect, noise=figure.noise * effect
        )

    def _figure(self, name: str, figure: _Figure, share: float) -> FigureForecast:
        """The forecast of a figure for all claims, when the best `share` of them is referred."""
        within = self._within(share)
        period_claims = self.budget.period_claims * self.reach.share
        forecast = _figure_forecast(self.test, self._clustered(name, figure, within), period_claims)
        gain, flattery = self._auc_margins
        money = self.budget.money if name == "saving" else None
        costs = money.review_cost if money else 0.0
        gross = max(forecast.value + costs * within, 0.0)
        if name != "auc":
            recall = decided(self.test, within).recall
            gain, flattery = (abs(_lift(self._auc, recall, c)) * gross for c in (gain, -flattery))
        if name in ("precision", "recall", "frauds_caught"):
            # Frauds come in whole numbers, which matters where there are few.
            half_a_fraud = 0.5 * figure.noise / self.budget.period_claims
            gain, flattery = gain + half_a_fraud, flattery + half_a_fraud
        margins = {"headroom": gain, "footroom": flattery}
        forecast = forecast.model_copy(
            update=margins | {"noise": forecast.noise / self.reach.share}
        )
        if self.reach.curve is None or name in ("auc", "average_precision", "recall"):
            return forecast
        # Referrals unlike any checked claim count as holding no fraud, and at the top of the range
        # as holding as much as the others.
        like = min(within * self.reach.share / max(share, 1e-6), 1.0)
        factor = like if name == "precision" else self.reach.share
        spread = factor**2 if money else factor * (1 - gross) / max(1 - factor * gross, 1e-9)
        return FigureForecast(
            value=factor * gross - costs * share,
            noise=forecast.noise * max(spread, 1e-9),
            doubt=forecast.doubt * max(spread, 1e-9),
            scale=forecast.scale,
            headroom=factor * (gain + gross * (1 / like - 1)),
            footroom=factor * flattery,
        )

    def _within(self, share: float) -> float:
        within = float(self.reach.referred(share))
        return max(within, 1e-3) if self.reach.curve else within

    def forecast(self, share: float) -> Forecast:
        """The forecast for a cutoff that is set to refer `share` of new claims."""
        test, money, within = self.test, self.budget.money, self._within(share)
        referred = _referred(test, share, self.reach.curve is None)
        referral_variance = referred.doubt / max(share, 1e-4) / 4
        figures = _ranking_figures(test, self.rate_variance)
        figures |= _referral_figures(test, within, money, self.rate_variance, referral_variance)
        capacities = sorted({*_CAPACITIES, share} - {0.0})
        precisions = (_precision(test, self._within(c), self.rate_variance) for c in capacities)
        return Forecast(
            claims=self.budget.period_claims,
            outlooks={name: self._figure(name, figure, share) for name, figure in figures.items()}
            | {"referred": referred},
            capacities=tuple(capacities),
            precisions=tuple(
                self._figure("precision", *pair)
                for pair in zip(precisions, capacities, strict=True)
            ),
            review_cost=money.review_cost if money else None,
        )
