"""Every name that `--model` takes."""

from claimsift.errors import InputError, nearest_hint
from claimsift.models.families.lightgbm_trees import BOOSTING, FOREST
from claimsift.models.families.logistic import LOGISTIC
from claimsift.models.family import Family

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        LOGISTIC,
        FOREST,
        BOOSTING,
    )
}

# What `average` averages, and what `train` compares when no model is named.
DEFAULT_MEMBERS = ("logistic", "forest", "boosting")
MODEL_NAMES = (*FAMILIES, "average")


def model_name(name: str) -> str:
    """The registry's spelling of a name that a user gave."""
    spelled = name.strip().lower().replace("_", "-")
    if spelled not in MODEL_NAMES:
        raise InputError(f'There is no model "{name}".', nearest_hint(name, MODEL_NAMES))
    return spelled
