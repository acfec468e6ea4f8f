import ast
import pickle
import re
from pathlib import Path

from claimsift import InputError, Notice
from claimsift.findings import Finding
from claimsift.wording import join_messages, setting

SOURCE = Path(__file__).parents[1] / "src" / "claimsift"
HINT = "pass " + setting("date_format", "%d/%m/%Y") + " or " + setting("sheet") + "."


def test_each_front_end_names_settings_in_its_own_way():
    error = pickle.loads(pickle.dumps(InputError("The dates are ambiguous.", HINT)))
    assert error.hint == 'pass date_format="%d/%m/%Y" or `sheet`.'
    assert str(error.hint_template) == 'pass --date-format "%d/%m/%Y" or --sheet.'


def test_a_finding_has_flags_and_its_warning_has_keywords():
    finding = Finding("sheet-chosen", "info", None, "Read a sheet.", HINT)
    assert "--sheet" in str(finding.hint)
    assert "--" not in str(Notice(finding)) + Notice(finding).finding.hint


def test_users_text_is_never_reworded():
    assert InputError('No column "--sheet".').message == 'No column "--sheet".'


def test_a_value_that_looks_like_a_flag_is_attached_to_its_flag():
    values = join_messages(" ", [setting("unlabelled", value) for value in ("-1", "not known")])
    assert str(values) == '--unlabelled=-1 --unlabelled "not known"'


def test_no_flag_is_spelt_out_below_the_front_ends():
    spelt = [
        f"{file.relative_to(SOURCE)}: {node.value}"
        for file in SOURCE.rglob("*.py")
        if file.relative_to(SOURCE).parts[0] not in ("cli", "web", "report", "wording.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and re.search(r"(?<![\w-])(?<!dask worker )--[a-z]", node.value)
    ]
    assert spelt == []
