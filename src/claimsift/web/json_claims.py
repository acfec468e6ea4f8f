"""From the body of a request to its claims, with all that JSON can hold and a claim cannot."""

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from claimsift.errors import InputError
from claimsift.reading.cells.names import loose_name
from claimsift.web.documents import TooLarge

_SHAPE = 'send {"claims": [{"column": value, …}, …]} as UTF-8. /openapi.json lists the columns.'
_ONCE = "give each column once."
_SURROGATE = re.compile("[\ud800-\udfff]")
_TWICE = object()


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object with repeated names marked, where `json` would keep the last value."""
    found = dict(pairs)
    if len(found) < len(pairs):
        found |= {name: _TWICE for name, n in Counter(name for name, _ in pairs).items() if n > 1}
    return found


def _fault(value: object) -> tuple[str, str] | None:
    if value is _TWICE:
        return "is given twice", _ONCE
    if isinstance(value, float) and not math.isfinite(value):
        return "is not a finite number", "send null for a blank."
    if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value):
        return "holds half of a character", "look for text that was cut inside a surrogate pair."
    return None


def _fault_within(value: object) -> tuple[str, str] | None:
    """Return a fault of a value, or of anything in an array or object at any depth."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, list | dict):
            pending += item.values() if isinstance(item, dict) else item
        elif fault := _fault(item):
            return fault
    return None


def parsed_json(body: bytes) -> object:
    try:
        return json.loads(body, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, character {error.colno}"
        raise InputError(f"The body is not JSON ({error.msg}: {place}).", _SHAPE) from error
    except UnicodeDecodeError as error:
        raise InputError("The body is not UTF-8.", _SHAPE) from error
    except ValueError as error:
        raise InputError("The body has a number of thousands of digits.", _SHAPE) from error
    except RecursionError as error:
        raise InputError("The body is nested too deeply.", _SHAPE) from error


def _check_spellings(keys: Sequence[str], names: Sequence[str], index: int) -> None:
    """Refuse a claim that has one column under two spellings, such as "AGE" and "age"."""
    given, needed = Counter(map(loose_name, keys)), Counter(map(loose_name, names))
    for name in names:
        if given[loose := loose_name(name)] > needed[loose]:
            spelt = " and ".join([f'"{key[:60]}"' for key in keys if loose_name(key) == loose][:2])
            message = f'Claim {index}: "{name}" is given twice, as {spelt}.'
            raise InputError(message, _ONCE, name, index)


def claims_in(body: bytes, names: Sequence[str], most: int) -> list[dict[str, Any]]:
    """The claims of a request. Fields other than the model's columns, `names`, are not checked."""
    request = parsed_json(body)
    if not isinstance(request, dict) or not isinstance(claims := request.get("claims"), list):
        raise InputError('The body needs one list named "claims".', _SHAPE)
    if unknown := next(iter(request.keys() - {"claims"}), None):
        raise InputError(f'The body has "{unknown[:60]}", which is not a setting.', _SHAPE)
    if len(claims) > most:
        raise TooLarge(
            f"The request has {len(claims):,} claims, and the limit is {most:,}.",
            "split it, or start the server with a higher --max-claims.",
        )
    needed = {loose_name(name): name for name in names}
    checked: set[tuple[str, ...]] = set()
    for index, claim in enumerate(claims):
        if not isinstance(claim, dict):
            raise InputError(f"Claim {index} is not an object.", _SHAPE, row=index)
        if (keys := tuple(claim)) not in checked:
            _check_spellings(keys, names, index)
            checked.add(keys)
        for key, value in claim.items():
            if (fault := _fault_within(value)) and (name := needed.get(loose_name(key))):
                raise InputError(f'Claim {index}: "{name}" {fault[0]}.', fault[1], name, index)
    return claims
