"""What `train` can be told about amounts and classes."""

import os
from collections.abc import Mapping
from typing import Any, Self

from pydantic import ConfigDict, Field, model_validator

from claimsift.config import Config, load_settings
from claimsift.dataset.settings import ClaimSettings, TaskName
from claimsift.errors import InputError
from claimsift.models.methods.registry import method_name
from claimsift.training.settings import TrainSettings
from claimsift.wording import setting


class PredictionSettings(ClaimSettings):
    model: str | None = None
    period_claims: int | None = Field(None, ge=1, le=10**10)
    seed: int = Field(0, ge=0, lt=2**31)
    jobs: int | None = Field(None, ge=1)
    scheduler: str | None = None

    @model_validator(mode="after")
    def _names_a_method(self) -> Self:
        if self.model is not None:
            method_name(self.task, self.model)
        return self


_OF_FRAUD = TrainSettings.model_fields.keys() - PredictionSettings.model_fields.keys()
_OF_FRAUD |= {"positive", "investigated", "amount"}


class _Given(Config):
    model_config = ConfigDict(extra="allow")

    task: TaskName = "fraud"


def training_settings(
    config: str | os.PathLike[str] | None, flags: Mapping[str, Any]
) -> TrainSettings | PredictionSettings:
    """The settings of `train`, of the type that their task takes."""
    given = load_settings(_Given, config, flags)
    if given.task == "fraud":
        return load_settings(TrainSettings, config, flags)
    if wrong := sorted(_OF_FRAUD & set(given.model_extra or ())):
        raise InputError(
            setting(wrong[0])
            + " is for fraud models, and not for "
            + setting("task", given.task)
            + ".",
            "leave it out.",
        )
    return load_settings(PredictionSettings, config, flags)
