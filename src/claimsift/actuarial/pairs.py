"""Parse the short tables that a user types as NAME=NUMBER."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from claimsift.actuarial.policies import parse_number
from claimsift.errors import InputError
from claimsift.wording import setting

Pairs = Mapping[Any, float] | Sequence[str] | str


def read_pairs(pairs: Pairs, name: str, example: str) -> list[tuple[str, float]]:
    """Return (name, number) pairs from a mapping, or from texts such as "a=1" and "a=1,b=2".

    An error names the setting `name`, and shows `example` as the right form.
    """
    if isinstance(pairs, Mapping):
        items = [f"{key}={value}" for key, value in pairs.items()]
    else:
        items = []
        for text in [pairs] if isinstance(pairs, str) else pairs:
            # A lone pair may have a comma in its name.
            items += text.split(",") if text.count("=") > 1 else [text]
    parsed = []
    for item in items:
        key, _, value = item.rpartition("=")
        number = parse_number(value)
        if not key.strip() or number is None or not 0 <= number < math.inf:
            raise InputError(
                setting(name) + f' has "{item}", which is not of the form {example}.',
                "after each = write a number of 0 or more, without thousands separators.",
            )
        parsed.append((key.strip(), number))
    return parsed
