"""The base of everything that a model file holds: validated fields and plain arrays."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
)


def _fetch(value: Any, info: ValidationInfo) -> np.ndarray:
    """In a manifest an array is the name of its .npy member; the context holds the members."""
    if isinstance(value, str) and info.context is not None:
        value = info.context.get(value)
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise ValueError("expected an array of finite numbers")
    return np.ascontiguousarray(array)


def _deposit(array: np.ndarray, info: SerializationInfo) -> str:
    """The context maps each array's identity to its name and itself. A union may ask twice."""
    members: Any = info.context
    return str(members.setdefault(id(array), (f"arrays/{len(members)}.npy", array))[0])


Array = Annotated[np.ndarray, PlainValidator(_fetch), PlainSerializer(_deposit, when_used="json")]


class Stored(BaseModel):
    """A part of a model file. Its field names are the file format, so none is ever renamed.

    A new field needs a default that keeps older files as they were, and raises `FORMAT`.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        ignored_types=(cached_property,),
    )

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A changed copy forgets its cached properties, which pydantic would carry over."""
        copy = super().model_copy(update=update, deep=deep)
        if update:
            for name in copy.__dict__.keys() - type(self).model_fields.keys() - update.keys():
                del copy.__dict__[name]
        return copy
