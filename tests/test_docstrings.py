"""The examples in the source's docstrings run, and give the results that they show."""

import doctest
import importlib
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src"


def module_name(file):
    return ".".join(file.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")


# Modules are found by their text, so that those without an example are not imported.
MODULES_WITH_EXAMPLES = sorted(
    module_name(file) for file in SOURCE.rglob("*.py") if ">>> " in file.read_text("utf-8")
)


@pytest.mark.filterwarnings("ignore::claimsift.Notice")
@pytest.mark.parametrize("name", MODULES_WITH_EXAMPLES)
def test_the_examples_give_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testmod(importlib.import_module(name), verbose=False)
    assert results.attempted > 0, "The module has an example where doctest does not look."
    assert results.failed == 0, "The captured output shows each failure."
