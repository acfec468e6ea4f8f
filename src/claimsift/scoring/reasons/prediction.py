"""The inputs that move a claim's amount most, or that speak most for its predicted class."""

import numpy as np

from claimsift.scoring.batch import Batch
from claimsift.scoring.inputs.features import Input
from claimsift.scoring.model_file.prediction_artifact import PredictionArtifact
from claimsift.scoring.reasons.fraud import MAX_REASONS, NO_REASON
from claimsift.scoring.reasons.value_names import format_value

# A part this small, in log units or as a share of the mean amount, is no reason.
_NEGLIGIBLE = 0.01


def explained_inputs(model: PredictionArtifact) -> list[Input]:
    """The model's inputs, and one for each text."""
    texts = (Input(name=name, kind="number", origin="text") for name in model.text_columns)
    return [*model.inputs, *texts]


def parts_of(model: PredictionArtifact, values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Claims × explained inputs: how far each moves the score of the claim's `chosen` output."""
    parts, count = np.zeros(values.shape), len(model.inputs)
    for output in np.unique(chosen).tolist():
        parts[chosen == output] = model.outputs[output].explain(values[chosen == output])
    by_text = parts[:, count:].reshape(len(parts), len(model.text_columns), len(model.outputs))
    # Rounding hides the last bits, which differ from batch to batch.
    return np.c_[parts[:, :count], by_text.sum(axis=2)].round(6)


def _column_facts(item: Input, batch: Batch, rows: np.ndarray, values: np.ndarray) -> list[str]:
    if item.origin == "link" and item.is_category:
        return [item.label] * len(rows)
    if item.is_category:
        column = batch.columns[item.name]
        spelt = (
            f'"{column.levels[code]}"' if code >= 0 else "blank" for code in column.values[rows]
        )
    else:
        blank = "none" if item.origin == "link" else "blank"
        spelt = (
            blank if value != value else format_value(value, item) for value in values.tolist()
        )
    return [f"{item.label} is {value}" for value in spelt]


def _text_facts(
    model: PredictionArtifact,
    text: int,
    batch: Batch,
    rows: np.ndarray,
    output: np.ndarray,
    up: np.ndarray,
) -> np.ndarray:
    """Quotes the phrase that moves each claim's `output` most, `up` or else down."""
    name, facts = model.text_columns[text], np.empty(len(rows), object)
    column = batch.columns[name]
    for place, rises in set(zip(output.tolist(), up.tolist(), strict=True)):
        scored = model.texts[text * len(model.outputs) + place]
        if not rises:
            scored = scored.model_copy(update={"weights": -scored.weights})
        among = (output == place) & (up == rises)
        phrases = zip(scored.phrases(column, rows[among]), column.missing[rows[among]], strict=True)
        facts[among] = [
            f'{name} says "{phrase}"'
            if phrase
            else f"{name} is blank"
            if blank
            else f"Wording of {name}"
            for phrase, blank in phrases
        ]
    return facts


def _effect(model: PredictionArtifact, part: float, output: int, unit: float) -> str:
    if model.target.classes:
        return f'points to "{model.target.classes[output]}"'
    if model.link == "identity":
        amount = format_value(float(f"{abs(part) * unit:.3g}"))
        return f"{'adds' if part > 0 else 'takes off'} {amount}"
    if part > np.log(2):
        return f"{np.exp(part):,.1f} times the amount"
    return (
        f"{'raises' if part > 0 else 'lowers'} the amount by {min(abs(np.expm1(part)), 0.99):.0%}"
    )


def reasons_for(
    model: PredictionArtifact,
    batch: Batch,
    values: np.ndarray,
    chosen: np.ndarray,
    time: np.ndarray,
) -> np.ndarray:
    """Claims × `MAX_REASONS` of texts, strongest first. Effects are against an average claim."""
    parts = parts_of(model, values, chosen)
    strength = parts if model.target.classes else np.abs(parts)
    best = np.argsort(-strength, axis=1, kind="stable")[:, :MAX_REASONS]
    best[np.take_along_axis(strength, best, axis=1) < _NEGLIGIBLE] = -1
    scale, texts = model.scale, np.full((len(values), MAX_REASONS), "", object)
    units = scale.level * scale.inflation.index(time) if scale else np.ones(len(values))
    for position, item in enumerate(explained_inputs(model)):
        rows, places = np.nonzero(best == position)
        part, output = parts[rows, position], chosen[rows]
        if item.origin == "text":
            facts = list(
                _text_facts(model, position - len(model.inputs), batch, rows, output, part > 0)
            )
        else:
            facts = _column_facts(item, batch, rows, values[rows, position])
        effects = zip(facts, part.tolist(), output.tolist(), units[rows].tolist(), strict=True)
        texts[rows, places] = [f"{fact} ({_effect(model, *effect)})" for fact, *effect in effects]
    texts[texts[:, 0] == "", 0] = NO_REASON
    return texts
