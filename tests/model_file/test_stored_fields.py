"""Holds the stored fields to the list saved for each format.

After raising FORMAT, run this file as a script to save the new format's list.
"""

import dataclasses
from pathlib import Path
from typing import Annotated, Literal, get_args, get_origin, get_type_hints

import pytest
from pydantic import BaseModel

from claimsift.scoring.model_file.archive import FORMAT
from claimsift.scoring.model_file.history_file import HISTORY_KEY, LinkHistory
from claimsift.scoring.model_file.storage import MODEL_TYPES

RELEASED = Path(__file__).parents[1] / "formats"


def stored_fields(annotation, path):
    """A line for each field, and for each value that a literal may have."""
    origin, fields = get_origin(annotation), {}
    if origin is Literal:
        yield from (f"{path} = {value}" for value in get_args(annotation))
    elif origin is not None:
        for part in get_args(annotation)[: 1 if origin is Annotated else None]:
            yield from stored_fields(part, path)
    elif dataclasses.is_dataclass(annotation):
        fields = get_type_hints(annotation)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {name: field.annotation for name, field in annotation.model_fields.items()}
        for tag in fields.keys() & {"kind", "op"}:
            if isinstance(default := annotation.model_fields[tag].default, str):
                path += f"[{default}]"
    for name, part in fields.items():
        yield f"{path}.{name}"
        yield from stored_fields(part, f"{path}.{name}")


def current():
    kinds = {**MODEL_TYPES, HISTORY_KEY: LinkHistory}
    return sorted({line for key, kind in kinds.items() for line in stored_fields(kind, key)})


def saved(number):
    return (RELEASED / str(number) / "fields.txt").read_text("utf-8").splitlines()


def test_a_new_field_or_kind_raises_the_format():
    assert current() == saved(FORMAT), "raise FORMAT, and save a new list; never edit a saved one"


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_every_field_of_a_released_format_is_still_read(number):
    assert set(saved(number)) <= set(current())


if __name__ == "__main__":
    (RELEASED / str(FORMAT)).mkdir(exist_ok=True)
    with (RELEASED / str(FORMAT) / "fields.txt").open("x", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in current())
