"""A fraud rate that collapses at the end of a file, as it does while cases are still open."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from claimsift.evaluation.development import Development
from claimsift.evaluation.ranking import percentile_rank

_BINS = 48
# A collapse shows its shape only roughly, so claims count once this share of frauds is confirmed.
MOSTLY_SETTLED = 0.8
# Candidate delays are log-normal, and mostly settled within these shares of the history.
_SETTLING_AGES, _SPREADS = np.geomspace(0.02, 0.7, 50), (0.02, 0.3, 0.6, 0.9)
# A real trend is slow: a normal prior on the change in the log rate over a year.
_TREND_SD = 0.2
# Twice the log-likelihood ratio, after allowing for waves.
_CONVINCING = 7.0
# The newest claims, enough for this many frauds, must show at most this share of them.
_NEWEST_FRAUDS, _COLLAPSED = 12, 0.35
_normal_cdf = np.vectorize(NormalDist().cdf)


@dataclass(frozen=True)
class _Bins:
    """Claims by age, the newest first."""

    age: np.ndarray
    claims: np.ndarray
    frauds: np.ndarray

    def fit(self, developed: np.ndarray) -> tuple[float, np.ndarray]:
        """The penalised deviance of a slow trend times `developed`, and the frauds once settled."""
        slopes = np.linspace(-4, 4, 41)[:, None] * _TREND_SD
        settled = self.claims * np.exp((slopes * self.age).clip(-30, 30))
        settled *= self.frauds.sum() / (settled @ developed)[:, None]
        ratio = self.frauds.clip(1e-9) / (settled * developed).clip(1e-9)
        deviance = 2 * np.log(ratio) @ self.frauds + (slopes[:, 0] / _TREND_SD) ** 2
        return float(deviance.min()), settled[deviance.argmin()]


def _binned(age: np.ndarray, fraud: np.ndarray) -> _Bins:
    rank = percentile_rank(age, np.ones(len(age)))
    _, group = np.unique((rank * _BINS).astype(int), return_inverse=True)
    claims = np.bincount(group)
    return _Bins(np.bincount(group, age) / claims, claims, np.bincount(group, fraud))


def _log_normal(age: np.ndarray, median: float, spread: float) -> np.ndarray:
    return _normal_cdf(np.log(age.clip(1e-9) / median) / spread).clip(1e-4)


def find_collapse(age: np.ndarray, fraud: np.ndarray, year: float) -> Development | None:
    """The development that best explains a collapse, or None if the rate does not collapse.

    `year` is a year's length in the unit of `age`. A slow fall, or a dip like earlier ones in the
    file, is no collapse.
    """
    if fraud.sum() < _NEWEST_FRAUDS or not np.ptp(age):
        return None
    bins = _binned(age / year, fraud)
    above_median = NormalDist().inv_cdf(MOSTLY_SETTLED)
    shapes = [
        (share * bins.age[-1] / np.exp(above_median * spread), spread)
        for share in _SETTLING_AGES
        for spread in _SPREADS
    ]
    median, spread = min(shapes, key=lambda shape: bins.fit(_log_normal(bins.age, *shape))[0])
    developed = _log_normal(bins.age, median, spread)
    (deviance, settled), (without, _) = bins.fit(developed), bins.fit(np.ones(len(developed)))
    waves = max(deviance / max(int(np.sum(developed > 0.5)), 1), 1.0)
    newest = slice(int(np.searchsorted(settled.cumsum(), _NEWEST_FRAUDS)) + 1)
    collapsed = bins.frauds[newest].sum() <= _COLLAPSED * settled[newest].sum()
    if not collapsed or (without - deviance) / waves < _CONVINCING:
        return None
    shares = np.linspace(0.01, 0.99, 50)
    ages = median * year * np.exp(spread * np.vectorize(NormalDist().inv_cdf)(shares))
    return Development(tuple(ages.tolist()), tuple((shares + 0.01).round(2).tolist()))


def fits_better(development: Development, age: np.ndarray, fraud: np.ndarray) -> bool:
    """Whether these claims look more like ones that are still developing than like settled ones."""
    developed = development.at(age).clip(1e-3)
    return bool(np.log(developed[fraud] / developed.mean()).sum() >= 0)
