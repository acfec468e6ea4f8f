import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.scoring.rules.rule_file import load_rules

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.findings.Notice")
RULES = (
    ("Large", "refer", '{ column = "amount", min = 12000 }'),
    ("Reported", "clear", '{ column = "police_report", include = ["yes"] }'),
    ("Repeat", "flag", '{ column = "past claims", min = 2 }, { column = "sex", exclude = "x" }'),
)


def marks(claims):
    large = pd.to_numeric(claims["amount"]) >= 12000
    return large, (claims["police_report"] == "Yes") & ~large


def noticed(model, claims, **settings):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.score(claims, **settings)
    findings = (warning.message.finding for warning in caught)
    return [finding for finding in findings if finding.code.startswith("rule")]


def test_rules_change_referrals_and_nothing_else(model, claims, rules_file):
    plain = model.score(claims, reasons="all")
    ruled = model.score(claims, reasons="all", rules=rules_file(*RULES))
    large, cleared = marks(claims)
    assert (plain["refer"] & cleared).any()
    assert (large & ~plain["refer"] & (claims["police_report"] == "Yes")).any()
    assert ruled["refer"].equals(large | (plain["refer"] & ~cleared))
    kept = plain.columns.drop(["refer", "fraud_rank"])
    pd.testing.assert_frame_equal(ruled[kept], plain[kept])
    fired = large, claims["police_report"] == "Yes", claims["past_claims"].astype(int) >= 2
    names = ["; ".join(np.compress(row, [r[0] for r in RULES])) for row in np.transpose(fired)]
    assert ruled["rules"].tolist() == names
    assert "rules" not in plain


@pytest.mark.parametrize("capacity", [5, 400, "100%"])
def test_refer_rules_take_their_places_first(model, claims, rules_file, capacity):
    settings = {"capacity": capacity, "rules": rules_file(*RULES)}
    ruled = model.score(claims, **settings)
    large, cleared = marks(claims)
    room = (~cleared).sum() if capacity == "100%" else capacity
    order = ruled.assign(group=cleared * 1 - large * 1)
    order = order.sort_values(["group", "fraud_probability"], ascending=[True, False])
    assert order["fraud_rank"].tolist() == list(range(1, len(claims) + 1))
    assert ruled["refer"].equals(ruled["fraud_rank"] <= room)
    codes = [finding.code for finding in noticed(model, claims, **settings)]
    assert ("rules-over-capacity" in codes) == (capacity == 5)


def test_many_rules_keep_their_own_bits(model, claims, rules_file):
    ages = range(30, 49)
    rules = [
        (f"Age {age}", "refer", f'{{ column = "driver_age", include = {age} }}') for age in ages
    ]
    ruled = model.score(claims, rules=rules_file(*rules))
    age = pd.to_numeric(claims["driver_age"])
    assert ruled["rules"].tolist() == [f"Age {a:.0f}" if a in ages else "" for a in age]
    assert ruled["refer"][age.isin(ages)].all()


def test_a_claim_on_several_rows_follows_its_strongest_ruling(model, claims, rules_file):
    best = claims.loc[[model.score(claims)["fraud_rank"].idxmin()] * 4]
    rows = best.assign(claim_id=list("AABB"), mark=["clear", "refer", "clear", ""])
    rules = [
        (name, name, f'{{ column = "mark", include = "{name}" }}') for name in ("refer", "clear")
    ]
    both = pd.concat([rows, claims.assign(mark="")], ignore_index=True)
    ruled = model.score(both, rules=rules_file(*rules), capacity=2)
    assert ruled["fraud_rank"][:4].tolist() == [1, 1, 2, 2]
    assert ruled["refer"].sum() == 4


@pytest.mark.parametrize(
    ("cells", "test", "fires"),
    [
        (["$1,250.50", "900", ""], "min = 1000", [0]),
        (["25/03/2025", "01/02/2025", ""], "max = 2025-02-01", [1]),
        (["23:10", "04:59", "12:00", ""], "min = 22:00:00, max = 05:00:00", [0, 1]),
        (["Theft", " THEFT", "Fire", ""], 'include = ["theft"]', [0, 1]),
        (["Theft", "Fire", ""], 'exclude = ["theft"]', [1, 2]),
        (["7", "7.0", "8", ""], 'include = [7, ""]', [0, 1, 3]),
        ([True, False], "include = [true]", [0]),
    ],
)
def test_a_column_that_the_model_never_saw(model, claims, rules_file, cells, test, fires):
    rules = rules_file(("New", "refer", f'{{ column = "extra", {test} }}'))
    ruled = model.score(claims[: len(cells)].assign(Extra=cells), rules=rules)
    assert np.flatnonzero(ruled["rules"] == "New").tolist() == fires


def test_a_rules_column_does_not_sway_how_the_model_reads_its_own(model, claims, rules_file):
    few = claims[:2].assign(amount="1.250", extra=["7,5", "1.250,5"])
    rules = rules_file(("New", "flag", '{ column = "extra", min = 1000 }'))
    ruled = model.score(few, rules=rules)
    assert ruled["rules"].tolist() == ["", "New"]
    assert ruled["fraud_score"].equals(model.score(few)["fraud_score"])


