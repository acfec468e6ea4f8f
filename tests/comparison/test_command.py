import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims

FORMATS = Path(__file__).parents[1] / "formats"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def files(weak, strong, later, tmp_path):
    weak.save(tmp_path / "a.claimsift")
    strong.save(tmp_path / "b.claimsift")
    later.head(2_000).to_csv(tmp_path / "new.csv", index=False)
    return [tmp_path / name for name in ("a.claimsift", "b.claimsift", "new.csv")]


def test_the_terminal_page_and_json_say_the_same(cli, files, tmp_path):
    said = cli("compare", *files, "--capacity", "8%", "--out", tmp_path / "out")
    result = json.loads((tmp_path / "out" / "compare.json").read_text())
    page = (tmp_path / "out" / "compare.html").read_text("utf-8")
    assert cli("compare", *files, "--capacity", "160", "--json").json == result
    assert result["models"]["b"]["sha256"] == hashlib.sha256(files[1].read_bytes()).hexdigest()
    for shown in (said.out, page):
        assert result["verdict"]["headline"] in shown
        assert f"{result['figures']['auc']['difference']['value']:+.3f}" in shown
        assert "By sex" in shown
    assert result["swaps"]["only_b"]["listed"][0]["id"] in page
    assert page.count('<svg role="img"') == 2


def test_users_text_stays_text(cli, files, later, tmp_path):
    claims = later.head(500)
    claims.assign(claim_id=MARKUP + claims["claim_id"], sex=MARKUP).to_csv(files[2], index=False)
    cli("compare", *files, "--out", tmp_path)
    page = (tmp_path / "compare.html").read_text("utf-8")
    assert "&lt;img src=x" in page
    assert "<img" not in page


@pytest.mark.parametrize("kept", ["no outcomes", "one claim", "referrals", "audit"])
def test_every_kind_of_file_gets_a_page(cli, files, weak, later, tmp_path, recwarn, kept):
    worklist = weak.score(later, audit="5%", reasons="none")
    claims = {
        "no outcomes": later.head(500).drop(columns="fraud"),
        "one claim": later.head(1),
        "referrals": worklist[worklist["refer"]],
        "audit": worklist[worklist["refer"] | worklist["audit"]],
    }[kept]
    claims.to_csv(files[2], index=False)
    said = cli("compare", *files, "--out", tmp_path)
    headline = json.loads((tmp_path / "compare.json").read_text())["verdict"]["headline"]
    assert headline in said.out
    assert headline in (tmp_path / "compare.html").read_text("utf-8")
    assert not [warning for warning in recwarn if warning.category is RuntimeWarning]


def test_format_1_and_one_class_models(cli):
    old, claims = FORMATS / "1", FORMATS / "1" / "claims.csv"
    one_class = old / "profile-one-class.claimsift"
    for other in (old / "lda.claimsift", one_class):
        result = cli("compare", one_class, other, claims, "--capacity", "9", "--json").json
        assert result["swaps"]["both"]["claims"] + result["swaps"]["only_b"]["claims"] == 9


def test_a_one_class_model_is_judged_by_the_others_target(compare, fit, strong, history, later):
    one_class = fit(history.drop(columns="fraud"), None, model="profile-one-class")
    assert compare(one_class, strong, later)["said"] == ("B", "clear")
    twice = one_class, one_class.model_copy()
    assert compare(*twice, later)["figures"]["auc"] is None
    assert compare(*twice, later, target="fraud")["figures"]["auc"]["a"] > 0.5


def test_bad_input_is_named(cli, files, later):
    a, b, claims = files
    for arguments, named in (
        ([a, claims, claims], "is not a claimsift model"),
        ([*files, "--capacity", "0"], "--capacity"),
        ([*files, "--target", "frauds"], '"fraud"'),
        ([*files, "--protected", "regoin"], '"region"'),
    ):
        refused = cli("compare", *arguments)
        assert (refused.status, named in refused.err, "Hint:" in refused.err) == (2, True, True)
    later.drop(columns="fault").to_csv(claims, index=False)
    refused = cli("compare", *files)
    assert refused.status == 2
    assert f"For {b}" in refused.err
    assert '"fault"' in refused.err


def test_claims_may_come_from_a_database_with_a_join(cli, files, tmp_path):
    with closing(sqlite3.connect(tmp_path / "claims.db")) as database:
        claims = pd.read_csv(files[2])
        claims.drop(columns="fraud").to_sql("claims", database, index=False)
        claims[["claim_id", "fraud"]].iloc[::-1].to_sql("outcomes", database, index=False)
    source = (
        f"sqlite:///{tmp_path / 'claims.db'}",
        "--table",
        "claims",
        "--join",
        "claim_id=outcomes",
    )
    joined = cli("compare", *files[:2], *source, "--json").json
    assert joined["figures"] == cli("compare", *files, "--json").json["figures"]


@pytest.mark.filterwarnings("ignore::claimsift.Notice")
def test_history_goes_to_the_model_with_links(cli, fit, files, tmp_path):
    past, new = with_rings(make_claims(6_000, 3, drift=0), 3, share=0.06).split()
    columns = ["claim_id", "claim_date", "fault", "policyholder", "phone", "account", "fraud"]
    linked = fit(past.claims[columns], link=["phone", "account"], outcome_delay="20d")
    linked.save(files[1])
    history, claims = tmp_path / "history.csv", new.claims.tail(1_000)
    new.claims.iloc[:-1_000].to_csv(history, index=False)
    claims.to_csv(files[2], index=False)
    flags = "--outcome-delay", "0d", "--json"
    alone, helped = (
        cli("compare", *files, *flags, *more).json["figures"]["auc"]
        for more in ((), ("--history", history))
    )
    scores = linked.score(files[2], history=history)["fraud_score"]
    assert helped["b"] == pytest.approx(roc_auc_score(claims["fraud"] == "Yes", scores))
    assert helped["b"] != alone["b"]
    assert helped["a"] == alone["a"]
    refused = cli("compare", files[0], files[0], files[2], "--history", history)
    assert (refused.status, "for a model with links" in refused.err) == (2, True)
