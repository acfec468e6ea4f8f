import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.scoring.pipeline.answers import score_records

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")
ROWS = 1_500
FRAUD = {"target": "fraud", "model": "logistic", "jobs": 1}
COST = {"target": "cost", "task": "number", "model": "ridge", "jobs": 1}


@pytest.fixture(scope="module")
def book():
    random = np.random.default_rng(0)
    size = random.lognormal(7, 1, ROWS).round(2)
    diagnosis = random.choice(["0389", "389", "0420", "V717"], ROWS)
    year = random.choice([2023, 2024], ROWS)
    risk = np.log(size) - 10 + 2 * (diagnosis == "0389") + (year == 2024)
    return pd.DataFrame(
        {
            "size": size,
            "diagnosis": diagnosis,
            "built": year,
            "cost": (size * random.gamma(4, 0.25, ROWS)).round(2),
            "fraud": random.random(ROWS) < 1 / (1 + np.exp(-risk)),
        }
    )


@pytest.fixture(scope="module")
def fraud_model(book):
    return claimsift.train(book.assign(size=in_units(book["size"], "£")), drop="cost", **FRAUD)


def in_units(values, *signs):
    return [f"{signs[row % len(signs)]}{value:.2f}" for row, value in enumerate(values)]


@pytest.mark.parametrize(
    ("column", "settings", "can_be_dropped"),
    [("size", FRAUD, True), ("size", {**FRAUD, "amount": "size"}, False), ("cost", COST, False)],
)
def test_training_refuses_mixed_units_in_a_used_column(book, column, settings, can_be_dropped):
    mixed = book.assign(**{column: in_units(book[column], "£", "€")})
    message = rf'"{column}" has values in £ \(rows 0, 2, .*€ \(rows 1, 3, '
    with pytest.raises(claimsift.InputError, match=message) as refusal:
        claimsift.train(mixed, **settings)
    assert ("drop=" in refusal.value.hint) == can_be_dropped


def test_mixed_units_in_a_dropped_column_stop_nothing(book):
    mixed = book.assign(cost=in_units(book["cost"], "£", "€"))
    assert len(claimsift.train(mixed, drop="cost", **FRAUD).score(mixed)) == ROWS


def test_a_filter_can_leave_one_currency(book, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text('[[filters]]\ncolumn = "country"\ninclude = ["UK"]\n')
    mixed = book.assign(size=in_units(book["size"], "£", "€"), country=["UK", "FR"] * (ROWS // 2))
    model = claimsift.train(mixed, config=config, drop="cost", **FRAUD)
    assert len(model.score(mixed[::2])) == ROWS // 2
    with pytest.raises(claimsift.InputError, match="but was in £ in training"):
        model.score(mixed)


def test_a_posted_claim_in_another_currency_is_refused(fraud_model):
    claim = {"size": "€900", "diagnosis": "389", "built": 2024}
    with pytest.raises(claimsift.InputError, match="but was in £") as refusal:
        score_records(fraud_model, [claim], None)
    assert "convert" in refusal.value.hint


@pytest.mark.parametrize(("factor", "side"), [(100, "higher"), (0.01, "lower")])
def test_a_large_batch_on_another_scale_is_refused(book, fraud_model, factor, side):
    scaled = book.assign(size=book["size"] * factor)
    for model in fraud_model, claimsift.train(book, drop="fraud", **COST):
        with pytest.raises(claimsift.InputError, match=f'"size" is far {side} than in training'):
            model.score(scaled[:300])
        assert len(model.score(scaled[:20])) == 20
        assert len(model.score(pd.concat([scaled[:30], book[30:300]]))) == 300


def test_batches_that_are_only_unusual_get_scores(book, fraud_model):
    assert fraud_model.facts.importance["built"] > 0.02
    batches = [
        book.nlargest(120, "size"),
        book.nsmallest(120, "size"),
        book[:120].assign(built=2027),
        book[:120].assign(diagnosis="E812"),
        book[:120].assign(diagnosis=["E812", "E813"] * 60),
        book[:120].assign(size=book["size"].max() + book["size"][:120] / 10),
    ]
    assert [len(fraud_model.score(batch)) for batch in batches] == [120] * 6


def test_a_line_of_business_that_never_has_a_column_gets_scores(book):
    is_home = book.index % 2 == 0
    lines = book.assign(line=np.where(is_home, "Home", "Motor"), size=book["size"].mask(is_home))
    model = claimsift.train(lines, drop="cost", **FRAUD)
    assert len(model.score(lines[is_home])) == ROWS // 2
    with pytest.raises(claimsift.InputError, match='"size" is blank in all'):
        model.score(lines.assign(size=np.nan))


def test_a_large_batch_with_only_unknown_categories_is_refused(book, fraud_model):
    renamed = book.assign(diagnosis="ICD " + book["diagnosis"])
    with pytest.raises(claimsift.InputError, match='"diagnosis" has "ICD 0389"'):
        fraud_model.score(renamed[:300])
    assert len(fraud_model.score(renamed[:20])) == 20


def test_a_saved_model_keeps_codes_apart(fraud_model, tmp_path):
    fraud_model.save(tmp_path / "model.claimsift")
    claims = pd.DataFrame({"size": 900, "diagnosis": ["0389", "389", "0420", "420"], "built": 2024})
    scores = claimsift.load(tmp_path / "model.claimsift").score(claims)["fraud_score"]
    assert scores[0] > scores[1]
    assert scores[2] == scores[3]


def test_classes_that_differ_in_zeros_stay_apart(book):
    model = claimsift.train(book, "diagnosis", task="class", jobs=1)
    assert sorted(model.target.classes) == ["0389", "0420", "389", "V717"]


@pytest.mark.filterwarnings("error::claimsift.Notice")
def test_join_keys_that_differ_in_zeros_are_read_as_written(tmp_path):
    (tmp_path / "claims.csv").write_text("pol,size\n1.1,5\n1.10,6\nx,7\n")
    (tmp_path / "policies.csv").write_text("pol,region\n1.1,North\n1.10,South\nx,West\n")
    read = claimsift.read(tmp_path / "claims.csv", join=f"pol={tmp_path / 'policies.csv'}")
    assert read["pol"].tolist() == ["1.1", "1.10", "x"]
    assert read["region"].tolist() == ["North", "South", "West"]
