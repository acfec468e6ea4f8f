"""A fraud in one book and its case in another, in Chromium."""

import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

from claimsift.demo.desk import NEW_CLAIMS, STORE
from claimsift.desk.cases import open_by_hand
from claimsift.desk.intake import post_claims
from claimsift.desk.queue import claim_with_id
from claimsift.desk.storage.store import open_store

from .test_books import add_book
from .test_browser import check, click, demo, press, signed_in  # noqa: F401


@pytest.fixture(scope="module")
def demo_folder(demo_folder, tmp_path_factory):
    """The demo's desk with a second book. Each book has a claim with one id and one claimant."""
    folder = shutil.copytree(demo_folder, tmp_path_factory.mktemp("books") / "desk")
    claims = pd.read_csv(folder / NEW_CLAIMS, dtype=str, keep_default_na=False)
    claim = claims.iloc[0].to_dict() | {"claim_id": "TWICE-1"}
    with open_store(folder / STORE) as store:
        home = add_book(store, "home", folder)
        for book in (store, home):
            post_claims(book, [claim], "feed")
        if claim_with_id(home, "TWICE-1").status != "open":
            open_by_hand(home, "TWICE-1", "investigator")
    return folder


@pytest.mark.parametrize("width", [1280, 390])
def test_the_list_of_books_leads_to_each_books_pages(signed_in, width):  # noqa: F811
    page = signed_in("manager", width=width)
    check(page)
    click(page, "Team", "link")
    click(page, "home", "link")
    assert page.url.endswith("/desk/team?book=home")
    expect(page.locator(".books [aria-current]")).to_have_text("home")
    check(page)


def test_a_fraud_brings_up_the_claimants_claim_in_the_other_book(signed_in):  # noqa: F811
    page = signed_in("investigator")
    page.get_by_role("searchbox").fill("TWICE-1")
    press(page, "Enter")
    expect(page.locator(".cases .badge.book")).to_have_text(["default", "home"])
    check(page)
    with page.expect_navigation():
        page.locator(".cases .name a").last.click()
    expect(page.locator(".books [aria-current]")).to_have_text("home")
    page.get_by_label("Fraud", exact=True).check()
    with page.expect_navigation():
        page.locator("button[value=close]").click()
    with page.expect_navigation():
        page.locator("#elsewhere").get_by_role("link", name="TWICE-1").click()
    expect(page.locator(".books [aria-current]")).to_have_text("default")
    expect(page.locator(".lead")).to_contain_text("a confirmed fraud in the book home")
    check(page)
