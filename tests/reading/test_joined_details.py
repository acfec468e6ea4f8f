"""A joined table with several rows for a claim gives counts, totals and links, as of the claim."""

import sqlite3
from contextlib import closing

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
from tests.invoiced_claims import invoiced_claims, invoiced_model, joined

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")

CLAIMS = {"claim": ["a", "b", "c", "d"], "reported": ["2024-03-15"] * 3 + [""]}
INVOICES = {
    "claim": ["a", "a", "a", "b", "b", "d"],
    "billed": ["2024-03-01", "2024-03-15 18:00", "2024-03-16", "2024-04-01", "", "2024-01-01"],
    "cost": ["0.1", "0.2", "900", "5", "6", "7"],
}


def read(rows, claims=CLAIMS, key="claim", **join):
    join = {"key": key, "source": pd.DataFrame(rows), **join}
    source = source_from_arguments(pd.DataFrame(claims), join=join)
    return read_table(with_dated_joins(source, ClaimSettings(time="reported")))


def cells(table, name):
    return table.cells[name].to_pylist()


def test_only_the_rows_known_at_a_claims_time_are_summarised():
    table = read(INVOICES)
    assert cells(table, "rows count") == ["2", "0", "0", ""]
    assert cells(table, "rows total cost") == ["0.3", "0", "0", ""]
    assert cells(table, "rows largest cost") == ["0.2", "", "", ""]
    assert cells(table, "cost") == ["0.1; 0.2", "", "", ""]
    finding = table.notices[-1]
    assert (finding.code, finding.severity) == ("joined-summaries", "warning")
    assert "4 of the claims' 6 rows, including 1 with no date" in finding.message


@pytest.mark.parametrize(
    ("column", "days", "count"),
    [
        ("created_at", ["2024-03-20", "2024-03-02"], "1"),
        ("received", ["2024-03-20", "2024-03-02"], "1"),
        ("invoice_paid", ["2024-03-20", ""], "2"),
        ("due_date", ["2024-03-20", "2024-03-21"], "2"),
    ],
)
def test_a_row_is_known_once_it_has_arrived(column, days, count):
    rows = {"claim": ["a", "a"], "invoice_date": ["2024-03-01", "2024-03-02"], column: days}
    assert cells(read(rows), "rows count")[0] == count


def test_of_dates_with_unknown_names_the_latest_is_used():
    rows = {"claim": ["a", "a"], "x": ["2024-03-01", "2024-03-16"]}
    assert cells(read(rows | {"y": ["2024-03-17", "2024-03-18"]}), "rows count")[0] == "0"


def test_times_with_offsets_are_compared_in_utc():
    claims = {"claim": ["a"], "reported": ["2024-03-15 12:00+00:00"]}
    rows = {"claim": ["a", "a"], "billed": ["2024-03-15 13:00+02:00", "2024-03-15 11:00-02:00"]}
    assert cells(read(rows, claims), "billed") == ["2024-03-15 13:00+02:00"]


def test_the_settings_choose_between_versions_and_summaries():
    claims = {"policy": ["p", "p"], "reported": ["2024-01-15", "2024-03-15"]}
    rows = {"policy": ["p", "p"], "seen": ["2024-01-01", "2024-02-01"], "cost": [1, 2]}
    assert cells(read(rows, claims, "policy"), "cost") == ["1", "2"]
    table = read(rows, claims, "policy", summarise=True, name="losses")
    assert cells(table, "losses total cost") == ["1", "3"]
    assert cells(read(INVOICES, as_of="billed", summarise=False), "cost")[0] == "0.2"
    assert cells(read(INVOICES, as_of=False), "rows count") == ["3", "2", "0", "1"]


DAYS = st.integers(1, 9).map("2024-01-0{}".format)
KEYS = st.sampled_from("abc")
ROWS = st.lists(st.tuples(KEYS, DAYS, st.integers(-999, 99_999).map(lambda n: n / 100)), min_size=1)


