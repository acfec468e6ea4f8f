"""Naive Bayes: each column's evidence, added up as if the columns were independent.

Numbers are cut into ranges, and each input column is encoded by one term, with an indicator for
each value or range. `smoothing` is added to every count.

A `Design` holds the encoded training claims, with their labels and weights. A fit returns `decide`,
which scores encoded claims, and `export`, which gives the model as plain arrays. Training tries
each of a family's `tuning` settings and `fraud_weights` (how many times a fraud counts), and fits
on a sample if there are more than `most_claims` claims.
"""

import numpy as np
from sklearn.naive_bayes import MultinomialNB

from claimsift.models.encodings.ranges import indicator_encoding
from claimsift.models.family import Design, Family, LearnedClassifier, Settings, number
from claimsift.scoring.model_file.scorers.linear import Linear


def counted_evidence(indicators: np.ndarray, design: Design, smoothing: float) -> np.ndarray:
    """Return the coefficients of an input's columns: each indicator's log likelihood ratio."""
    if indicators.shape[1] == 1:
        # A category with many values is encoded as one column of ratios, which 1 passes through.
        return np.ones(1)
    # A blank sets no indicator, and so is not counted.
    model = MultinomialNB(alpha=smoothing).fit(indicators, design.fraud, design.weight)
    return model.feature_log_prob_[1] - model.feature_log_prob_[0]


def _learn(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    """Add up each input's log likelihood ratios, in one linear scorer."""
    ends = np.cumsum([term.width for term in design.terms])
    columns = np.split(design.values, ends[:-1], axis=1)
    evidence = [counted_evidence(block, design, settings["smoothing"]) for block in columns]
    scorer = Linear(coefficients=np.concatenate(evidence), intercept=design.prior_log_odds)
    return LearnedClassifier(decide=scorer.score, export=lambda: scorer)


NAIVE_BAYES = Family(
    name="naive-bayes",
    encode=indicator_encoding,
    learn=_learn,
    parameters={"smoothing": number(default=1.0, low=1e-6, high=1e6)},
    tuning=({}, {"smoothing": 0.2}, {"smoothing": 5.0}),
    fraud_weights=(1.0, "balanced"),
    most_claims=100_000,
)
