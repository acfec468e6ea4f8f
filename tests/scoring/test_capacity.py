"""Who takes the places of a capacity: referrals, audits, and claims on several rows."""

import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.evaluation.money import Money
from claimsift.scoring.model_file.policy import Policy
from claimsift.scoring.worklist.capacity import capacity_notices
from claimsift.scoring.worklist.repeats import claim_key
from claimsift.training.fraud.verdicts import cutoff_findings

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")


@pytest.fixture(scope="module")
def model(trained):
    return claimsift.load(trained / "model.claimsift")


@pytest.fixture(scope="module")
def claims(trained):
    return pd.read_csv(trained / "new.csv", dtype=str, keep_default_na=False).head(1_000)


@pytest.fixture
def score(cli, trained, tmp_path):
    """The command's JSON, its findings by code, and its worklist."""

    def run(claims, *flags):
        claims.to_csv(file := tmp_path / "claims.csv", index=False)
        out = tmp_path / "worklist.parquet"
        said = cli("score", trained / "model.claimsift", file, "--out", out, "--json", *flags).json
        return said, {found["code"]: found for found in said["findings"]}, pd.read_parquet(out)

    return run


def test_batches_of_one_size_get_independent_audits(model, claims):
    batches = (model.score(part, capacity=1, audit=30) for part in (claims[:500], claims[500:]))
    first, second = (np.flatnonzero(batch.loc[~batch["refer"], "audit"]) for batch in batches)
    assert len(first) == len(second) == 30
    assert np.intersect1d(first, second).size < 8


@pytest.mark.parametrize(
    ("settings", "referred", "audited"),
    [
        ({"capacity": 100, "audit": 20}, 80, 20),
        ({"capacity": "10%", "audit": "2%"}, 81, 19),
        ({"capacity": 100, "audit": 0}, 100, 0),
        ({"capacity": 5_000, "audit": 20}, 1_000, 0),
    ],
)
def test_an_audit_may_come_out_of_the_capacity(model, claims, settings, referred, audited):
    worklist = model.score(claims, **settings, audit_in_capacity=True)
    assert worklist["refer"].equals(worklist["fraud_rank"] <= referred)
    others = worklist[~worklist["refer"]]
    assert worklist["audit"].sum() == others["audit"].sum() == audited
    assert np.allclose(others["check_probability"], others["audit"].mean())
    assert (worklist.loc[worklist["refer"], "check_probability"] == 1).all()


def test_without_a_capacity_the_audit_comes_out_of_what_the_cutoff_refers(score, claims):
    added = score(claims, "--audit", 10)[0]
    within = score(claims, "--audit", 10, "--audit-in-capacity")[0]
    assert added["audited"] == within["audited"] == 10
    assert within["referred"] == added["referred"] - 10


@pytest.mark.parametrize("audit", [20, "5%", "100%", None])
def test_an_audit_in_the_capacity_must_leave_a_referral(model, claims, audit):
    with pytest.raises(claimsift.InputError, match=r"Hint: give.*audit"):
        model.score(claims, capacity=20, audit=audit, audit_in_capacity=True)


def test_the_rows_of_one_claim_take_one_place(score, model, claims, monkeypatch):
    monkeypatch.setattr("claimsift.scoring.pipeline.claim_file.BATCH_ROWS", 250)
    rows = claims.head(900).assign(claim_id=[f"C{n % 300}{' ' * (n // 300)}" for n in range(900)])
    said, findings, worklist = score(rows, "--capacity", "10%", "--audit", 9)
    assert (said["rows"], said["referred"], said["audited"]) == (900, 30, 9)
    assert findings["repeated-ids"]["evidence"] == {"rows": 900, "claims": 300}
    by_claim = worklist.groupby(worklist["claim_id"].str.strip())
    assert (by_claim[["fraud_rank", "refer", "audit"]].nunique() == 1).all(axis=None)
    best = by_claim[["fraud_score", "fraud_rank", "refer"]].max().sort_values("fraud_rank")
    assert best["fraud_score"].is_monotonic_decreasing
    assert best["fraud_rank"].tolist() == list(range(1, 301))
    assert best["refer"].equals(best["fraud_rank"] <= 30)
    assert set(worklist["check_probability"]) == {1, 9 / 270}
    assert worklist["fraud_score"].equals(model.score(claims.head(900))["fraud_score"])