@given(st.lists(st.tuples(KEYS, DAYS), min_size=1), ROWS, ROWS, st.randoms())
def test_later_rows_and_the_order_of_rows_change_nothing(claims, rows, more, random):
    def summarise(rows):
        table = read(
            pd.DataFrame(rows, columns=["claim", "day", "cost"]),
            pd.DataFrame(claims, columns=["claim", "reported"]),
            as_of="day",
            summarise=True,
        )
        return table.cells.to_pydict()

    last_claim = {key: max((day for own, day in claims if own == key), default="") for key in "abc"}
    extended = [*rows, *(row for row in more if row[1] > last_claim[row[0]])]
    random.shuffle(extended)
    table = summarise(rows)
    assert summarise(extended) == table
    known = [
        [cost for key, day, cost in rows if key == own and day <= reported]
        for own, reported in claims
    ]
    assert list(map(int, table["rows count"])) == list(map(len, known))
    assert list(map(float, table["rows total cost"])) == pytest.approx(list(map(sum, known)))
    assert [float(cell) if cell else None for cell in table["rows largest cost"]] == [
        max(costs, default=None) for costs in known
    ]


def dataset_with(invoices, join=(), **settings):
    claims = invoiced_claims()[0]
    source = source_from_arguments(claims, join=joined(invoices) | dict(join))
    return load_dataset(source, ClaimSettings(target="fraud", id="claim_id", **settings))


def summaries(dataset):
    return {name for name in dataset.features.names if name.startswith("invoices ")}


USED = {
    "invoices count",
    "invoices total amount",
    "invoices largest amount",
    *(f"invoices with work {work}" for work in ("glass", "paint", "towing")),
}


def test_ids_traits_and_later_states_give_no_input():
    invoices = invoiced_claims()[1]
    generator = np.random.default_rng(0)
    invoices = invoices.assign(
        invoice_no=np.arange(len(invoices)),
        gender=generator.choice(["female", "male"], len(invoices)),
        status=generator.choice(["paid", "refused"], len(invoices)),
        weight=generator.random(len(invoices)),
    )
    dataset = dataset_with(invoices, drop="weight")
    assert summaries(dataset) == USED
    warned = {(finding.code, finding.column) for finding in dataset.findings}
    assert ("joined-hindsight", "invoices with status paid") in warned
    assert {column for code, column in warned if code == "several-rows"} == {
        "invoice_no",
        "gender",
        "garage",
    }


def test_rows_with_no_date_are_used_only_if_the_user_says_so_or_they_are_parties():
    undated = invoiced_claims()[1].drop(columns="invoice_date")
    dataset = dataset_with(undated)
    assert not summaries(dataset)
    (finding,) = (finding for finding in dataset.findings if finding.code == "joined-hindsight")
    assert "as_of = false" in str(finding.hint)
    assert summaries(dataset_with(undated, keep="invoices count")) == {"invoices count"}
    assert summaries(dataset_with(undated, {"as_of": False})) == USED
    parties = undated[["claim_id", "work"]].rename(columns={"work": "role"})
    assert "invoices with role glass" in summaries(dataset_with(parties))


def test_rows_added_after_frauds_do_not_reach_the_model():
    claims, invoices = invoiced_claims()
    frauds = claims[claims["fraud"]]
    later = frauds[["claim_id"]].assign(
        invoice_date=frauds["reported"] + pd.Timedelta(days=1), amount=5, work="probe", garage="X"
    )
    plain, leaky = (
        dataset_with(rows).features for rows in (invoices, pd.concat([later, invoices]))
    )
    assert plain.names == leaky.names
    np.testing.assert_array_equal(plain.values, leaky.values)


def scores(claims, invoices):
    join = {"key": "claim_id", "source": invoices}
    return invoiced_model().score(claims, join=join)["fraud_score"].to_numpy()


def test_a_claim_scores_alike_alone_in_batches_and_under_another_table_name(monkeypatch):
    claims, invoices = invoiced_claims(seed=1, count=30)
    whole = scores(claims, invoices)
    single = invoices.groupby("claim_id").filter(lambda rows: len(rows) == 1)[:1]
    is_own = claims["claim_id"].isin(single["claim_id"])
    assert scores(claims[is_own], single) == pytest.approx(whole[is_own])
    monkeypatch.setattr(frames, "_BLOCK_ROWS", 7)
    np.testing.assert_array_equal(scores(claims, invoices[::-1]), whole)


