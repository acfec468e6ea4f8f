"""Estimating the steady trend in amounts that the inputs do not explain."""

import numpy as np

from claimsift.evaluation.ranges import Z90
from claimsift.models.encodings.curved import curved_encoding
from claimsift.models.methods.linear import fit_glm
from claimsift.models.methods.method import Problem
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.prediction_artifact import Inflation
from claimsift.training.prediction.claims import SettledClaims, sampled
from claimsift.training.prediction.encoding import encoded

_MAX_CLAIMS = 50_000
# In so large a unit, the penalty does not hold the trend back.
_TIME_UNIT = 30.0
_PENALTY, _CAP = 3.0, 0.995


def fit_inflation(claims: SettledClaims, features: Features, seed: int) -> Inflation:
    """The coefficient of time in a Tweedie model of the amounts' sizes on it and `features`.

    It is shrunk by its standard error, and is 0 where it could be chance. The trend is followed
    for as long again as the history.
    """
    rows = np.flatnonzero(~np.isnan(claims.time))
    rows = rows[sampled(len(rows), _MAX_CLAIMS, seed)]
    time, size = claims.time[rows], np.abs(claims.target[rows])
    if not (claims.is_scale and size.any() and np.ptp(time)):
        return Inflation()
    size = size.clip(max=np.quantile(size[size > 0], _CAP))
    size, centred = size / size.mean(), (time - time.mean()) / time.std()
    values = _TIME_UNIT * centred[:, None]
    if features.inputs:
        values = np.c_[values, encoded(curved_encoding, features.take(rows), size, 0, seed)[0]]
    power = claims.kind.power or 1.5
    model = fit_glm(Problem(values, size, 0, power, seed), _PENALTY)
    slope, mean = _TIME_UNIT * model.coef_[0], model.predict(values)
    scatter = np.sqrt(np.sum((centred * (size - mean) * mean ** (1 - power)) ** 2))
    error = scatter / (centred**2 @ mean ** (2 - power))
    if abs(slope) <= Z90 * error:
        return Inflation()
    first, last = float(np.nanmin(claims.time)), float(np.nanmax(claims.time))
    rate = slope * (1 - (error / slope) ** 2) / time.std()
    return Inflation(rate=rate, first=first, last=last, horizon=2 * last - first)
