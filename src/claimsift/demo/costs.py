"""Made-up claims with a skewed cost that inflates, and a kind of loss.

The kind of loss is the "peril", such as theft.
"""

import numpy as np
import pandas as pd

from claimsift.demo.synthetic import make_claims

# Each kind of loss, with its usual cost and its words.
_PERILS = {
    "Collision": (3_000, "hit crashed junction bumper reversed skidded"),
    "Glass": (400, "windscreen chip cracked stone window mirror"),
    "Theft": (7_000, "stolen missing broken lock keys overnight"),
    "Weather": (1_800, "hail storm flood branch roof dents"),
}
_PLAIN_WORDS = "car vehicle the was on road front left home reported damage morning"
_COLUMNS = ["claim_id", "claim_date", "driver_age", "region", "make", "garage", "vehicle_age"]


def make_costs(rows: int, seed: int = 0, *, inflation: float = 0.06) -> pd.DataFrame:
    """Make claims of 2022 to 2025 with the targets `cost` and `peril`.

    The cost follows the peril, the make, the driver's age and the first `estimate`. It rises by
    `inflation` a year, and the estimate does not.
    """
    claims = make_claims(rows, seed, years=4, drift=0).claims[_COLUMNS]
    random = np.random.default_rng([seed, 1])
    # Each column is a peril. A BMW is more often stolen, and the North has more bad weather.
    log_odds = np.tile([1.0, 0.5, -0.5, 0], (rows, 1))
    log_odds[:, 2] += 1.5 * (claims["make"] == "BMW")
    log_odds[:, 3] += 1.5 * (claims["region"] == "North")
    peril = (log_odds + random.gumbel(size=log_odds.shape)).argmax(axis=1)
    usual_costs, words = zip(*_PERILS.values(), strict=True)
    base_cost = np.array(usual_costs)[peril] * random.lognormal(0, 0.7, rows)
    young = claims["driver_age"].fillna(45).to_numpy(float) < 30
    years = (claims["claim_date"] - claims["claim_date"].min()).dt.days.to_numpy() / 365.25
    mean = (
        base_cost * (1 + inflation) ** years * np.exp(0.4 * (claims["make"] == "BMW") + 0.2 * young)
    )
    # Two words hint at the peril. One time in four, such a word is taken from a random peril.
    word_peril = np.where(random.random((2, rows)) < 0.75, peril, random.integers(0, 4, (2, rows)))
    peril_words = np.array([vocabulary.split() for vocabulary in words])[
        word_peril, random.integers(0, 6, (2, rows))
    ]
    plain_words = random.choice(_PLAIN_WORDS.split(), (3, rows))
    return claims.assign(
        description=[
            " ".join(text) for text in np.r_[plain_words[:2], peril_words, plain_words[2:]].T
        ],
        estimate=(base_cost * random.lognormal(0, 0.4, rows)).round(-1).clip(10),
        peril=np.array(list(_PERILS))[peril],
        cost=(mean * random.lognormal(0, 0.5, rows)).round(2),
    )
