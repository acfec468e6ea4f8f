"""Write pages that need no other file, such as the one for a browser that is refused access."""

import base64
import hashlib
from html import escape

from claimsift.errors import InputError

# It is inline, because a browser that is turned away cannot fetch a stylesheet either.
_STYLE = (
    "body{max-width:34em;margin:15vh auto;padding:0 20px;color:#18212e;"
    "font:16px/1.5 system-ui,sans-serif}a,b{color:#1f5fa8}h1{font-size:26px;line-height:1.25}"
)
# The content security policy allows the inline style by this hash.
STYLE_HASH = f"'sha256-{base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()}'"
_SIGN_IN = (
    "Enter the server’s token as the password, with any user name. "
    "Whoever runs the server can give you the token."
)


def refusal_page(status: int, error: InputError) -> str:
    """Return the HTML that tells a person why they have no access, and what to do."""
    advice = _SIGN_IN if status == 401 else f"Hint: {error.hint}"
    body = f'<p>{escape(advice)}</p>\n<p><a href="">Try again</a></p>'
    return plain_page("No access", error.message, body)


def plain_page(title: str, heading: str, html: str) -> str:
    """Return a page of a few sentences. `html` is its body, which the caller must have escaped."""
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)} · claimsift</title>
<link rel="icon" href="data:,">
<style>{_STYLE}</style>
<main>
<b>claimsift</b>
<h1>{escape(heading)}</h1>
{html}
</main>
</html>
"""
