"""Settings from flags, keyword arguments or a TOML file, checked before any work starts."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from claimsift.errors import InputError, nearest_hint


def _underscored(given: Mapping[str, Any]) -> dict[str, Any]:
    return {str(key).lower().replace("-", "_"): value for key, value in given.items()}


class Config(BaseModel):
    """The base of all settings. A key may be spelt review-cost or review_cost."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _underscores(cls, given: Any) -> Any:
        return _underscored(given) if isinstance(given, Mapping) else given


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


# A cell such as 1 or true needs no quotes in TOML.
TextSetting = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, int | float) else v)]
TextListSetting = Annotated[tuple[TextSetting, ...], BeforeValidator(as_list)]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"{path} could not be read: {error.strerror}.", "check the path."
        ) from error
    except ValueError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}.",
            'save it as UTF-8, with text in straight quotes: target = "fraud".',
        ) from error


def _keys(annotation: Any) -> Iterator[str]:
    """The field names of a model, and of all models inside it."""
    inner = get_args(annotation)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield from annotation.model_fields
        inner = tuple(field.annotation for field in annotation.model_fields.values())
    for part in inner:
        yield from _keys(part)


Checked = TypeVar("Checked", bound=BaseModel)


def validate_settings(
    schema: type[Checked], given: Mapping[str, Any], source: str = "Settings"
) -> Checked:
    """`given` as `schema`, or an error that names the first wrong key and the nearest right one."""
    try:
        return schema.model_validate(given)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
        raise cause from None
    where = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        wrong, *above = (part for part in reversed(fault["loc"]) if isinstance(part, str))
        holder = schema.model_fields.get(above[-1]) if above else None
        known = _keys(holder.annotation) if holder else schema.model_fields
        raise InputError(f'{source}: there is no key "{where}".', nearest_hint(wrong, known))
    problem = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    shown = f" is {fault['input']!r}" if isinstance(fault["input"], str | int | float) else ""
    raise InputError(
        f"{source}: {where}{shown}{': ' * bool(where)}{problem[0].lower()}{problem[1:]}.",
        "correct that setting. The docs and the command's help say what each one takes.",
    )


def load_settings(
    schema: type[Checked], config: str | os.PathLike[str] | None, flags: Mapping[str, Any]
) -> Checked:
    """The settings of a TOML file, if there is one, overruled by the flags that were given."""
    given = {key: value for key, value in flags.items() if value is not None}
    if config is None:
        return validate_settings(schema, given)
    return validate_settings(schema, _underscored(read_toml(Path(config))) | given, str(config))
