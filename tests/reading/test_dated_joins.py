import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import claimsift
from claimsift.dataset.dated_joins import with_dated_joins
from claimsift.dataset.loading import load_dataset
from claimsift.dataset.settings import ClaimSettings
from claimsift.errors import InputError
from claimsift.reading.files import frames
from claimsift.reading.sources.arguments import source_from_arguments
from claimsift.reading.sources.reader import read_table

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")

CLAIMS = {
    "policy": ["a", "a", "a", "b", "c"],
    "reported": ["2024-01-15", "2024-03-01", "2024-06-20", "2024-02-02", "2024-02-02"],
}


def read(other, claims=CLAIMS, settings=None, key="policy", **join):
    join = {"key": key, "source": pd.DataFrame(other), **join}
    source = source_from_arguments(pd.DataFrame(claims), join=join)
    return read_table(with_dated_joins(source, ClaimSettings(**settings or {})))


def versions(name):
    days = ["2024-03-01 14:00", "2023-05-05", "2024-09-09", "2024-04-04"]
    return {"policy": list("aaab"), name: days, "tier": ["gold", "basic", "none", "late"]}


@pytest.mark.parametrize("name", ["valid_from", "Datum", "obowiązuje"])
def test_each_claim_gets_the_version_of_its_date(name):
    table = read(versions(name))
    assert table.cells["tier"].to_pylist() == ["basic", "gold", "gold", "", ""]
    assert not table.several
    assert table.origins["tier"].as_of == name


DAYS = st.integers(1, 9).map("2024-01-0{}".format)


@given(st.lists(st.tuples(st.sampled_from("abc"), DAYS), min_size=1), st.data())
def test_no_claim_gets_a_later_row_or_misses_the_latest(claims, data):
    rows = data.draw(st.lists(st.tuples(st.sampled_from(["a", "b", ""]), DAYS), min_size=1))
    table = read(
        pd.DataFrame(rows, columns=["policy", "day"]),
        pd.DataFrame(claims, columns=["policy", "reported"]),
        as_of="day",
    )
    assert table.cells["day"].to_pylist() == [
        max((day for key, day in rows if key == policy and day <= reported), default="")
        for policy, reported in claims
    ]


@pytest.mark.parametrize(
    ("name", "more"),
    [
        ("date_of_birth", {}),
        ("valid_from", {"as_of": False}),
        ("updated", {"settings": {"target": "tier"}}),
    ],
)
def test_parties_and_outcomes_are_not_versions(name, more):
    assert read(versions(name), **more).cells["tier"][0].as_py() == "basic; gold; none"


@pytest.mark.parametrize("settings", [{"link": "tier"}, {"id": "policy"}])
def test_a_claim_gets_all_the_parties_added_by_its_date(settings):
    table = read(versions("added"), settings=settings)
    assert table.cells["tier"].to_pylist() == ["basic", "basic; gold", "basic; gold", "", ""]


@pytest.mark.parametrize(
    ("as_of", "claims", "message"),
    [
        ("absent", CLAIMS, 'there is no column "absent"'),
        ("tier", CLAIMS, "which is not a date"),
        (True, CLAIMS, "the name of a date column, or false"),
        ("day", {"policy": ["a"]}, "the claims have no date"),
    ],
)
def test_a_wrong_as_of_is_explained(as_of, claims, message):
    with pytest.raises(InputError, match=message):
        read(versions("day"), claims, as_of=as_of)


@pytest.fixture(scope="module")
def book():
    """Claims, and the history of their policies. Most frauds have their policy voided later."""
    generator, count = np.random.default_rng(0), 600
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(np.arange(count), "D")
    tier = generator.choice(["basic", "gold"], count)
    fraud = generator.random(count) < np.where(tier == "gold", 0.35, 0.08)
    policy = [f"P{number}" for number in range(count)]
    claims = pd.DataFrame({"ref": [f"R{n}" for n in range(count)], "policy": policy})
    claims = claims.assign(reported=days, amount=generator.gamma(2, 500, count), fraud=fraud)
    voided = generator.random(count) < np.where(fraud, 0.7, 0.03)
    later = days + pd.Timedelta(days=40)
    first = pd.DataFrame({"policy": policy, "seit": days - pd.Timedelta(days=90), "tier": tier})
    history = pd.concat(
        [
            first.assign(closed=later.where(voided), is_current=~voided),
            first.assign(seit=later, tier="void", is_current=True)[voided],
        ]
    )
    return claims, history


