"""Serve the desk's style sheets and scripts, at an address that changes with their contents."""

import hashlib

from fastapi import APIRouter, Response

from claimsift.desk.errors import NotFound
from claimsift.web.assets import CONTENTS, DESK_ASSETS, asset_response

# The digest is a part of the files' address, so a browser may keep them for good.
_DIGEST = hashlib.sha256(b"".join(CONTENTS[name] for name in DESK_ASSETS)).hexdigest()[:12]
ASSET_FOLDER = f"/desk/assets/{_DIGEST}"

router = APIRouter(include_in_schema=False)


@router.get("/desk/assets/{digest}/{name}")
async def asset(digest: str, name: str) -> Response:
    """Return a static file. It may be cached only if `digest` is this release's."""
    if name not in DESK_ASSETS:
        raise NotFound("There is no such file.", "reload the page.")
    response = asset_response(name)
    # During an upgrade, the page may come from a server of another release.
    if digest == _DIGEST:
        response.headers["Cache-Control"] = "max-age=31536000, immutable"
    return response