def test_derived_columns_may_rest_on_new_ones(model, claims, rules_file):
    derived = '[[derived]]\nname = "share"\nop = "ratio"\nnumerator = "amount"\ndenominator = "cap"'
    rules = rules_file(("Near the cap", "flag", '{ column = "share", min = 0.9 }'), before=derived)
    few = claims[:3].assign(amount=["950", "100", "950"], cap=["1000", "1000", "0"])
    assert model.score(few, rules=rules)["rules"].tolist() == ["Near the cap", "", ""]
    with pytest.raises(claimsift.InputError, match=r'"Near the cap".*no column "cap"'):
        model.score(claims, rules=rules)


def test_a_rule_on_a_protected_column_is_noticed_and_still_applied(claims, rules_file):
    few = claims[["fault", "witnesses", "sex", "fraud"]]
    model = claimsift.train(few, "fraud", model="lda", protected="sex", jobs=1)
    rules = rules_file(("Men", "flag", '{ column = "sex", include = "Male" }'))
    (finding,) = noticed(model, claims, rules=rules)
    assert (finding.code, finding.column) == ("rule-on-protected", "sex")
    assert finding.message == 'Rule "Men" uses "sex", which is protected and kept out of the model.'
    fired = model.score(claims, rules=rules)["rules"] == "Men"
    assert fired.tolist() == (claims["sex"] == "Male").tolist()


def test_a_value_that_no_claim_has_is_noticed(model, claims, rules_file):
    rules = rules_file(("Where", "flag", '{ column = "region", include = ["Nroth", "South"] }'))
    # Training saw South, so its absence from one file is no news.
    (finding,) = noticed(model, claims[claims["region"] != "South"], rules=rules)
    assert (finding.code, finding.evidence["value"]) == ("rule-value-unseen", "Nroth")
    assert '"North"' in finding.hint


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_an_audited_worklist_comes_back_with_the_right_weights(
    cli, trained, claims, rules_file, tmp_path, suffix
):
    out, rules = tmp_path / f"worklist.{suffix}", rules_file(*RULES)
    flags = ["--capacity", 600, "--audit", 200, "--audit-in-capacity", "--rules", rules]
    counts = cli(
        "score", trained / "model.claimsift", trained / "new.csv", "--out", out, *flags, "--json"
    ).json
    assert (counts["referred"], counts["audited"]) == (400, 200)
    reader = {
        "csv": pd.read_csv,
        "xlsx": partial(pd.read_excel, engine="calamine"),
        "parquet": pd.read_parquet,
    }[suffix]
    worklist = reader(out)
    large, cleared = marks(worklist)
    assert worklist["refer"][large].all()
    assert worklist["audit"][cleared].any()
    assert set(worklist["rules_sha256"]) == {load_rules(rules).checksum}
    worklist["fraud"] = worklist["fraud"].where(worklist["refer"] | worklist["audit"], "")
    worklist.to_csv(filled := tmp_path / "filled.csv", index=False)
    result = cli("monitor", trained / "model.claimsift", filled, "--json").json
    caught = (worklist["fraud"][worklist["refer"]] == "Yes").sum()
    assert (result["claims"], result["delivered"]["frauds_caught"]["value"]) == (
        len(claims),
        caught,
    )
    assert "rules" not in cli("inspect", filled, "--target", "fraud", "--json").json["columns"]


def test_an_insurers_own_column_of_that_name_is_neither_lost_nor_mistaken(claims, rules_file):
    own = claims[["amount", "fault", "cover", "fraud"]].rename(columns={"fault": "rules"})
    model = claimsift.train(own, "fraud", model="logistic", jobs=1)
    plain = model.score(own)
    assert model.summary["columns"]["rules"]["used"]
    pd.testing.assert_frame_equal(model.score(plain), plain)

    rules = rules_file(("Own fault", "refer", '{ column = "rules", include = "Policyholder" }'))
    ruled = model.score(own, rules=rules)
    assert ruled["rules (input)"].tolist() == own["rules"].tolist()
    assert (
        ruled["rules"].tolist()
        == np.where(own["rules"] == "Policyholder", "Own fault", "").tolist()
    )
    pd.testing.assert_frame_equal(model.score(ruled, rules=rules), ruled)
    pd.testing.assert_frame_equal(model.score(ruled), plain)
    pd.testing.assert_frame_equal(model.score(plain, rules=rules), ruled)


def test_a_worklist_is_never_written_over_a_list(cli, trained, rules_file, tmp_path):
    (listed := tmp_path / "list.csv").write_text("garage\nG001\n")
    rules = rules_file(("Watched", "refer", '{ column = "garage", list = "list.csv" }'))
    given = trained / "model.claimsift", trained / "new.csv", "--rules", rules, "--out", listed
    assert cli("score", *given).status == 2
    assert listed.read_text() == "garage\nG001\n"
