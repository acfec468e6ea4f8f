"""One pass through the page in Firefox, by Marionette, which is built in and needs no driver."""

import shutil

import pandas as pd
import pytest

# Marionette switches off updates and telemetry. These keep all other traffic on this machine.
OFFLINE = {
    "network.dns.forceResolve": "127.0.0.1",
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "dom.push.connection.enabled": False,
}


@pytest.fixture
def marionette():
    return pytest.importorskip("marionette_driver", reason="Firefox's client is not installed")


@pytest.fixture
def firefox(marionette, tmp_path):
    program = shutil.which("firefox") or shutil.which("firefox-esr")
    if not program:
        pytest.skip("the page is tested in Firefox, and there is no firefox on PATH")
    downloads = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    client = marionette.marionette.Marionette
    browser = client(
        bin=program,
        app="fxdesktop",
        port=client.check_port_available(0, "127.0.0.1"),
        headless=True,
        prefs=OFFLINE | downloads,
        gecko_log=str(tmp_path / "firefox.log"),
    )
    try:
        browser.start_session({"strictFileInteractability": False})
        browser.timeout.implicit = 60
        yield browser
    finally:
        browser.cleanup()


def test_a_file_is_scored_searched_and_downloaded(marionette, firefox, server, trained, tmp_path):
    keys, until = marionette.keys.Keys, marionette.Wait(firefox, timeout=60).until

    def find(selector):
        return firefox.find_element("css selector", selector)

    def press(text):
        firefox.actions.sequence("key", "keyboard").send_keys(text).perform()

    firefox.set_window_rect(width=960, height=800)
    firefox.navigate(server.url)
    find("#file").send_keys(str(trained.claims))
    find("#list tbody tr")
    find("#count").send_keys(f"{keys.END}{keys.BACK_SPACE * 4}7")
    assert len(firefox.find_elements("css selector", "#list .refer")) == 7

    wanted = trained.frame["claim_id"][5]
    press(f"/{wanted}{keys.ARROW_DOWN}{keys.ENTER}")
    assert wanted in find("#claim:modal #claim-title").text
    firefox.go_back()
    find("#claim:not([open])")

    find("#download").click()
    book = tmp_path / "new-worklist.xlsx"
    until(lambda _: book.exists() and book.stat().st_size and not list(tmp_path.glob("*.part")))
    assert pd.read_excel(book, engine="calamine")["refer"].sum() == 7
