import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def book():
    random = np.random.default_rng(3)
    count = 400
    tariff = random.choice(["good", "poor"], count)
    age = random.integers(20, 80, count)
    return pd.DataFrame(
        {
            "pricing_class": tariff,
            "insured_value": random.integers(40, 200, count) * 100,
            "claim_probability": np.where(tariff == "good", 0.02, 0.07),
            "wealth": random.integers(40, 90, count) * 1000,
            "premium": 1000,
            "fine": 10_000,
            "risk_aversion": random.uniform(0, 4, count).round(2),
            "age": age,
            "extra_cover": (random.random(count) < age / 100).astype(int),
        }
    )


@pytest.fixture
def book_file(book, tmp_path):
    path = tmp_path / "policies.csv"
    book.to_csv(path, index=False)
    return path
