import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.findings.Notice")
RULES = """
[[rules]]
name = "<b>Watched</b>"
action = "refer"
when = [{ column = "account", list = "accounts.csv" }]

[[rules]]
name = "Reported"
action = "clear"
when = [{ column = "police_report", include = ["Yes"] }]

[[rules]]
name = "Far"
action = "flag"
when = [{ column = "miles", min = 90 }, { column = "region", exclude = ["Nroth"] }]
"""


@pytest.fixture(scope="module")
def folder(trained, tmp_path_factory):
    folder, claims = tmp_path_factory.mktemp("rules"), trained.frame
    (folder / "rules.toml").write_text(RULES)
    (folder / "accounts.csv").write_text("account\nAC1007\nAC1031\n")
    claims["account"] = [f"AC{1000 + row % 50}" for row in range(len(claims))]
    claims["miles"] = claims.index % 100
    for name in ("claim_date", "policy_start"):
        claims[name] = pd.to_datetime(claims[name], dayfirst=True)
    claims.to_csv(folder / "claims.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def ruled(serving, folder):
    with serving("--rules", folder / "rules.toml") as running:
        yield running


def test_http_refers_as_a_file_does(ruled, folder, model):
    claims = pd.read_csv(folder / "claims.csv", dtype=str, keep_default_na=False)
    worklist = model.score(claims, rules=folder / "rules.toml")
    answers = ruled.score(*claims.to_dict("records")).json()["claims"]
    assert [answer["refer"] for answer in answers] == worklist["refer"].tolist()
    assert ["; ".join(answer["rules"]) for answer in answers] == worklist["rules"].tolist()
    alone = ruled.score(claims.iloc[7].to_dict()).json()["claims"]
    assert alone == [answers[7]]
    assert alone[0]["refer"]


@pytest.mark.parametrize(
    ("fields", "wrong"), [({"miles": 1}, "account"), ({"miles": "far", "account": None}, "miles")]
)
def test_a_claim_needs_the_rules_columns(ruled, claim, fields, wrong):
    answer = ruled.score(claim | fields)
    assert (answer.status_code, answer.json()["error"]["field"]) == (422, wrong)


def test_the_server_names_its_rules_but_keeps_their_lists(ruled):
    answer = ruled.client.get("/v1/model")
    assert answer.json()["rules"]["rules"][1] == {"name": "Reported", "action": "clear"}
    assert answer.json()["columns"]["miles"]["kind"] == "number"
    assert "account" in answer.json()["columns"]
    assert "AC1007" not in answer.text
    assert "[rule-value-unseen]" in ruled.log.read_text()
    assert "[rule-column-unseen]" in ruled.log.read_text()


def test_a_workbook_is_refused_if_the_rules_have_changed(ruled):
    answer = ruled.client.post("/page/workbook?rules_sha256=", content=b"")
    assert "other rules" in answer.json()["error"]["message"]


def test_the_pages_capacity_honours_the_rules(ruled, folder, model):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the page is tested in Chromium, and there is no chromium on PATH")
    worklist = model.score(folder / "claims.csv", rules=folder / "rules.toml", capacity=60)
    worklist = worklist.sort_values("fraud_rank")
    watched = worklist["rules"].str.contains("Watched")
    cleared = worklist["rules"].str.contains("Reported") & ~watched
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.set_default_timeout(60_000)
        page.goto(ruled.url)
        page.set_input_files("#file", folder / "claims.csv")
        page.fill("#count", "60")
        expect(page.locator("#list tbody .name")).to_contain_text(
            worklist["claim_id"][:25].tolist()
        )
        expect(page.locator("#fired .fired").first).to_have_text("<b>Watched</b>")
        expect(page.locator("#ruled")).to_contain_text(f"picks {60 - watched.sum()} more")
        with page.expect_download() as download:
            page.click("#download")
        workbook = pd.read_excel(download.value.path(), engine="calamine", keep_default_na=False)
        page.fill("#share", "100")
        expect(page.locator("#count")).to_have_value(str((~cleared).sum()))
        page.fill("#search", "reported")
        expect(page.locator("#shown")).to_contain_text(" of ")
        assert page.locator("#list .fired.clear").count() > 0
    for name in ("claim_id", "refer", "rules"):
        assert workbook[name].tolist() == worklist[name].tolist()
