import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

from claimsift.demo.synthetic import make_causes
from claimsift.selection import ColumnRanking, ColumnSearch


@parametrize_with_checks([ColumnSearch(budget=9), ColumnRanking(top=1)])
def test_scikit_learn_contract(estimator, check, monkeypatch):
    # Without this, scikit-learn skips its array API check.
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.fixture(scope="module")
def claims():
    frame, causes = make_causes(1_500, seed=1, causes=2, columns=6)
    frame.iloc[::13, 0] = frame.iloc[::17, 1] = None
    frame["opened"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(1_500) % 97, "D")
    return frame.drop(columns="fraud"), frame["fraud"], list(causes)


@pytest.mark.parametrize("selector", [ColumnSearch(cv=TimeSeriesSplit(2)), ColumnRanking()])
def test_takes_text_dates_and_blanks_in_a_pipeline(selector, claims):
    X, y, causes = claims
    encoder = OneHotEncoder(handle_unknown="ignore")
    pipeline = make_pipeline(selector.set_output(transform="pandas"), encoder, LogisticRegression())
    assert pipeline.fit(X, y).predict_proba(X).shape == (1_500, 2)
    chosen = list(selector.get_feature_names_out())
    assert set(causes) <= set(chosen) and len(chosen) <= 4
    pd.testing.assert_frame_equal(selector.transform(X), X[chosen])


def test_a_frame_and_its_array_rank_alike(claims):
    X, y, causes = claims
    X = X.drop(columns="opened")
    framed, plain = (ColumnRanking("pearson", top=2).fit(own, y) for own in (X, X.to_numpy()))
    assert plain.scores_ == pytest.approx(framed.scores_)
    assert list(X.columns[plain.ranking_ <= 2]) == causes
    assert plain.transform(X.to_numpy()).shape == (1_500, 2)
