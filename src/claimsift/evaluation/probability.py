"""How well probabilities match outcomes."""

import numpy as np

from claimsift.evaluation.ranking import percentile_rank


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -35, 35)))


def logit(probability: np.ndarray | float, floor: float = 1e-9) -> np.ndarray:
    """Log-odds of a probability kept `floor` away from 0 and 1."""
    kept = np.clip(probability, floor, 1 - floor)
    return np.log(kept / (1 - kept))


def claim_losses(log_odds: np.ndarray, fraud: np.ndarray) -> np.ndarray:
    """Each claim's log loss: −ln of the probability given to what happened."""
    return np.logaddexp(0, log_odds) - fraud * log_odds


def log_loss(probability: np.ndarray, fraud: np.ndarray, weight: np.ndarray | None = None) -> float:
    return float(np.average(claim_losses(logit(probability), fraud), weights=weight))


def brier(probability: np.ndarray, fraud: np.ndarray, weight: np.ndarray | None = None) -> float:
    """The average squared error."""
    return float(np.average((probability - fraud) ** 2, weights=weight))


def loss_explained(log_odds: np.ndarray, fraud: np.ndarray, weight: np.ndarray) -> float:
    """The share of log loss saved, against giving every claim the overall fraud rate."""
    flat = np.full(len(fraud), np.average(fraud, weights=weight))
    return 1 - log_loss(sigmoid(log_odds), fraud, weight) / log_loss(flat, fraud, weight)


def calibration_curve(
    probability: np.ndarray, fraud: np.ndarray, weight: np.ndarray, groups: int = 10
) -> dict[str, np.ndarray]:
    """Predicted and observed fraud rates in groups of equal size, from least to most suspect."""
    _, group = np.unique(
        (percentile_rank(probability, weight) * groups).astype(int), return_inverse=True
    )
    claims = np.bincount(group, weight)
    observed = np.bincount(group, weight * fraud) / claims
    spread = np.bincount(group, (weight * (fraud - observed[group])) ** 2)
    return {
        "claims": claims,
        "predicted": np.bincount(group, weight * probability) / claims,
        "observed": observed,
        "standard_error": np.sqrt(spread) / claims,
    }


def level_for_rate(log_odds: np.ndarray, weight: np.ndarray, rate: float) -> float:
    """The shift of the log-odds after which the average probability is `rate`."""
    shift = float(logit(rate) - np.average(log_odds, weights=weight))
    for _ in range(100):
        probability = sigmoid(log_odds + shift)
        excess = weight @ (probability - rate)
        step = float(np.clip(excess / (weight @ (probability * (1 - probability))), -1, 1))
        shift -= step
        if abs(step) < 1e-10:
            break
    return shift
