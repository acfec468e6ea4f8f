"""Parse settings that users type as a share ("10%", 0.1) or as a count of claims ("400")."""

import math
import re

from claimsift.errors import InputError
from claimsift.wording import Text, setting


def parse_share(value: str | float, name: Text) -> float:
    """Parse "45%", "0.45" or "0,45" as a number from 0 to 1. An error calls the setting `name`."""
    text = str(value).strip().replace(",", ".")
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = math.nan
    if not 0 <= share <= 1:
        raise InputError(
            name + f' is "{value}", and must be a share from 0 to 1.', "write it as 10% or 0.1."
        )
    return share


def _count_or_share(value: str | float) -> int | float | None:
    """Return a count ("400") as an int, a share ("10%", 0.1, 1.0) as a float, or else None."""
    text = str(value).strip()
    # Digits alone, or grouped in thousands by commas.
    if re.fullmatch(r"[0-9]{1,12}|[1-9][0-9]{0,2}(,[0-9]{3}){1,3}", text):
        return int(text.replace(",", ""))
    if isinstance(value, float) and value > 1 and value.is_integer():
        return int(value)
    try:
        # "1.000" is refused: it means a thousand claims in some countries, and 100% in others.
        return None if text == "1.000" else parse_share(value, name="")
    except InputError:
        return None


def parse_capacity(value: str | float) -> int | float:
    """Parse how many claims can be investigated: a count as an int, or a share as a float."""
    if not (capacity := _count_or_share(value)):
        raise InputError(
            setting("capacity") + f' is "{value}".',
            "give a share of the claims above 0, such as 10%, or a count, such as 400.",
        )
    return capacity


def parse_audit(value: str | float) -> int | float:
    """Parse the size of a random audit: a count of 2 or more as an int, or a share as a float.

    An audit checks claims that were not referred for investigation. 1 is a share: all of them.
    """
    if (size := _count_or_share(value)) is None:
        raise InputError(
            setting("audit") + f' is "{value}".',
            "give a share of the unreferred claims, such as 2%, or a count, such as 50.",
        )
    return size if size >= 2 else float(size)
