import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from claimsift.demo.synthetic import make_claims

PATIENCE = 60_000
ROWS = "#list tbody tr"
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("the page is tested in Chromium, and there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, server):
    """The open page. A script error, a breach of its policy or an outside request fails a test."""
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        page, faults, asked = context.new_page(), [], []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: faults.append(line.text))
        page.on("request", lambda request: asked.append(request.url))
        page.goto(server.url)
        yield page
    assert [fault for fault in faults if "status of 4" not in fault] == []
    assert all(re.match(r"(blob:)?http://(\S+@)?127\.0\.0\.1:", url) for url in asked)


def give(page, path):
    page.set_input_files("#file", path)
    expect(page.locator("#results:visible, #error:visible")).to_have_count(1)


def tile(page, label):
    text = page.locator(".tile", has_text=label).locator(".value").inner_text()
    return float(text.replace(",", "").replace("−", "-"))


def tab_to(page, selector, key="Tab"):
    for _ in range(20):
        if page.locator(f"{selector}:focus").count():
            return
        page.keyboard.press(key)
    pytest.fail(f"{selector} cannot be reached by keyboard")


@pytest.mark.filterwarnings("ignore::claimsift.findings.Notice")
def test_a_days_work_by_keyboard_alone(page, trained, model):
    worklist = model.score(trained.claims, reasons="all").sort_values("fraud_rank")
    with page.expect_file_chooser() as chooser:
        tab_to(page, "#choose")
        page.keyboard.press("Enter")
    chooser.value.set_files(trained.claims)
    expect(page.locator(f"{ROWS} .name")).to_have_text(worklist["claim_id"][:25].tolist())
    assert tile(page, "Claims to investigate") == worklist["refer"].sum()

    tab_to(page, "#count")
    page.keyboard.press("Control+A")
    page.keyboard.type("19")
    tab_to(page, "#slider")
    page.keyboard.press("ArrowRight")
    best = worklist[:20]
    assert tile(page, "Expected frauds") == round(best["fraud_probability"].sum(), 1)
    assert tile(page, "Expected saving") == round(best["expected_saving"].sum())
    expect(page.locator(f"{ROWS} .refer")).to_have_count(20)

    tab_to(page, ROWS)
    for key in ("PageDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    opened = worklist.iloc[26]
    expect(page.locator("#claim")).to_be_focused()
    expect(page.locator("#claim-title")).to_contain_text(opened["claim_id"])
    expect(page.locator("#claim-verdict")).to_have_text("Not referred")
    expect(page.locator("#claim-reasons li").first).to_have_text(opened["reason_1"])
    widths = [bar.bounding_box()["width"] for bar in page.locator(".bar.raises").all()]
    assert widths[0] > widths[1] > 0
    page.keyboard.press("Escape")
    expect(page.locator(f"{ROWS}:focus .name")).to_have_text(opened["claim_id"])

    tab_to(page, "#download", "Shift+Tab")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename == "new-worklist.xlsx"
    book = pd.read_excel(download.value.path(), engine="calamine")
    assert len(book) == len(worklist)
    assert book["claim_id"][book["refer"]].tolist() == best["claim_id"].tolist()


def test_a_dropped_files_text_stays_text_on_a_narrow_screen(page, trained):
    markup = '<img src=x onerror="console.log(1)">'
    claims = trained.frame[:3].assign(garage=markup, claim_id=markup, **{markup: "=1+1"})
    page.set_viewport_size({"width": 380, "height": 740})
    dropped = page.evaluate_handle(
        """([text, name]) => {
            const held = new DataTransfer();
            held.items.add(new File([text], name));
            return held;
        }""",
        [claims.to_csv(index=False), markup],
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("#notices")).to_contain_text(markup)
    expect(page.locator("#title")).to_have_text(markup)
    expect(page.locator("#claim")).to_be_hidden()
    page.locator(ROWS).nth(1).click()
    expect(page.locator("#claim:modal dt").last).to_have_text(markup)
    assert page.locator("img").count() == 0
    page.keyboard.press("Escape")
    expect(page.locator(ROWS).nth(1)).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_an_error_has_its_hint_and_a_way_out(page, trained, tmp_path):
    path = tmp_path / "März.csv"
    trained.frame[:30].assign(garage="Müller").to_csv(path, index=False, encoding="cp1252")
    give(page, path)
    expect(page.locator("#error")).to_contain_text(re.compile("^März.csv.*Hint: name its encoding"))
    expect(page.locator("#reading-form")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#notices")).to_contain_text("Müller")

    trained.frame.drop(columns="amount").to_csv(path, index=False)
    give(page, path)
    expect(page.locator("#error")).to_contain_text('no column "amount"')
    expect(page.locator("#results")).to_be_hidden()
    expect(page.locator("[name=encoding]")).to_have_value("")


def test_fifty_thousand_claims_are_drawn_a_page_at_a_time(page, tmp_path):
    make_claims(50_000, seed=1, years=1).claims.to_csv(tmp_path / "many.csv", index=False)
    give(page, tmp_path / "many.csv")
    page.locator(ROWS).first.press("End")
    expect(page.locator(f"{ROWS}:focus .rank")).to_have_text("50,000")
    page.keyboard.press("/")
    page.keyboard.type("cl031415")
    expect(page.locator(f"{ROWS} .name")).to_have_text(["CL031415"])
    page.fill("#search", "no such text")
    expect(page.locator("#shown")).to_have_text("No claim matches")
    page.fill("#search", "")
    assert page.locator("*").count() < 1000


def test_a_one_class_model_shows_no_forecast(page, one_class, trained):
    page.goto(one_class.url)
    give(page, trained.claims)
    expect(page.locator("#list th.risk")).to_have_text("Score")
    expect(page.locator(".tile")).to_have_count(1)
    expect(page.locator("#basis")).to_contain_text("no probability")
    assert not re.search("NaN|undefined|null", page.inner_text("main"))


def test_a_browser_gets_in_with_the_token_as_its_password(page, serving, trained):
    with serving(token="sesame") as running:
        page.goto(running.url.replace("//", "//anyone:sesame@"))
        give(page, trained.claims)
        expect(page.locator(ROWS)).to_have_count(25)
