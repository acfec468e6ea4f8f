"""Naive Bayes: each column's evidence, added up as if the columns were independent."""

import numpy as np
from sklearn.naive_bayes import MultinomialNB

from claimsift.evaluation.probability import logit
from claimsift.models.encodings.ranges import indicator_encoding
from claimsift.models.family import Design, Family, LearnedClassifier, Settings, number
from claimsift.scoring.model_file.scorers.linear import Linear


def prior_log_odds(design: Design) -> float:
    return float(logit(np.average(design.fraud, weights=design.weight)))


def counted_evidence(marks: np.ndarray, design: Design, smoothing: float) -> np.ndarray:
    """Each value's log likelihood ratio. A blank has no mark, and so is counted nowhere."""
    if marks.shape[1] == 1:
        # A category with many values comes as its evidence already.
        return np.ones(1)
    model = MultinomialNB(alpha=smoothing).fit(marks, design.fraud, design.weight)
    return model.feature_log_prob_[1] - model.feature_log_prob_[0]


def _learn(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    ends = np.cumsum([term.width for term in design.terms])
    columns = np.split(design.values, ends[:-1], axis=1)
    evidence = [counted_evidence(marks, design, settings["smoothing"]) for marks in columns]
    scorer = Linear(coefficients=np.concatenate(evidence), intercept=prior_log_odds(design))
    return LearnedClassifier(scorer.score, lambda: scorer)


NAIVE_BAYES = Family(
    "naive-bayes",
    indicator_encoding,
    _learn,
    parameters={"smoothing": number(1.0, 1e-6, 1e6)},
    tuning=({}, {"smoothing": 0.2}, {"smoothing": 5.0}),
    fraud_weights=(1.0, "balanced"),
    most_claims=100_000,
)