def test_blank_or_absent_ids_are_no_repeats(score, claims):
    blanks = claims.head(9).assign(claim_id=["", " ", "", "N/A", "N/A", "a", "b", "c", "c"])
    assert score(blanks)[1]["repeated-ids"]["evidence"]["claims"] == 8
    for rows in (blanks.head(8), blanks.drop(columns="claim_id")):
        _, findings, worklist = score(rows)
        assert "repeated-ids" not in findings and worklist["fraud_rank"].is_unique


@pytest.mark.parametrize(("column", "key"), [("claim_id", ("claim_id",)), ("garage", ())])
def test_format_1_ids_name_a_claim_only_if_they_never_repeated(model, column, key):
    roles = model.roles.model_copy(update={"claim_key": (), "ids": (column,)})
    assert claim_key(model.model_copy(update={"roles": roles})) == key


@pytest.mark.parametrize(("end", "code"), [("head", "over-capacity"), ("tail", "under-capacity")])
def test_a_shifted_batch_is_told_which_capacity_to_use(score, model, claims, end, code):
    shifted = claims.loc[getattr(model.score(claims).sort_values("fraud_rank"), end)(100).index]
    assert "--capacity 10 " in score(shifted)[1][code]["hint"]
    assert code not in score(shifted, "--capacity", 10)[1]


@pytest.mark.parametrize(
    ("policy", "referred", "claims", "codes"),
    [
        ({}, 1, 1, []),
        ({}, 0, 30, []),
        ({}, 6, 20, []),
        ({}, 13_000, 100_000, []),
        ({}, 10, 10, ["over-capacity"]),
        ({}, 100, 10_000, ["under-capacity"]),
        ({"money": Money(100, 1_000), "cutoff": 0.1}, 100, 10_000, []),
        ({"money": Money(100, 1_000), "cutoff": 0.1}, 1_000, 10_000, ["over-capacity"]),
        ({"money": Money(100, 1_000)}, 100, 10_000, ["under-capacity"]),
    ],
)
def test_only_a_large_gap_beyond_chance_is_a_warning(model, policy, referred, claims, codes):
    policy = Policy(**{"capacity": 0.1, "cutoff": 0.3} | policy)
    planned = model.model_copy(update={"policy": policy, "referred_share": 0.01})
    assert [notice.code for notice in capacity_notices(planned, referred, claims)] == codes


@pytest.mark.parametrize(
    ("referred", "period", "trained_on", "codes"),
    [(13, 2_000, 10_000, []), (13, 12_000, 1_500, []), (2, 2_000, 10_000, ["tied-scores"])],
)
def test_training_allows_for_chance_in_a_capacity_of_20(model, referred, period, trained_on, codes):
    changes = {
        "policy": Policy(capacity=20 / period, cutoff=0.3),
        "referred_share": referred / period,
        "forecast": model.forecast.model_copy(update={"claims": period}),
        "past": model.past.model_copy(update={"claims": trained_on}),
    }
    assert [found.code for found in cutoff_findings(model.model_copy(update=changes))] == codes


def test_a_cutoff_that_was_set_on_few_claims_seldom_warns_by_chance(model):
    past = model.past.model_copy(update={"claims": 1_000})
    planned = model.model_copy(update={"policy": Policy(capacity=0.01, cutoff=0.3), "past": past})
    random = np.random.default_rng(0)
    # The share of all claims above the tenth highest of 1,000 follows this beta law.
    counts = random.binomial(20_000, random.beta(10, 991, 2_000))
    assert np.mean([bool(capacity_notices(planned, count, 20_000)) for count in counts]) < 0.01
