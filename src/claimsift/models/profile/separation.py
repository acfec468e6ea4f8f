"""The smooth, penalised measure of how well two profiles separate the classes.

A class's profile is a few prototypes (typical claims) and a weight for each group of columns, where
a group encodes one column of the user's file. `groups` has each column's group. A claim's distance
from a profile is its weighted squared distance to the nearest prototype. The honest class comes
first. An anchor is where a prototype starts.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_softmax

# Penalties, in units of one claim's log loss, before the estimator's `penalty` multiplies them.
_EVEN_WEIGHTS = 2.0  # On unequal weights within a class.
_LIKE_WEIGHTS = 5.0  # On differences between the two classes' weights.
_ANCHOR = 300.0  # On a prototype's squared distance from its anchor.
_SCALE = 1.0  # On the scale of the distances.
# The nearest prototype is a soft minimum, this many log odds wide, so that the loss is smooth.
_SOFTNESS = 0.25

# The sign with which each class's distance enters the score: honest, then fraud.
_SIDES = np.array([[1.0], [-1.0]])


@dataclass(frozen=True)
class ClassClaims:
    """The distinct claims of one class, and how many claims each stands for."""

    rows: np.ndarray
    counts: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        """The mean claim of the class."""
        return np.average(self.rows, axis=0, weights=self.counts)


class Separation:
    """The log loss of scale·(honest distance − fraud distance) + offset, classes counting equally.

    Penalties hold each class's weights near even and near the other's, the scale low, and each
    prototype near its anchor, so that it stays a typical claim. A point packs the log scale, the
    offset, the weights' logits and the prototypes' moves from their anchors.
    """

    def __init__(self, classes: list[ClassClaims], groups: np.ndarray, penalty: float) -> None:
        self.groups = groups
        # The products are bound by memory, and the fit needs few digits.
        self.rows = np.vstack([claims.rows for claims in classes], dtype=np.float32)
        order = np.argsort(groups, kind="stable")
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        # Claims × groups: the sum of each claim's squared values in each group of columns.
        self.squares = np.add.reduceat(self.rows.take(order, axis=1) ** 2, starts, axis=1)
        self.signs = np.repeat([-1.0, 1.0], [len(claims.rows) for claims in classes])
        shares = [claims.counts / claims.counts.sum() for claims in classes]
        self.shares = np.concatenate(shares) / 2
        # As many balanced claims would hold as much evidence: the rarer class limits it.
        self.evidence = 4 / sum(1 / claims.counts.sum() for claims in classes)
        self.penalty = penalty / self.evidence
        # Moves are measured in a unit that gives them about the curvature of the weights.
        self.stride = (1 + 100 * self.penalty * _ANCHOR) ** -0.5

    def unpack(
        self, point: np.ndarray, anchors: np.ndarray
    ) -> tuple[float, float, np.ndarray, np.ndarray]:
        """Return the scale, offset, log weights and prototypes that `point` packs."""
        logits, moves = point[2 : -anchors.size], point[-anchors.size :]
        prototypes = anchors + self.stride * moves.reshape(anchors.shape)
        return np.exp(point[0]), point[1], log_softmax(logits.reshape(2, -1), axis=1), prototypes

    def loss(self, point: np.ndarray, anchors: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the penalised loss at `point`, and its gradient. `d_x` is the derivative by x."""
        scale, offset, log_weights, prototypes = self.unpack(point, anchors)
        weights = np.exp(log_weights)
        value, d_offset, d_log_weight, d_prototype = self._log_loss(
            scale * weights, prototypes, offset
        )
        moves = prototypes - anchors
        contrast = log_weights[0] - log_weights[1]
        unevenness = -(log_weights + np.log(len(contrast))).sum()
        value += self.penalty * (
            _EVEN_WEIGHTS * unevenness
            + _LIKE_WEIGHTS * contrast @ contrast
            + _ANCHOR * (moves**2).sum()
            + _SCALE * scale
        )
        d_scale = d_log_weight.sum() + self.penalty * _SCALE * scale
        d_log_weight += self.penalty * (2 * _LIKE_WEIGHTS * _SIDES * contrast - _EVEN_WEIGHTS)
        d_logit = d_log_weight - weights * d_log_weight.sum(axis=1, keepdims=True)
        d_move = self.stride * (d_prototype + 2 * self.penalty * _ANCHOR * moves)
        return value, np.concatenate([[d_scale, d_offset], d_logit.ravel(), d_move.ravel()])

    def _log_loss(
        self, strengths: np.ndarray, prototypes: np.ndarray, offset: float
    ) -> tuple[float, float, np.ndarray, np.ndarray]:
        """Return the loss, and its gradients for the offset, log strengths and prototypes.

        `strengths` are the weights times the scale, as classes × groups.
        """
        # A distance Σ m·(x − p)² expands to Σ m·x² − (2·Σ m·p·x − Σ m·p²). The bracket is the
        # `closeness`, as classes × prototypes × claims. The first part goes into `lengths`.
        metric = strengths[:, None, self.groups]
        weighted = metric * prototypes
        flat = (2 * weighted).reshape(-1, weighted.shape[2]).astype(np.float32)
        products = np.array([self.rows @ vector for vector in flat])
        closeness = products.reshape(2, weighted.shape[1], -1)
        closeness = closeness - (weighted * prototypes).sum(axis=2, keepdims=True)
        # A soft maximum over the prototypes, by log-sum-exp. `members` has each prototype's weight
        # in it.
        closest = closeness.max(axis=1)
        members = np.exp(np.maximum((closeness - closest[:, None]) / _SOFTNESS, -30))
        total = members.sum(axis=1)
        closest += _SOFTNESS * np.log(total)
        lengths = self.squares @ (strengths[0] - strengths[1]).astype(np.float32)
        margins = self.signs * (lengths - closest[0] + closest[1] + offset)
        wrong = expit(-np.clip(margins, -30, 30))
        value = self.shares @ (np.maximum(-margins, 0) + np.log1p(np.exp(-np.abs(margins))))

        # The derivative of the loss by each claim's score. The lines below apply the chain rule to
        # it.
        slopes = -self.signs * self.shares * wrong
        members *= (_SIDES * slopes / total)[:, None]
        mass = members.sum(axis=2, keepdims=True)
        flat = members.reshape(-1, len(slopes)).astype(np.float32)
        sums = np.array([vector @ self.rows for vector in flat]).reshape(prototypes.shape)
        d_column = (prototypes * (mass * prototypes - 2 * sums)).sum(axis=1)
        d_strength = np.array([np.bincount(self.groups, vector) for vector in d_column])
        d_strength += _SIDES * (slopes.astype(np.float32) @ self.squares)
        d_prototype = 2 * metric * (mass * prototypes - sums)
        return value, slopes.sum(), d_strength * strengths, d_prototype