def inputs(claims, other):
    source = source_from_arguments(claims, join={"key": "policy", "source": other})
    dataset = load_dataset(source, ClaimSettings(target="fraud", id="ref"))
    return {name for name in other.columns[1:] if name not in dataset.left_out}


def test_the_columns_that_close_a_version_are_no_inputs(book):
    found = inputs(*book)
    assert "tier" in found
    assert not found & {"closed", "is_current"}


def test_rows_that_were_rewritten_after_frauds_give_no_input(book):
    claims, history = book
    assert inputs(claims, history[history.is_current][["policy", "seit", "tier"]]) == set()


@pytest.mark.parametrize("start", ["policy_start", "PolicyEffectiveDate", "DateOfCoverage"])
def test_a_few_claims_before_their_cover_keep_its_start(book, start):
    claims, history = book
    policies = history[history.tier != "void"][["policy", "seit", "tier"]]
    policies = policies.rename(columns={"seit": start})
    policies.loc[:4, start] += pd.Timedelta(days=100)
    frame = claimsift.read(claims, join={"key": "policy", "source": policies})
    assert (frame[start] > frame["reported"]).sum() == 5


@pytest.mark.parametrize("written", ["%Y-%m-%d", "%m/%d/%Y"])
def test_scoring_joins_as_training_did(book, monkeypatch, written):
    claims, history = book
    join = {"key": "policy", "source": history}
    trained_on = claims.assign(reported=claims.reported.dt.strftime("%d/%m/%Y"))
    model = claimsift.train(trained_on, target="fraud", id="ref", model="lda", join=join)
    # The first blocks do not show whether the day or the month comes first.
    monkeypatch.setattr(frames, "_BLOCK_ROWS", 6)
    new = claims[:60].assign(reported=claims.reported.dt.strftime(written))
    scored = model.score(new, join=join)
    assert scored["tier"].tolist() == history["tier"][:60].tolist()


def test_a_desk_stores_no_later_row_and_retrains_without_hindsight(book, cli, tmp_path):
    claims, history = book
    claims.to_csv(file := tmp_path / "claims.csv", index=False)
    today = history[history.is_current][["policy", "seit", "tier"]]
    today.to_csv(tmp_path / "today.csv", index=False)
    join, store = f"--join=policy={tmp_path / 'today.csv'}", tmp_path / "desk.db"
    cli("train", file, join, "--target=fraud", "--id=ref", "--model=lda", "--out", tmp_path / "m")
    model = tmp_path / "m" / "model.claimsift"
    cli("desk", "load", file, join, "--history", "--model", model, "--store", store)
    assert set(read_table(store).cells["tier"].to_pylist()) == {"basic", "gold", ""}
    assert load_dataset(store, ClaimSettings(target="fraud")).left_out["tier"].code == (
        "joined-hindsight"
    )


def test_a_later_event_on_every_version_is_no_input(book):
    claims, history = book
    later = history.policy.map(history.groupby("policy").closed.max())
    other = history[["policy", "seit", "tier"]].assign(
        cancelled_on=later + pd.Timedelta(days=9), ereignis=later + pd.Timedelta(days=20)
    )
    found = inputs(claims, other.rename(columns={"seit": "valid_from"}))
    assert "tier" in found
    assert not found & {"cancelled_on", "ereignis"}


def test_a_backdated_row_applies_once_it_is_recorded():
    other = {
        "policy": list("aaaa"),
        "effective": ["2023-01-01", "2023-06-01", "2023-06-01", "2023-02-01"],
        "recorded_at": ["2023-01-01", "2024-02-01", "2024-05-01", "2024-02-15"],
        "tier": ["basic", "gold", "void", "corrected"],
    }
    assert read(other).cells["tier"].to_pylist() == ["basic", "gold", "void", "", ""]


def dated_today(claims, name, later):
    days = claims.reported + pd.to_timedelta(np.where(later, 30, -30), "D")
    return pd.DataFrame({"policy": claims.policy, name: days, "size": claims.index % 7})


def test_a_date_after_most_claims_that_marks_frauds_gives_no_input(book):
    claims, _ = book
    assert (
        inputs(claims, dated_today(claims, "seen", claims.fraud | (claims.index % 3 > 0))) == set()
    )


def test_one_stamp_dates_no_row():
    other = {"policy": list("abc"), "updated_at": ["2025-03-01"] * 3, "tier": list("xyz")}
    assert read(other).cells["tier"].to_pylist() == list("xxxyz")


