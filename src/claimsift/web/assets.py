"""Load and serve the static files of the scoring page and of the desk, by file name.

The scoring page scores a file that is dropped on it. The desk is where investigators work on stored
cases.
"""

from importlib.resources import files

from starlette.responses import Response

_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_REPORT_STYLE = files("claimsift.report") / "templates" / "style.css"
_PAGE_FILES = [_REPORT_STYLE, *(files("claimsift.web") / "page").iterdir()]
_DESK_FILES = list((files("claimsift.web.desk") / "assets").iterdir())
# The files of the scoring page that the desk's pages use too.
_SHARED_NAMES = ["style.css", "page.css", "claim_details.js", "group.js", "text.js"]

# The bytes of every static file, by its name.
CONTENTS = {file.name: file.read_bytes() for file in [*_PAGE_FILES, *_DESK_FILES]}
PAGE_ASSETS = [file.name for file in _PAGE_FILES]
DESK_ASSETS = sorted([*_SHARED_NAMES, *(file.name for file in _DESK_FILES)])


def asset_response(name: str) -> Response:
    """Return a static file, with the media type of its extension."""
    return Response(CONTENTS[name], media_type=_MEDIA_TYPES[name.rpartition(".")[2]])
