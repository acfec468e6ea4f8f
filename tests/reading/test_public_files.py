import numpy as np
import pytest

from claimsift.reading.columns.kinds import infer_columns
from claimsift.reading.columns.target import read_target
from claimsift.reading.sources.reader import read_table


@pytest.mark.parametrize(
    ("name", "target", "rows", "frauds"),
    [
        ("carclaims.csv", "FraudFound", 15_420, 923),
        ("fraud_oracle_semicolon.csv", "FraudFound_P", 15_420, 923),
        ("travelers_2018_train.csv", "fraud", 17_998, 2_816),
        ("car_insurance_claim.csv", "CLAIM_FLAG", 10_302, 2_746),
        ("dataCar.csv", "clm", 67_856, 4_624),
        ("Default.csv", "default", 10_000, 333),
    ],
)
def test_a_public_file_needs_only_its_target(public_data, name, target, rows, frauds):
    table = read_table(public_data / name, expect=[target])
    assert len(table) == rows
    assert np.nansum(read_target(table, target, unlabelled=["-1"]).outcome) == frauds
    assert all(notice.severity == "info" for notice in infer_columns(table).notices)


def by_policy(path):
    table = read_table(path, expect=["fraud_reported"])
    assert read_target(table, "fraud_reported").outcome.sum() == 247
    columns = infer_columns(table).columns
    names = ["policy_number", "policy_bind_date", "incident_date", "policy_annual_premium"]
    claims = np.column_stack([columns[name].values for name in names])
    # One of the files has a few blank premiums.
    return set(map(tuple, claims[~np.isnan(claims[:, 3])]))


@pytest.mark.parametrize(
    "ending", ["_dmy.csv", "_semicolon_decimalcomma.csv", "_semicolon_titlerow.csv", ".xlsx"]
)
def test_five_savings_of_the_same_claims_agree(public_data, ending):
    claims = by_policy(public_data / f"insurance_claims{ending}")
    assert len(claims) >= 996
    assert claims <= by_policy(public_data / "insurance_claims.csv")
