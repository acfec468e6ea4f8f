"""The result of a backtest: claims that were scored by models that had not seen them.

A round is one run of training, on its own earlier claims (its history). A stretch is the span of
time whose claims one or more rounds held out. A link is a column, such as a phone, whose shared
values tie claims together.
"""

from dataclasses import dataclass, fields, replace

import numpy as np

from claimsift.dataset.sample import weights_at_rate


@dataclass(frozen=True)
class Backtest:
    """The claims that the rounds held out and scored. Every array has one entry for each.

    Rounds have different models, so scores are compared as percentile ranks within a round.

    Attributes:
        rows: The claim's position among the labelled claims.
        stretch: The number of the stretch of time that it was judged in.
        fraud, weight, amount: Its outcome, how many claims it stands for, and its amount or NaN.
        log_odds: Its calibrated log-odds of fraud.
        risk: The rank of its probability of fraud.
        priority: The rank by which it is referred: that of its expected saving, if it has one.
        baseline: Its rank by the lookup table that the model is compared with.
        halved: Its rank by a fit on half of the round's history.
        history: The number of outcomes that its round trained on. Young ones count in part.
        refer: Whether the round's own cutoff referred it.
        planned: The share of claims that this cutoff was meant to refer.
        training_loss: The round's log loss on its own history, as a share of the loss of giving
            every claim the average.
        without_text, priority_without_text: `risk` and `priority` if no column is named as a text.
        without_either, priority_without_either: The same if none is named as a text or a link.
        checked: Whether its outcome is known. If only some claims were checked, the others count
            as honest until `partial.scenarios` fills them in, and the next four fields apply.
        picked: Whether it was picked for its check, usually by a person, and not passed over.
        picking: Its log-odds of being picked.
        would_be_picked: The chance that people would have picked it, if they never got to see it.
        if_picked: Its log-odds of fraud if it is picked.
    """

    rows: np.ndarray
    stretch: np.ndarray
    fraud: np.ndarray
    weight: np.ndarray
    amount: np.ndarray
    log_odds: np.ndarray
    risk: np.ndarray
    priority: np.ndarray
    baseline: np.ndarray
    halved: np.ndarray
    history: np.ndarray
    refer: np.ndarray
    planned: np.ndarray
    training_loss: np.ndarray
    without_text: np.ndarray
    priority_without_text: np.ndarray
    without_either: np.ndarray
    priority_without_either: np.ndarray
    checked: np.ndarray
    picked: np.ndarray
    picking: np.ndarray
    would_be_picked: np.ndarray
    if_picked: np.ndarray

    def take(self, chosen: np.ndarray) -> "Backtest":
        """Return the claims that a mask or an array of positions selects."""
        return Backtest(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def stretches(self) -> list["Backtest"]:
        """The backtest split by stretch of time, the earliest first."""
        return [self.take(self.stretch == stretch) for stretch in np.unique(self.stretch)]

    @property
    def fraud_rate(self) -> float:
        """The weighted share of frauds among the claims."""
        return float(np.average(self.fraud, weights=self.weight))

    def at_rate(self, rate: float) -> "Backtest":
        """Return the backtest with its frauds reweighted to be this share of the claims."""
        return replace(self, weight=weights_at_rate(self.fraud, self.weight, rate))
