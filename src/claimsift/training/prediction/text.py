"""Turn a column of free text into scores: one for an amount, or one for each class.

Each score comes from a linear model of the text's terms, which are words and parts of words.

A token is a word as it is written. A `TextDesign` holds the matrix of texts × terms as the product
of `of_texts` (texts × tokens) and `of_tokens` (tokens × terms), and `holds` marks the terms that
each text has.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import rel_entr

from claimsift.models.text import TextDesign, text_design
from claimsift.reading.columns.column import Column
from claimsift.scoring.inputs.features import Features, Input
from claimsift.scoring.inputs.text import PART_MARK, TextModel, texts_at, tokenise
from claimsift.scoring.inputs.text_scores import scores_of_texts
from claimsift.scoring.model_file.prediction_artifact import softmax
from claimsift.training.prediction.claims import SettledClaims, sample_positions

# A text's model is fitted on a random sample of at most this many claims.
_MAX_CLAIMS = 40_000
_FOLDS = 5
# The most iterations of the L-BFGS optimiser.
_MAX_STEPS = 60
# The strength of the ridge penalty on the terms' weights, for classes and for amounts.
_CLASS_PENALTY = 0.8
_AMOUNT_PENALTY = 5.0
# A term's class shares are smoothed as if this many more texts had the overall shares.
_PRIOR_TEXTS = 3.0
# The weights of parts of words may grow this many times as freely as those of whole words.
_WORD_PART_SCALE = 2.0


def _term_scales(design: TextDesign, one_hot: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Return a scale for each term's weights. A larger scale means a weaker penalty.

    It grows with the Kullback-Leibler divergence of the classes of the term's texts from those of
    all texts. Only the texts that the mask `used` marks are counted.

    `one_hot` is texts × classes.
    """
    counts, overall_shares = design.holds.T @ (one_hot * used[:, None]), one_hot[used].mean(axis=0)
    texts = counts.sum(axis=1)
    shares = (counts + _PRIOR_TEXTS * overall_shares) / (texts[:, None] + _PRIOR_TEXTS)
    scales = np.sqrt(rel_entr(shares, overall_shares).sum(axis=1).clip(0))
    # Parts of words also serve the typos and inflections that are too rare to be terms.
    boosts = [_WORD_PART_SCALE if term.startswith(PART_MARK) else 1 for term in design.terms]
    # Before the boosts, the mean scale is 1 when terms are weighted by their numbers of texts.
    return scales * boosts * texts.sum() / (scales @ texts or 1)


def _fit_weights(design: TextDesign, targets: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Return the weights (terms × outputs) of a fit on the texts that the mask `used` marks.

    The fit is a multinomial logistic regression for several outputs, and a ridge regression for
    one.
    """
    shape, has_classes = (len(design.terms), targets.shape[1]), targets.shape[1] > 1
    scales = _term_scales(design, targets, used)[:, None] if has_classes else 1.0
    text_tokens, targets = sparse.csr_array(design.of_texts[used]), targets[used]
    intercept = np.log(targets.mean(axis=0) + 1e-4) if has_classes else targets.mean()
    penalty = _CLASS_PENALTY if has_classes else _AMOUNT_PENALTY

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the penalised loss and its gradient, for flattened weights before scaling."""
        scaled = flat.reshape(shape)
        scores = intercept + text_tokens @ (design.of_tokens @ (scales * scaled))
        fitted = softmax(scores) if has_classes else scores
        error = fitted - targets
        value = -np.sum(targets * np.log(fitted)) if has_classes else np.sum(error**2) / 2
        gradient = scales * (design.of_tokens.T @ (text_tokens.T @ error)) + penalty * scaled
        return value + penalty / 2 * flat @ flat, gradient.ravel()

    options = {"maxiter": _MAX_STEPS, "ftol": 1e-5, "maxcor": 5}
    result = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options)
    return scales * result.x.reshape(shape)


def _cross_fit(
    column: Column, targets: np.ndarray, seed: int
) -> tuple[list[TextModel], np.ndarray]:
    """Return a text column's model for each output, and scores as claims × outputs.

    Each claim's scores come from a fit that did not see it. They are NaN if it has no words.
    """
    rows = np.flatnonzero(~column.missing)
    rows = rows[sample_positions(len(rows), _MAX_CLAIMS, seed)]
    tokens = tokenise(texts_at(column, rows))
    design, fold = text_design(tokens), np.random.default_rng(seed).permutation(len(rows)) % _FOLDS
    weights = np.zeros((len(design.terms), targets.shape[1]))
    held_out_scores = np.zeros((len(rows), targets.shape[1]))
    if design.terms:
        for number in range(_FOLDS):
            in_fold = fold == number
            weights = _fit_weights(design, targets[rows], ~in_fold)
            held_out_scores[in_fold] = design.of_texts[in_fold] @ (design.of_tokens @ weights)
        weights = _fit_weights(design, targets[rows], used=np.ones(len(rows), bool))
    # A model stores its terms as the bytes of one text, with a term on each line.
    terms = np.frombuffer("".join(f"{term}\n" for term in design.terms).encode(), np.uint8)
    models = [TextModel(column=column.name, terms=terms, weights=output) for output in weights.T]
    scores, others = np.empty(targets.shape), np.setdiff1d(np.arange(len(targets)), rows)
    scores[rows] = np.where(tokens.words[:, None] > 0, held_out_scores, np.nan)
    scores[others] = scores_of_texts(models, column.take(others))
    return models, scores


def fit_texts(
    claims: SettledClaims, targets: np.ndarray, seed: int
) -> tuple[list[TextModel], Features]:
    """Fit the models of the claims' texts to `targets`, which is claims × outputs.

    Return a model for each text column and output, and the claims' inputs followed by the
    cross-validated scores of those models.
    """
    models: list[TextModel] = []
    features = claims.features
    for column in claims.texts:
        column_models, scores = _cross_fit(column, targets, seed)
        inputs = [Input(name=column.name, kind="number", origin="text")] * len(column_models)
        models += column_models
        features = features.with_inputs(inputs, list(scores.T))
    return models, features
