import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.demo.synthetic import make_claims
from claimsift.scoring.pipeline.answers import score_records
from claimsift.scoring.rules.rule_file import load_rules
from claimsift.scoring.rules.rulebook import rulebook_for_model

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.findings.Notice")
RULES = (
    ("Twice in a year", "refer", '{ link = "phone", min = 2, days = 365 }'),
    ("Never seen", "flag", '{ link = "Phone", max = 0 }'),
    ("Busy garage", "flag", '{ link = "garage", min = 2, days = 30 }'),
)


@pytest.fixture(scope="module")
def everyone():
    claims = make_claims(2_400, seed=4, fraud_rate=0.12).claims
    claims = claims[["claim_id", "claim_date", "amount", "fault", "garage", "fraud"]]
    random = np.random.default_rng(0)
    number = random.integers(0, 900, len(claims))
    styles = random.choice(
        ["07700 9{:05}", "+4477009{:05}", "unknown"], len(claims), p=[0.5, 0.45, 0.05]
    )
    claims["phone"] = [style.format(n) for style, n in zip(styles, number, strict=True)]
    return claims, np.where(styles == "unknown", -1, number)


@pytest.fixture(scope="module")
def expected(everyone):
    """Each claim's rules, by counting pairs of claims."""
    claims, number = everyone
    day = claims["claim_date"].to_numpy("datetime64[D]").astype(int)
    age, garage = day[:, None] - day, claims["garage"].to_numpy(object)
    visible = (age >= 0) & ~np.eye(len(claims), dtype=bool)
    phone = (number[:, None] == number) & visible
    fired = (
        (number >= 0) & (np.sum(phone & (age <= 365), axis=1) >= 2),
        (number >= 0) & ~phone.any(axis=1),
        np.sum((garage[:, None] == garage) & visible & (age <= 30), axis=1) >= 2,
    )
    assert all(0.02 < marks[2_000:].mean() < 0.9 for marks in fired)
    return pd.Series(
        ["; ".join(np.compress(row, [r[0] for r in RULES])) for row in np.transpose(fired)]
    )


def train(claims, **settings):
    settings |= {"link": ["phone", "garage"], "id": "claim_id", "model": "logistic", "jobs": 1}
    return claimsift.train(claims, "fraud", **settings)


def test_other_claims_are_counted_alike_on_every_road(everyone, expected, rules_file):
    claims, rules = everyone[0], rules_file(*RULES)
    model, since, new = train(claims[:1_600]), claims[1_600:2_000], claims[2_000:]
    shuffled = new.sample(frac=1, random_state=0)
    ruled = model.score(shuffled, rules=rules, history=since)
    assert ruled["rules"].sort_index().tolist() == expected[2_000:].tolist()

    records = claims[1_600:1_700].astype(str).replace({np.nan: None}).to_dict("records")
    answers = score_records(model, records, rulebook_for_model(model, load_rules(rules)))
    assert ["; ".join(answer["rules"]) for answer in answers] == expected[1_600:1_700].tolist()

    with pytest.raises(claimsift.InputError, match=r'(?s)"Typo".*did you mean "phone"'):
        model.score(new, rules=rules_file(("Typo", "flag", '{ link = "phones", min = 1 }')))


def test_the_backtest_and_monitor_count_them_too(cli, everyone, expected, rules_file, tmp_path):
    claims, rules = everyone[0], rules_file(*RULES)
    model = train(claims[:2_000], rules=rules)
    model.save(tmp_path / "model.claimsift")
    claims[2_000:].to_csv(tmp_path / "new.csv", index=False)
    given = tmp_path / "model.claimsift", tmp_path / "new.csv", "--rules", rules, "--json"
    review, monitored = model.summary["rules"], cli("monitor", *given).json["rules"]
    for result, rows in (
        (review, expected[:2_000][-round(review["claims"]) :]),
        (monitored, expected[2_000:]),
    ):
        counts = [rows.str.contains(name).sum() for name, *_ in RULES]
        assert [record["fired"] for record in result["records"]] == counts
