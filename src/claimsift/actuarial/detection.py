"""Find today's detection rate: the share of frauds that are caught."""

from pathlib import Path

from claimsift.errors import InputError
from claimsift.wording import setting


def current_detection_rate(stated: str | None, model: Path | None) -> str | float | None:
    """Return the `stated` rate or a saved model's forecast recall, or None if neither is given.

    A `stated` rate is returned as it was typed, such as "45%", for the caller to parse.
    """
    if model is None:
        return stated
    if stated is not None:
        raise InputError(
            setting("detection") + " and " + setting("model") + " each set the detection rate.",
            "keep one.",
        )
    from claimsift.scoring.model_file.storage import load_forecast

    recall = load_forecast(model).get("recall")
    if recall is None:
        raise InputError(
            f"{model} holds no forecast of its recall.",
            "pass " + setting("detection") + " instead.",
        )
    return recall.value
