"""Every `sh` and `python` block of the docs runs, page by page, in a folder of synthetic claims."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from claimsift.codes import CODES
from claimsift.demo.synthetic import make_claims
from claimsift.models.extraction import STEPS
from claimsift.models.methods import registry as prediction
from claimsift.models.registry import MODEL_NAMES
from claimsift.selection.registry import METHODS
from claimsift.study.folds import PROTOCOLS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def in_folder_of_claims(tmp_path, monkeypatch):
    history, later = make_claims(3_000, seed=0, fraud_rate=0.1).split()
    history.claims.to_csv(tmp_path / "claims.csv", index=False)
    later.claims.to_csv(tmp_path / "new-claims.csv", index=False)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.mark.filterwarnings("ignore::claimsift.Notice")
@pytest.mark.usefixtures("in_folder_of_claims")
@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.stem)
@pytest.mark.slow
def test_the_examples_run(cli, page):
    """The README's commands go through a shell. The rest run here, which saves imports."""
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if page.name != "README.md" and line.startswith("claimsift "):
                ran = cli(*shlex.split(line)[1:])
                assert ran.status == 0, ran.err
            else:
                subprocess.run(["sh", "-ec", line], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), anchor


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_methods_page_names_every_model_search_step_and_protocol():
    page = (ROOT / "docs" / "methods.md").read_text("utf-8")
    named = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`(.*?)`", page))))
    predictors = {name for methods in prediction.METHODS.values() for name in methods}
    assert {*MODEL_NAMES, *predictors, *METHODS, *STEPS, *PROTOCOLS} - named == set()


def test_the_findings_page_explains_exactly_the_registered_codes():
    page = (ROOT / "docs" / "findings.md").read_text("utf-8")
    assert sorted(re.findall(r"^\| `([a-z-]+)` \|", page, re.M)) == sorted(CODES)


def test_every_registered_code_can_be_given():
    files = (file for file in (ROOT / "src").rglob("*.py") if file.name != "codes.py")
    source = "".join(file.read_text("utf-8") for file in files)
    assert [code for code in CODES if f'"{code}"' not in source] == []
