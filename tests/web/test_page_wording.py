"""No message on a page names a flag or an option that the page lacks."""

import re
from importlib.resources import files
from pathlib import Path

from claimsift.web.page_wording import FORM_LABELS, page_words
from claimsift.wording import setting

PACKAGE = Path(str(files("claimsift")))


def test_no_setting_outside_the_form_is_named():
    code = "".join(path.read_text() for path in PACKAGE.rglob("*.py"))
    names = set(re.findall(r'\bsetting\("(\w+)"', code)) - FORM_LABELS.keys()
    assert names >= {"history", "capacity", "drop", "join"}
    for name in names:
        hint = (
            "Mend it. Or pass " + setting(name, "VALUE") + ". Or use " + setting("sep", ";") + "."
        )
        words = page_words(setting(name) + " is wrong.", hint)
        assert words["hint"].startswith("Mend it. ") and "VALUE" not in words["hint"]
        assert re.findall("option “(.*?)”", words["message"] + words["hint"]) == ["Separator: ;"]


def test_the_page_itself_names_no_flag(server):
    for path in (PACKAGE / "web" / "page").glob("*.js"):
        assert not re.search(r" --[a-z]", path.read_text()), path.name
    refused = server.client.post("/page/worklist", content=b"x" * 9 * 2**20)
    assert refused.status_code == 413 and "--" not in refused.json()["error"]["hint"]
