"""A request's body, held to a limit whether or not its length was declared."""

from collections.abc import AsyncIterator

from starlette.requests import Request

from claimsift.errors import InputError
from claimsift.server.documents import TooLarge
from claimsift.server.settings import MEGABYTE


async def limited_body(request: Request, most: int, flag: str) -> AsyncIterator[bytes]:
    too_large = TooLarge(
        f"The upload is larger than {most / MEGABYTE:,.4g} MB, which is the limit.",
        f"split it, or start the server with a higher {flag}.",
    )
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise InputError("The body is compressed.", "send it without a Content-Encoding.")
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > most:
            raise too_large
        yield chunk
