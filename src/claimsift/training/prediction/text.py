"""A text's scores: one for the amount, or one for each class, from a linear model of its terms."""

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
from claimsift.training.prediction.claims import SettledClaims, sampled

_MAX_CLAIMS, _FOLDS, _MAX_STEPS = 40_000, 5, 60
_PENALTY_OF_CLASSES, _PENALTY_OF_AMOUNTS = 0.8, 5.0
_PRIOR_TEXTS, _SPREAD_OF_PARTS = 3.0, 2.0


def _spread(design: TextDesign, marks: np.ndarray, used: np.ndarray) -> np.ndarray:
    """How freely each term's weights may grow: the more, the less usual its texts' classes are."""
    counts, usual = design.holds.T @ (marks * used[:, None]), marks[used].mean(axis=0)
    texts = counts.sum(axis=1)
    shares = (counts + _PRIOR_TEXTS * usual) / (texts[:, None] + _PRIOR_TEXTS)
    spread = np.sqrt(rel_entr(shares, usual).sum(axis=1).clip(0))
    # Parts of words also serve the typos and inflections that are too rare to be terms.
    of_parts = [_SPREAD_OF_PARTS if term.startswith(PART_MARK) else 1 for term in design.terms]
    return spread * of_parts * texts.sum() / (spread @ texts or 1)


def _fit(design: TextDesign, wanted: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Terms × outputs, by multinomial logistic or ridge regression on the `used` texts."""
    shape, has_classes = (len(design.terms), wanted.shape[1]), wanted.shape[1] > 1
    spread = _spread(design, wanted, used)[:, None] if has_classes else 1.0
    of_texts, wanted = sparse.csr_array(design.of_texts[used]), wanted[used]
    level = np.log(wanted.mean(axis=0) + 1e-4) if has_classes else wanted.mean()
    penalty = _PENALTY_OF_CLASSES if has_classes else _PENALTY_OF_AMOUNTS

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = flat.reshape(shape)
        scores = level + of_texts @ (design.of_tokens @ (spread * scaled))
        fitted = softmax(scores) if has_classes else scores
        error = fitted - wanted
        value = -np.sum(wanted * np.log(fitted)) if has_classes else np.sum(error**2) / 2
        slope = spread * (design.of_tokens.T @ (of_texts.T @ error)) + penalty * scaled
        return value + penalty / 2 * flat @ flat, slope.ravel()

    options = {"maxiter": _MAX_STEPS, "ftol": 1e-5, "maxcor": 5}
    found = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options)
    return spread * found.x.reshape(shape)


def _cross_fit(column: Column, wanted: np.ndarray, seed: int) -> tuple[list[TextModel], np.ndarray]:
    """The models of a text, and each claim's scores from a fit that did not see it."""
    rows = np.flatnonzero(~column.missing)
    rows = rows[sampled(len(rows), _MAX_CLAIMS, seed)]
    tokens = tokenise(texts_at(column, rows))
    design, fold = text_design(tokens), np.random.default_rng(seed).permutation(len(rows)) % _FOLDS
    weights = np.zeros((len(design.terms), wanted.shape[1]))
    unseen = np.zeros((len(rows), wanted.shape[1]))
    if design.terms:
        for inside in (fold == each for each in range(_FOLDS)):
            weights = _fit(design, wanted[rows], ~inside)
            unseen[inside] = design.of_texts[inside] @ (design.of_tokens @ weights)
        weights = _fit(design, wanted[rows], fold >= 0)
    terms = np.frombuffer("".join(f"{term}\n" for term in design.terms).encode(), np.uint8)
    models = [TextModel(column=column.name, terms=terms, weights=each) for each in weights.T]
    scores, others = np.empty(wanted.shape), np.setdiff1d(np.arange(len(wanted)), rows)
    scores[rows] = np.where(tokens.words[:, None] > 0, unseen, np.nan)
    scores[others] = scores_of_texts(models, column.take(others))
    return models, scores


def fit_texts(claims: SettledClaims, seed: int) -> tuple[list[TextModel], Features]:
    """The models of the claims' texts, and the claims' inputs followed by those models' scores."""
    if claims.kind.classes:
        wanted = np.eye(claims.kind.outputs)[claims.target.astype(np.intp)]
    else:
        size = (
            np.quantile(np.abs(claims.target[claims.target != 0]), 0.25)
            if claims.target.any()
            else 1
        )
        wanted = np.arcsinh(claims.target / size)[:, None]
    models: list[TextModel] = []
    features = claims.features
    for column in claims.texts:
        found, scores = _cross_fit(column, wanted, seed)
        inputs = [Input(name=column.name, kind="number", origin="text")] * len(found)
        models, features = [*models, *found], features.with_inputs(inputs, list(scores.T))
    return models, features