def test_scoring_reads_dates_and_decimals_as_training_did():
    claims, invoices = invoiced_claims()
    written = invoices.assign(
        invoice_date=invoices["invoice_date"].dt.strftime("%d/%m/%Y"),
        amount=invoices["amount"].map(lambda amount: f"{amount:.2f}".replace(".", ",")),
    )
    model = claimsift.train(claims, "fraud", join=joined(written), model="logistic")
    new = claims[:1].assign(reported=pd.Timestamp("2025-02-10"))
    rows = written[:2].assign(
        claim_id=new["claim_id"][0], invoice_date=["03/02/2025", "02/03/2025"], amount="1,250"
    )
    scored = model.score(new, join=joined(rows))
    by_hand = new.assign(**dict.fromkeys(USED, 0))
    by_hand[["invoices count", f"invoices with work {rows['work'].iloc[0]}"]] = 1
    by_hand[["invoices total amount", "invoices largest amount"]] = 1.25
    assert scored["fraud_score"][0] == model.score(by_hand)["fraud_score"][0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.drop(columns="invoice_date"), 'there is no column "invoice_date"'),
        (lambda rows: rows.drop(columns="amount"), 'there is no column "amount"'),
        (lambda rows: rows.assign(amount="plenty"), '"amount".*"plenty"'),
    ],
)
def test_a_table_that_cannot_be_summarised_is_refused(change, message):
    claims, invoices = invoiced_claims(seed=1, count=30)
    with pytest.raises(InputError, match=message):
        scores(claims, change(invoices))


def test_the_commands_and_the_desk_agree_with_python(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    claims, invoices = invoiced_claims(seed=1, count=200)
    claims.assign(fraud=None).to_csv("claims.csv", index=False)
    invoices.to_csv("today.csv", index=False)
    invoiced_model().save(model := "model.claimsift")
    join = ("claims.csv", "--join", "claim_id=today.csv")
    assert cli("score", model, *join, "--out", "file.csv").status == 0
    assert cli("monitor", model, *join, "--json").json["rows"] == 200
    assert cli("desk", "load", *join, "--store", "desk.db", "--model", model).status == 0
    assert cli("score", model, "desk.db", "--out", "desk.csv").status == 0
    expected = scores(claims.drop(columns="fraud"), invoices)
    for name in ("file.csv", "desk.csv"):
        scored = pd.read_csv(name).set_index("claim_id").loc[claims["claim_id"], "fraud_score"]
        assert scored.to_numpy() == pytest.approx(expected, abs=1e-5)
    with closing(sqlite3.connect("desk.db")) as store:
        stored = [probability for (probability,) in store.execute("SELECT probability FROM scores")]
    assert sorted(stored) == pytest.approx(sorted(pd.read_csv("file.csv")["fraud_probability"]))
    inspected = cli("inspect", "desk.db", *join[1:], "--json").json["columns"]
    assert {name for name in inspected if name.startswith(("invoices", "today"))} == USED
    assert "training joined" in cli("score", model, "claims.csv", "--out", "none.csv").err


def test_two_tables_and_two_models_keep_their_own_summaries(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    claims, invoices = invoiced_claims()
    payments = invoices[::2].rename(columns={"invoice_date": "paid_on", "garage": "payee"})
    for name, frame in {"claims": claims, "bills": invoices, "payments": payments}.items():
        frame.drop(columns="work" if frame is payments else []).to_csv(f"{name}.csv", index=False)
    joins = ["claim_id=bills.csv", "claim_id=payments.csv"]
    model = claimsift.train("claims.csv", "fraud", join=joins, id="claim_id", model="logistic")
    assert {"bills total amount", "payments total amount"} <= {item.name for item in model.inputs}
    in_order, swapped = (model.score("claims.csv", join=given) for given in (joins, joins[::-1]))
    assert in_order["fraud_score"].equals(swapped["fraud_score"])
    model.save("second.claimsift")
    invoiced_model().save("first.claimsift")
    flags = [f"--join={join}" for join in joins]
    compared = cli("compare", "first.claimsift", "second.claimsift", "claims.csv", *flags)
    assert compared.status == 0, compared.err