def test_an_attribute_blanks_only_itself(book):
    claims, _ = book
    later = claims.groupby("fraud").cumcount() % 4 == 0
    join = {"key": "policy", "source": dated_today(claims, "mot_date", later)}
    model = claimsift.train(claims, target="fraud", id="ref", model="lda", join=join)
    scored = model.score(claims, join=join)
    scored = scored.set_index("ref").loc[claims.ref].replace("", np.nan)
    assert scored["size"].notna().all()
    assert scored["mot_date"].isna().tolist() == later.tolist()


def test_times_with_offsets_are_compared_in_utc():
    claims = {"policy": list("abc"), "reported": ["2024-03-05T02:00:00+02:00"] * 3}
    days = ["2024-03-05T01:00:00Z", "2024-03-05T09:00:00+10:00", "2024-03-04T19:00:00-05:00"]
    other = {"policy": list("abc"), "day": days, "tier": ["later", "earlier", "same"]}
    assert read(other, claims, as_of="day").cells["tier"].to_pylist() == ["", "earlier", "same"]


def todays_policies(claims, cancelled):
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(len(claims)) % 300, "D")
    term = np.where(cancelled, 1500 + np.arange(len(claims)) % 90, 3652)
    return pd.DataFrame(
        {
            "policy": claims.policy,
            "start_date": start,
            "end_date": start + pd.to_timedelta(term, "D"),
            "standing": np.where(cancelled, "Cancelled", "In force"),
            "is_active": np.where(cancelled, 0, 1),
            "lapsed": np.where(cancelled, "Y", "N"),
            "cancellation_reason": np.where(cancelled, "insurer", ""),
            "product": np.where(cancelled, "Trip cancellation", "Baggage"),
            "previously_cancelled": np.where(cancelled, "Y", "N"),
        }
    )


ENDINGS = {"end_date", "standing", "is_active", "lapsed", "cancellation_reason"}


def left_out_as_hindsight(claims, policies):
    source = source_from_arguments(claims, join={"key": "policy", "source": policies})
    left_out = load_dataset(source, ClaimSettings(target="fraud", id="ref")).left_out
    return {name for name, reason in left_out.items() if reason.code == "joined-hindsight"}


def test_a_cancellation_after_a_fraud_is_no_input_though_no_date_records_it(book):
    claims, _ = book
    is_fraud = claims.fraud == claims.fraud.value_counts().idxmin()
    position = np.arange(len(claims))
    cancelled = np.where(is_fraud, position % 2 == 0, position % 10 == 0)
    assert left_out_as_hindsight(claims, todays_policies(claims, cancelled)) == ENDINGS


def test_cancellations_that_have_nothing_to_do_with_fraud_stay(book):
    claims, _ = book
    cancelled = (claims.groupby("fraud").cumcount() % 5 == 0).to_numpy()
    assert left_out_as_hindsight(claims, todays_policies(claims, cancelled)) == set()


def test_training_refuses_a_join_that_matches_no_claim(book):
    claims, _ = book
    policies = pd.DataFrame({"policy": "X-" + claims.policy, "tier": "gold"})
    with pytest.raises(InputError, match='by "policy" matches none of the 600 claims'):
        left_out_as_hindsight(claims, policies)


def test_a_cancellation_that_follows_large_amounts_is_no_input_for_amounts(book):
    claims, _ = book
    cancelled = (claims.amount > claims.amount.quantile(0.8)).to_numpy()
    join = {"key": "policy", "source": todays_policies(claims, cancelled)}
    settings = ClaimSettings(target="amount", task="number", id="ref")
    left_out = load_dataset(source_from_arguments(claims, join=join), settings).left_out
    assert {left_out[name].code for name in ENDINGS} == {"joined-hindsight"}


def test_an_end_date_is_left_out_with_the_status_where_no_start_shows_its_term(book):
    claims, _ = book
    cancelled = (claims.fraud & (claims.index % 2 == 0)).to_numpy()
    policies = todays_policies(claims, cancelled)[["policy", "end_date", "standing"]]
    assert left_out_as_hindsight(claims, policies) == {"end_date", "standing"}


@pytest.mark.parametrize(
    ("policies", "severity", "blank_claims"), [("aaaac", "info", 0), ("aaabc", "warning", 1)]
)
def test_a_dated_join_is_reported(policies, severity, blank_claims):
    table = read(versions("valid_from"), {**CLAIMS, "policy": list(policies)})
    (notice,) = (notice for notice in table.notices if notice.code == "joined-as-of")
    assert (notice.severity, notice.column) == (severity, "valid_from")
    assert notice.evidence == {"claims": blank_claims}
