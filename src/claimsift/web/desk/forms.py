"""What a page's form sends: held to a limit, and only from the desk's own pages."""

import hmac
import math
import re
from collections.abc import Mapping
from datetime import date
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import FormData
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser

from claimsift.desk.errors import Forbidden
from claimsift.errors import InputError
from claimsift.reading.cells.names import caseless
from claimsift.reading.cells.numerals import parse_number
from claimsift.web.bodies import limited_body
from claimsift.web.documents import TooLarge
from claimsift.web.settings import MEGABYTE

_MAX_FIELDS = 20
_MAX_DIGITS = 15


def _check_guard(request: Request, form: FormData) -> None:
    """Another site's page can send a form with our cookie, but cannot know the guard in it."""
    expected, given = request.session.get("guard"), str(form.get("guard", ""))
    if not expected or not hmac.compare_digest(expected.encode(), given.encode()):
        message = "This page is out of date, so nothing was saved."
        raise Forbidden(message, "open it again. The desk needs cookies.")


async def _form(request: Request) -> Mapping[str, str]:
    body = limited_body(request, MEGABYTE, None)
    try:
        form = await FormParser(request.headers, body, max_fields=_MAX_FIELDS).parse()
    except MultiPartException as error:
        raise TooLarge("The form has too many fields.", "use the desk’s own page.") from error
    request.state.typed = {name: str(value) for name, value in form.items()}
    _check_guard(request, form)
    return request.state.typed


Form = Annotated[Mapping[str, str], Depends(_form)]


def unsaved_fields(typed: Mapping[str, str]) -> dict[str, str]:
    """Return the short fields of a case's form, which an address can carry back to that form."""
    names = ("unsaved", "outcome", "saved", "follow_up", "to")
    return {name: typed[name][:200] for name in names if typed.get(name)}


async def form_with_file(request: Request, most: int) -> FormData:
    """A form with one file. The caller closes it."""
    body = limited_body(request, most, "--max-file")
    try:
        parser = MultiPartParser(request.headers, body, max_files=1, max_fields=_MAX_FIELDS)
        form = await parser.parse()
    except InputError:
        raise
    except (MultiPartException, KeyError, ValueError) as error:
        raise InputError("The upload is not a form with one file.", "choose a file.") from error
    try:
        _check_guard(request, form)
    except Forbidden:
        await form.close()
        raise
    return form


def whole_number(text: str | None, label: str) -> int | None:
    """A field's number, or None for a blank."""
    if not (text := (text or "").strip()):
        return None
    if not re.fullmatch(r"[0-9]+", text):
        message = f'{label} is "{text[:40]}", which is not a whole number.'
        raise InputError(message, "give digits only, such as 40.", label)
    if len(text) > _MAX_DIGITS:
        raise InputError(f'{label} is "{text[:40]}", which is too large.', "check it.", label)
    return int(text)


def amount(text: str | None, label: str) -> float | None:
    """An amount with either decimal mark. "1,250" is read as the pages write it."""
    if not (text := (text or "").strip()):
        return None
    point, comma, unit = parse_number(caseless(text[:100])) or (math.nan, math.nan, "")
    values = [value for value in (point, comma) if not math.isnan(value)]
    if not values or unit == "unit %" or ("." in text and len(set(values)) > 1):
        message = f'{label} is "{text[:40]}", which is not a clear amount.'
        raise InputError(message, "write it like 1250 or 1250.50.")
    return values[0]


def day(text: str | None, label: str) -> date | None:
    if not (text := (text or "").strip()):
        return None
    try:
        return date.fromisoformat(text)
    except ValueError as error:
        message = f'{label} is "{text[:40]}", which is not a date.'
        raise InputError(message, "write it like 2025-01-31.") from error
