"""Estimate how much more each supplier charges than its jobs explain, and test that.

A residual is the logarithm of a bill over its predicted price, and a supplier's level is the true
mean of its residuals. Levels follow a mixture of three normal distributions, one for each kind of
supplier:

- Honest suppliers lie around a centre, with a standard deviation that is called the spread.
- Padders, who inflate their bills, lie well above it.
- A few odd suppliers may have any level at all.

Fitting the mixture estimates the spread without the outliers, and shrinks a clear outlier towards
the centre less than it does the others.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from claimsift.evaluation.ranges import Z90
from claimsift.monitoring.suppliers.prices import clip_outliers

# The expected share of flagged suppliers that are flagged by chance.
FALSE_DISCOVERY_RATE = 0.05
# A supplier with fewer bills is listed, but not tested.
MIN_BILLS = 5
# The spreads that are considered. Honest prices are taken to differ by at least 2%.
_SPREADS = np.geomspace(0.02, 2, 80)
# The scale of the half-Cauchy prior of the spread, which matters only with few suppliers.
_USUAL_SPREAD = 0.05
# The padders' mean level is the root sum of squares of 0.35 (prices 40% higher) and 4 spreads.
_USUAL_PADDING, _PADDING_IN_SPREADS = 0.35, 4
# The share of suppliers that pad: the fit's starting value, and its upper limit.
_FIRST_PADDER_SHARE, _MAX_PADDER_SHARE = 0.2, 0.4
# The fixed share of suppliers that are odd.
_ODD_SHARE = 0.01
# The iterations that fit the mixture, and those that find a quantile of a level.
_MIXTURE_STEPS, _BISECTIONS = 15, 30
# A trend needs at least this many dated bills, over at least this many years.
_MIN_TREND_BILLS, _MIN_TREND_YEARS = 10, 0.25


@dataclass(frozen=True)
class SupplierLevels:
    """Each supplier's shrunken level with its 90% range, relative to the honest `centre`.

    `q_value` is the lowest false discovery rate at which a supplier is flagged, or NaN if it has
    too few bills. `noise` is the standard deviation of its residuals.
    """

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    q_value: np.ndarray
    noise: np.ndarray
    centre: float
    spread: float


@dataclass(frozen=True)
class _Mixture:
    """The fitted mixture. Its two arrays have a column for each supplier.

    The three rows of `kinds` are the probabilities that the supplier is honest, pads or is odd.
    `spreads` has a row for each of `_SPREADS`, with its posterior probability given the other
    suppliers alone.
    """

    centre: float
    spread: float
    kinds: np.ndarray
    spreads: np.ndarray


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Return Benjamini–Hochberg adjusted p-values. A NaN is not counted as a test."""
    adjusted, tested = np.full(p_values.shape, np.nan), ~np.isnan(p_values)
    if tested.any():
        adjusted[tested] = stats.false_discovery_control(p_values[tested].clip(0, 1))
    return adjusted


