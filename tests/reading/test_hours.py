import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import claimsift
from claimsift.dataset.loading import load_dataset
from claimsift.dataset.settings import ClaimSettings
from claimsift.reading.columns.kinds import read_columns
from claimsift.reading.columns.records import read_records_separately
from claimsift.reading.sources.reader import read_table

HOUR = "reported (time of day)"


@pytest.fixture(scope="module")
def claims():
    """Fraud is reported at night, by the local clock."""
    random = np.random.default_rng(0)
    minutes = np.sort(random.integers(0, 700 * 1440, 900))
    moments = pd.Timestamp("2022-01-01") + pd.to_timedelta(minutes, "min")
    return pd.DataFrame(
        {
            "reported": moments.strftime("%Y-%m-%dT%H:%M:30+09:00"),
            "closed": (moments + pd.Timedelta(days=30, hours=7)).astype(str),
            "code": random.choice(["0042", "042", "GONE"], 900),
            "fraud": (random.random(900) < np.where(moments.hour < 5, 0.6, 0.05)).astype(int),
        }
    )


def test_the_hour_of_the_time_column_is_a_reason_and_reads_alike_everywhere(claims, tmp_path):
    settings = {"kind": {"code": "code"}, "missing": ["gone", 0], "model": "logistic", "jobs": 1}
    claimsift.train(claims, "fraud", **settings).save(tmp_path / "model.claimsift")
    model = claimsift.load(tmp_path / "model.claimsift")
    assert model.roles.time == "reported"
    assert {item.name: item.levels for item in model.inputs} == {"code": ("0042", "042"), HOUR: ()}

    new = claims[:3].assign(reported="2024-02-01T02:15:00-05:00", code=["042", "0042", "Gone"])
    assert model.score(new, reasons="all")["reason_1"][0].startswith(f"{HOUR} is 02:15 (")
    sent = read_records_separately(new.to_dict("records"), model.needed_types).columns
    filed = read_columns(read_table(new), model.needed_types).columns
    assert sent["code"].values.tolist() == filed["code"].values.tolist() == [1, 0, -1]
    assert_array_equal(sent["reported"].hours, [2.25] * 3)


@pytest.mark.parametrize(
    ("settings", "usable"),
    [({}, [HOUR]), ({"drop": [HOUR]}, []), ({"protected": ["reported"], "drop": ["closed"]}, [])],
)
def test_an_hour_is_set_aside_with_its_timestamp(claims, settings, usable):
    dataset = load_dataset(claims, ClaimSettings(target="fraud", **settings))
    assert sorted(dataset.features.names) == sorted(["code", *usable])
