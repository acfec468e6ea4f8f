"""Scoring the training file gives exactly the inputs that training used."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import claimsift
from claimsift.dataset.loading import load_dataset
from claimsift.dataset.settings import ClaimSettings
from claimsift.reading.columns.kinds import infer_columns, read_columns
from claimsift.reading.columns.records import read_records_separately
from claimsift.reading.derived.operations import derive
from claimsift.reading.sources.reader import read_table
from claimsift.scoring.inputs.features import build_features

ROWS = 240
BLANKS = ["", "NA", "n/a", "?", "NULL", "-", "unknown", "none", "#N/A", "void"]


def dates(random, pattern):
    days = pd.to_timedelta(random.integers(0, 700 * 24, ROWS), "h")
    return (pd.Timestamp("2022-01-01") + days).strftime(pattern)


def codes(random, *patterns):
    numbers = random.choice(np.arange(20) * 137 + 1_001, ROWS)
    return [random.choice(patterns).format(number) for number in numbers]


COLUMNS = {
    "plain_code": lambda random: codes(random, "{}"),
    "decimal_code": lambda random: codes(random, "{}", "{}.0", "{}.00", "+{}"),
    "grouped_code": lambda random: codes(random, "{:,}.00", "{}"),
    "padded_code": lambda random: codes(random, "{:06}"),
    "sentinel_code": lambda random: codes(random, "{}", "{}", "-999.0"),
    "lettered": lambda random: codes(random, "K{}", "k{} "),
    "count": lambda random: random.integers(0, 30, ROWS),
    "price": lambda random: [f"${price:,.2f}" for price in random.gamma(2, 900, ROWS)],
    "flag": lambda random: random.integers(0, 2, ROWS),
    "answer": lambda random: random.choice(["Y", "yes", "No", "FALSE"], ROWS),
    "policy_start": lambda random: dates(random, "%d/%m/%y"),
    "quote_date": lambda random: dates(random, "%Y%m%d"),
    "signed": lambda random: dates(random, "%Y-%m-%d %H:%M"),
    "hour": lambda random: dates(random, "%H:%M"),
}


@given(
    seed=st.integers(0, 2**16),
    blanks=st.dictionaries(
        st.sampled_from(sorted(COLUMNS)),
        st.lists(st.sampled_from(BLANKS), min_size=1, max_size=2),
        min_size=3,
        max_size=6,
    ),
)
def test_scoring_the_training_file_gives_the_inputs_of_training(seed, blanks):
    random = np.random.default_rng(seed)
    claims = pd.DataFrame({name: COLUMNS[name](random) for name in blanks}).astype(str)
    for name, words in blanks.items():
        claims.loc[random.choice(ROWS, 8), name] = random.choice(words, 8)
    claims["claim_date"] = ["1975-06-03", *dates(random, "%Y-%m-%d")[1:]]
    claims["amount"] = [9_999_999, *random.gamma(2, 900, ROWS - 1).round(2)]
    claims["fraud"] = random.integers(0, 2, ROWS)
    settings = ClaimSettings(
        target="fraud", time="claim_date", amount="amount", missing=("void", "-999")
    )
    dataset = load_dataset(claims, settings)

    columns = derive(read_columns(read_table(claims), dataset.types).columns, dataset.derived)
    scored = build_features(columns, dataset.features.inputs)
    np.testing.assert_array_equal(scored.values, dataset.features.values)


def test_a_new_code_is_still_new_and_a_json_claim_is_read_alike(text_table):
    cells = [str(code) for code in range(4_000, 4_020)] * 5
    kind = infer_columns(text_table(code=cells)).columns["code"].type
    claims = [{"code": cell} for cell in ("NA", "4,001", "X9", 4002)]
    column = read_records_separately(claims, [kind]).columns["code"]
    assert [(*column.levels, None)[code] for code in column.values] == [None, "4001", "X9", "4002"]


@pytest.mark.filterwarnings("ignore::claimsift.Notice")
def test_a_saved_model_scores_a_missing_code_as_a_blank(tmp_path):
    random = np.random.default_rng(0)
    code = np.where(random.random(800) < 0.4, "NA", random.integers(700, 720, 800).astype(str))
    fraud = random.random(800) < np.where(code == "NA", 0.03, 0.3)
    claims = pd.DataFrame({"procedure_code": code, "fraud": fraud})
    claimsift.train(claims, "fraud", model="logistic", jobs=1).save(tmp_path / "m.claimsift")
    later = pd.DataFrame({"procedure_code": ["NA", ""], "note": "x"})
    scores = claimsift.load(tmp_path / "m.claimsift").score(later)["fraud_probability"]
    assert scores[0] == scores[1] < 0.1