def without_wild_bills(residuals: np.ndarray, supplier: np.ndarray) -> np.ndarray:
    """Return the residuals, each clipped to a limited distance from its supplier's median."""
    bills = np.bincount(supplier)
    ordered, starts = residuals[np.lexsort((residuals, supplier))], bills.cumsum() - bills
    medians = (ordered[starts + (bills - 1) // 2] + ordered[starts + bills // 2]) / 2
    return medians[supplier] + clip_outliers(residuals - medians[supplier])


def _moderated_variances(squares: np.ndarray, freedom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shrink each supplier's variance towards the common one, as Smyth's moderated t-test does.

    Take the sums of squares with their degrees of freedom, and return the variances with theirs.
    """
    common, prior_freedom = max(squares.sum() / max(freedom.sum(), 1), 1e-8), 4.0
    usable = (freedom >= MIN_BILLS - 1) & (squares > 0)
    if usable.sum() > 2:
        half = freedom[usable] / 2
        logs = np.log(squares[usable] / 2) - special.digamma(half)
        unexplained = logs.var(ddof=1) - special.polygamma(1, half).mean()
        # This inverts the trigamma function, near enough.
        prior_freedom = 1 + 2 / max(unexplained, 0.02)
    total = prior_freedom + freedom
    return (prior_freedom * common + squares) / total, total


def _kinds(spread: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Return the means and the variances of the levels of honest, padding and odd suppliers.

    Each result has the shape (3, 1), or (3, spreads, 1) for an array of spreads.
    """
    padding = np.hypot(_USUAL_PADDING, _PADDING_IN_SPREADS * spread)
    means = np.array([0 * padding, padding, 0 * padding])
    deviations = np.array([spread, padding / 2.5, 3 * padding])
    return means[..., None], deviations[..., None] ** 2


def _log_densities(
    distance: np.ndarray, variance: np.ndarray, spread: np.ndarray | float, padders: float
) -> np.ndarray:
    """Return the joint log density of each kind of supplier and each supplier's mean residual.

    `distance` is that mean less the centre, `variance` is its sampling variance, and `padders` is
    the share of suppliers that pad. The result has the shape (3, suppliers), or (3, spreads,
    suppliers).
    """
    means, variances = _kinds(spread)
    densities = stats.norm.logpdf(distance, means, np.sqrt(variances + variance))
    return (densities.T + np.log([1 - padders - _ODD_SHARE, padders, _ODD_SHARE])).T


def _fit_mixture(means: np.ndarray, variance: np.ndarray) -> _Mixture:
    """Fit the mixture by expectation–maximisation, with a posterior for the spread.

    `means` holds each supplier's mean residual, and `variance` the sampling variance of that mean.
    """
    # The grid is logarithmic, so the prior's density is multiplied by the spread.
    log_prior = np.log(_SPREADS / (1 + (_SPREADS / _USUAL_SPREAD) ** 2))
    centre, padders = float(np.median(means)), _FIRST_PADDER_SHARE
    for _ in range(_MIXTURE_STEPS):
        likelihoods = np.logaddexp.reduce(
            _log_densities(means - centre, variance, _SPREADS, padders)
        )
        log_posterior = log_prior + likelihoods.sum(axis=1)
        spread = float(np.exp(special.softmax(log_posterior) @ np.log(_SPREADS)))
        kinds = special.softmax(_log_densities(means - centre, variance, spread, padders), axis=0)
        centre = float(np.average(means, weights=(kinds[0] + 1e-9) / (spread**2 + variance)))
        # The prior counts as ten suppliers, with half a padder among them.
        padders = min((kinds[1].sum() + 0.5) / (len(means) + 10), _MAX_PADDER_SHARE)
    return _Mixture(
        centre, spread, kinds, special.softmax(log_posterior[:, None] - likelihoods, axis=0)
    )


def _posterior_quantiles(
    distance: np.ndarray, variance: np.ndarray, mixture: _Mixture
) -> np.ndarray:
    """Return three rows: each supplier's median level, and the two ends of its 90% range.

    They are found by bisection on the posterior, which is a mixture of normal distributions.
    `distance` and `variance` are as in `_log_densities`.
    """
    means, variances = _kinds(mixture.spread)
    kept = variances / (variances + variance)
    means, deviations = means + kept * (distance - means), np.sqrt(kept * variance)
    wanted = special.ndtr(np.array([0, -Z90, Z90]))[:, None]
    low, high = (means - 3 * deviations).min(axis=0), (means + 3 * deviations).max(axis=0)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2 + np.zeros_like(wanted)
        below = np.sum(mixture.kinds * special.ndtr((middle[:, None] - means) / deviations), axis=1)
        low, high = np.where(below < wanted, middle, low), np.where(below < wanted, high, middle)
    return middle


def estimate_levels(
    residuals: np.ndarray, supplier: np.ndarray, price_variance: np.ndarray
) -> SupplierLevels:
    """Average, shrink and test the residuals of suppliers that are numbered from 0.

    `price_variance` is the variance of the mean of each supplier's predicted log prices.
    """
    bills = np.bincount(supplier)
    means = np.bincount(supplier, residuals) / bills
    squares = np.bincount(supplier, (residuals - means[supplier]) ** 2)
    noise, freedom = _moderated_variances(squares, bills - 1)
    variance = noise / bills + price_variance
    mixture = _fit_mixture(means, variance)
    centre, spread = mixture.centre, mixture.spread

    total = _SPREADS[:, None] ** 2 + variance
    total += 1 / np.sum(1 / total, axis=1, keepdims=True)  # The centre is uncertain too.
    # Satterthwaite's degrees of freedom allow for the noise being an estimate.
    freedom = freedom * (total / (noise / bills)) ** 2
    tails = special.stdtr(freedom, (centre - means) / np.sqrt(total))
    p_values = np.where(bills >= MIN_BILLS, np.sum(mixture.spreads * tails, axis=0), np.nan)
    value, low, high = _posterior_quantiles(means - centre, variance, mixture)
    return SupplierLevels(value, low, high, q_values(p_values), np.sqrt(noise), centre, spread)


def yearly_slope(residuals: np.ndarray, years: np.ndarray) -> tuple[float, float, float, float]:
    """Return (slope, low, high, p-value) for the yearly change in one supplier's residuals.

    `years` holds each bill's date in years, or NaN. Low and high are the slope's 90% range. All
    four are NaN if there are too few dated bills, or they span too short a time.
    """
    residuals, years = residuals[~np.isnan(years)], years[~np.isnan(years)]
    if len(years) < _MIN_TREND_BILLS or np.ptp(years) < _MIN_TREND_YEARS:
        return np.nan, np.nan, np.nan, np.nan
    years = years - years.mean()
    slope = years @ residuals / (years @ years)
    errors = residuals - residuals.mean() - slope * years
    freedom = len(years) - 2
    # An honest supplier's prices may drift by the smallest spread in a year.
    error = np.sqrt(errors @ errors / freedom / (years @ years) + _SPREADS[0] ** 2)
    margin = error * special.stdtrit(freedom, special.ndtr(Z90))
    return slope, slope - margin, slope + margin, 2 * special.stdtr(freedom, -abs(slope) / error)
