"""The page on which a manager promotes the challenger or rolls back."""

import shutil

import pytest
from playwright.sync_api import expect

import claimsift
from claimsift.demo.exports import closing_dates
from claimsift.demo.synthetic import make_claims
from claimsift.desk.access.people import add_person
from claimsift.desk.challengers.changes import enter_challenger
from claimsift.desk.installation import Installation, install
from claimsift.desk.intake import load_claims
from claimsift.desk.storage.store import open_store
from claimsift.scoring.model_file.storage import model_files, write_model_files

from .conftest import PASSWORD, TOKEN
from .test_browser import check, click

PAGE = "/desk/models"


@pytest.fixture(scope="module")
def contest(tmp_path_factory):
    """A store whose challenger knows more columns than its model, and the claims since both."""
    earlier, later = (part.claims for part in make_claims(3_000, seed=3, fraud_rate=0.1).split())
    weak, strong = (
        model_files(claimsift.train(claims, "fraud", id="claim_id", model="logistic", jobs=1))
        for claims in (earlier[["claim_id", "claim_date", "amount", "fraud"]], earlier)
    )
    path = tmp_path_factory.mktemp("contest") / "desk.db"
    write_model_files(weak, path.with_name("first.claimsift"))
    with open_store(path, create=True) as store:
        install(store, Installation(weak, "first.claimsift"), "(test)")
        enter_challenger(store, strong, "<b>second</b>", "(cycle)", "age", 0)
        load_claims(store, later.drop(columns="fraud"), "(test)")
        for role in ("manager", "auditor"):
            add_person(store, role, role, PASSWORD, "(test)")
    closed = closing_dates(later, (later["fraud"] == "Yes").to_numpy(), 3, 40)
    return path, later[["claim_id", "fraud"]].assign(outcome_date=closed)


@pytest.fixture
def location(contest, tmp_path):
    return shutil.copy(contest[0], tmp_path)


def test_the_page_follows_the_outcomes(desk, contest):
    auditor = desk.visitor("auditor")
    early = auditor.get(PAGE).text
    assert "It is too early to tell" in early and 'id="figures"' not in early
    assert "&lt;b&gt;second" in early and "<b>second" not in early
    assert "/desk/models/promote" not in early
    assert "police_report" in early.partition('id="new-columns"')[2].partition("</p>")[0]
    load_claims(desk.store, contest[1], "(test)")
    later = auditor.get(PAGE).text
    assert "The challenger is better" in later and 'id="figures"' in later


def test_another_server_follows_and_an_old_page_changes_nothing(open_desk):
    manager, other = open_desk().visitor("manager"), open_desk().app
    first, promotion = other.checksum(), manager.fields(PAGE)

    def served():
        return other.app.state.site.model.refreshed().sha256

    assert manager.post(f"{PAGE}/promote", data=promotion).status_code == 303
    assert served() == promotion["sha256"] != first
    for action in ("promote", "roll-back"):
        again = manager.post(f"{PAGE}/{action}", data=promotion)
        assert again.status_code == 409 and "nothing was done" in again.text
    assert manager.submit(PAGE, f"{PAGE}/roll-back").status_code == 303
    assert served() == first


def test_a_promotion_concerns_only_the_page_s_book(cli, open_desk, location, contest):
    first = contest[0].with_name("first.claimsift")
    cli("desk", "install", first, "--store", location, "--book", "home")
    manager = open_desk().visitor("manager")
    assert 'id="standing"' not in manager.get(f"{PAGE}?book=home").text
    assert manager.submit(PAGE, f"{PAGE}/promote?book=home").status_code == 409
    assert manager.submit(PAGE, f"{PAGE}/promote").status_code == 303
    assert "second" in manager.get(PAGE).text
    assert "second" not in manager.get(f"{PAGE}?book=home").text


def test_a_manager_promotes_and_rolls_back_in_a_browser(browser, serving, location, contest):
    with open_store(location) as store:
        load_claims(store, contest[1], "(test)")
    with (
        serving(
            "--store", location, token=TOKEN, model=contest[0].with_name("first.claimsift")
        ) as server,
        browser.new_context() as context,
    ):

        def served():
            return server.client.get(
                "/v1/model", headers={"Authorization": f"Bearer {TOKEN}"}
            ).headers["X-Model-SHA256"]

        page, first = context.new_page(), served()
        page.goto(server.url)
        page.get_by_label("Name").fill("manager")
        page.get_by_label("Password").fill(PASSWORD)
        click(page, "Sign in")
        click(page, "Models", "link")
        expect(page.locator("#standing")).to_contain_text("The challenger is better")
        check(page)
        click(page, "Promote the challenger")
        expect(page.locator("#current")).to_contain_text("<b>second</b>")
        assert served() != first
        page.set_viewport_size({"width": 375, "height": 700})
        check(page)
        click(page, "Roll back to the previous model")
        expect(page.locator("#changes")).to_contain_text("rolled back to the previous model")
        assert served() == first
