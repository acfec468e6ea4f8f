"""Short tables that a user types as NAME=NUMBER."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from claimsift.actuarial.policies import number_in
from claimsift.errors import InputError
from claimsift.wording import setting

Pairs = Mapping[Any, float] | Sequence[str] | str


def read_pairs(pairs: Pairs, name: str, example: str) -> list[tuple[str, float]]:
    """Pairs from a mapping, or from texts that each hold one pair or several between commas."""
    if isinstance(pairs, Mapping):
        items = [f"{key}={value}" for key, value in pairs.items()]
    else:
        texts = [pairs] if isinstance(pairs, str) else pairs
        items = [item for text in texts for item in (text.split(",") if _is_list(text) else [text])]
    found = []
    for item in items:
        key, _, value = item.rpartition("=")
        number = number_in(value)
        if not key.strip() or number is None or not 0 <= number < math.inf:
            raise InputError(
                setting(name) + f' has "{item}", which is not of the form {example}.',
                "after each = write a number of 0 or more, without thousands separators.",
            )
        found.append((key.strip(), number))
    return found


def _is_list(text: str) -> bool:
    """A lone pair may have a comma in its name."""
    return text.count("=") > 1
