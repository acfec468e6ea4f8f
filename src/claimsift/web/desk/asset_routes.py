"""The pages' styles and scripts, some shared with the reports and the worklist's page."""

import hashlib
from importlib.resources import files

from fastapi import APIRouter, Response

from claimsift.desk.errors import NotFound
from claimsift.web.page_routes import MEDIA

_FILES = [
    files("claimsift.report") / "templates" / "style.css",
    *(files("claimsift.web") / "page" / name for name in ("page.css", "group.js", "text.js")),
    *(files("claimsift.web.desk") / "assets" / name for name in ("desk.css", "desk.js")),
]
_ASSETS = {file.name: file.read_bytes() for file in _FILES}
# It is a part of their address, so a browser may keep them for good.
_DIGEST = hashlib.sha256(b"".join(_ASSETS.values())).hexdigest()[:12]
ASSET_FOLDER = f"/desk/assets/{_DIGEST}"

router = APIRouter(include_in_schema=False)


@router.get("/desk/assets/{digest}/{name}")
async def asset(digest: str, name: str) -> Response:
    if name not in _ASSETS:
        raise NotFound("There is no such file.", "reload the page.")
    # During an upgrade, the page may come from a server of another release.
    headers = {"Cache-Control": "max-age=31536000, immutable"} if digest == _DIGEST else {}
    return Response(_ASSETS[name], headers=headers, media_type=MEDIA[name.rpartition(".")[2]])
