"""Folders are matched to claims, and the table serves links and rules without hindsight."""

import numpy as np
import pandas as pd
import pytest

import claimsift
from claimsift.demo.synthetic import make_claims
from claimsift.photo_folder.claims import KnownClaims, read_known_claims
from claimsift.photo_folder.settings import PhotoSettings
from claimsift.photo_folder.table import claims_table
from claimsift.scoring.writers.text import write_csv

pytestmark = pytest.mark.filterwarnings("ignore::claimsift.Notice")


def known_from(columns, folders, **settings):
    return read_known_claims(pd.DataFrame(columns), PhotoSettings(**settings), folders)


def test_folders_match_ids_exactly_or_else_as_a_join_does():
    known = known_from({"ref": ["007", "ab", "AB", "x-1"]}, ["7", "AB", "Ab", "X-1", "x1"])
    assert known.by_folder == {"7": "007", "AB": "AB", "X-1": "x-1"}


def test_the_id_column_is_found_by_name_before_values():
    assert known_from({"age": [31, 40], "claim_id": [31, 9]}, ["31", "40"]).by_folder == {
        "31": "31"
    }
    with pytest.raises(claimsift.InputError, match="not clear which column"):
        known_from({"a": [1, 2], "b": [2, 1]}, ["1"])
    with pytest.raises(claimsift.InputError, match="none of the folders"):
        known_from({"claim_id": [1, 2]}, ["3"])


def test_the_day_of_a_report_is_never_taken_for_the_loss():
    known = known_from({"id": ["a", "b"], "claim_date": ["2025-03-04", "2025-05-06"]}, ["a", "b"])
    assert known.is_before("a", "b") and not known.loss_dates


def test_two_columns_for_the_loss_need_a_choice():
    columns = {"id": ["a"], "loss_date": ["2025-03-04"], "accident_date": ["2025-03-02"]}
    assert "fit equally" in known_from(columns, ["a"]).findings[0].message
    assert (
        str(known_from(columns, ["a"], loss_date="accident_date").loss_dates["a"]) == "2025-03-02"
    )


@pytest.fixture(scope="module")
def book():
    """Claims, and pairs of an earlier claim and a later fraud that reused its photo."""
    claims = make_claims(2_000, seed=2).claims[["claim_id", "claim_date", "amount", "fraud"]]
    random = np.random.default_rng(0)
    frauds = np.flatnonzero((claims["fraud"] == "Yes") & (claims.index >= 100))
    ids = claims["claim_id"].to_numpy()
    return claims, [[ids[row - random.integers(20, 100)], ids[row]] for row in frauds[::2]]


def write_table(path, claims, pairs, with_dates):
    folders = claims["claim_id"].tolist()
    known = read_known_claims(claims, PhotoSettings(), folders) if with_dates else KnownClaims()
    result = {"matches": [{"claims": pair} for pair in pairs], "early_photos": []}
    table = claims_table(result, folders, known)
    write_csv([table], table.schema, path)
    return f"claim_id={path}"


@pytest.mark.parametrize("with_dates", [True, False])
def test_links_and_rules_mark_the_later_claim_and_never_the_first(book, with_dates, tmp_path):
    claims, pairs = book
    join = write_table(tmp_path / "photos.csv", claims, pairs, with_dates)
    past, new = claims.iloc[:1_500], claims.iloc[1_500:].drop(columns="fraud")
    model = claimsift.train(past, "fraud", join=join, link="photo", model="logistic", jobs=1)
    conditions = ['link = "photo"']
    if with_dates:
        conditions.append('column = "earlier_claims_with_photo"')
    rules = tmp_path / "rules.toml"
    rules.write_text(
        "".join(
            f'[[rules]]\nname = "Rule {number}"\naction = "refer"\nwhen = [{{ {text}, min = 1 }}]\n'
            for number, text in enumerate(conditions)
        )
    )
    scored = model.score(new, join=join, rules=rules)
    reused = new["claim_id"].isin([later for _, later in pairs])
    assert reused.sum() > 5
    for number in range(len(conditions)):
        assert scored["rules"].str.contains(f"Rule {number}", na=False).tolist() == reused.tolist()
    assert scored["fraud_score"][reused].min() > scored["fraud_score"][~reused].max()

    # Up to any day, the scores are those that a table made on that day gives.
    day = new["claim_date"].iloc[250]
    so_far = claims[claims["claim_date"] <= day]
    known_pairs = [pair for pair in pairs if pair[1] in set(so_far["claim_id"])]
    earlier = new[new["claim_date"] <= day]
    assert earlier["claim_id"].isin([pair[0] for pair in pairs if pair not in known_pairs]).any()
    join_then = write_table(tmp_path / "then.csv", so_far, known_pairs, with_dates)
    scores_then = model.score(earlier, join=join_then)["fraud_score"]
    assert scores_then.tolist() == scored["fraud_score"].iloc[: len(earlier)].tolist()
