"""`train --model logistic` on a wide file, half of whose columns are categories.

Run as `python -m benchmarks.wide`. Times are of the whole command on one core, with its tuning,
backtest and report. scikit-learn's time is of one fit, with no tuning. AUC is on 4,000 new claims.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import claimsift
from benchmarks.processes import CLAIMSIFT, measure
from benchmarks.tables import print_table
from claimsift.evaluation.probability import sigmoid
from claimsift.evaluation.ranking import auc

_NEW_CLAIMS = 4_000


def wide_claims(rows: int, columns: int) -> pd.DataFrame:
    """Numbers, and categories of five values. Two of each bear on fraud."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(rows, columns // 2)).round(3)
    categories = random.choice(list("abcde"), (rows, columns // 2))
    log_odds = numbers[:, :2] @ [1.0, -0.7] + (categories[:, :2] == "a") @ [1.5, 1.0] - 2.8
    claims = (
        pd.DataFrame(numbers)
        .add_prefix("number_")
        .join(pd.DataFrame(categories).add_prefix("kind_"))
    )
    return claims.assign(fraud=random.random(rows) < sigmoid(log_odds))


def with_claimsift(source: Path, earlier: pd.DataFrame, later: pd.DataFrame) -> tuple[float, float]:
    """The seconds and the AUC of the claimsift in the folder `source`."""
    command = "env", f"PYTHONPATH={source.resolve()}", *CLAIMSIFT
    with TemporaryDirectory() as name:
        claims, new, out, scores = (
            Path(name, file) for file in ("claims.csv", "new.csv", "model", "scores.csv")
        )
        earlier.to_csv(claims, index=False)
        later.drop(columns="fraud").to_csv(new, index=False)
        flags = "--target", "fraud", "--model", "logistic", "--jobs", 1, "--out", out
        seconds = measure(*command, "train", claims, *flags).seconds
        measure(*command, "score", out / "model.claimsift", new, "--out", scores)
        score = pd.read_csv(scores)["fraud_score"].to_numpy()
    return seconds, auc(score, later["fraud"].to_numpy())


def with_scikit_learn(earlier: pd.DataFrame, later: pd.DataFrame) -> tuple[float, float]:
    numbers = StandardScaler(), make_column_selector(dtype_include="number")
    encoder = make_column_transformer(numbers, remainder=OneHotEncoder())
    model = make_pipeline(encoder, LogisticRegression(max_iter=1_000))
    with threadpool_limits(1):
        start = time.perf_counter()
        model.fit(earlier.drop(columns="fraud"), earlier["fraud"])
        seconds = time.perf_counter() - start
    score = model.decision_function(later.drop(columns="fraud"))
    return seconds, auc(score, later["fraud"].to_numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claims", type=int, default=1_000)
    parser.add_argument("--columns", type=int, default=500)
    parser.add_argument("--against", type=Path, help="the src folder of another claimsift")
    given = parser.parse_args()
    # Python would pass over a wrong folder, and time the installed claimsift a second time.
    if given.against and not (given.against / "claimsift" / "__init__.py").exists():
        parser.error(f"{given.against} holds no package claimsift.")
    claims = wide_claims(given.claims + _NEW_CLAIMS, given.columns)
    parts = claims[: given.claims], claims[given.claims :]
    results = {"claimsift": with_claimsift(Path(claimsift.__file__).parents[1], *parts)}
    if given.against:
        results[f"claimsift in {given.against}"] = with_claimsift(given.against, *parts)
    results["scikit-learn's LogisticRegression, one fit"] = with_scikit_learn(*parts)
    ours = results["claimsift"][0]
    print_table(
        ("program", "seconds", "claimsift's time over this", "AUC"),
        (
            (name, f"{seconds:.2f}", f"{ours / seconds:.2f}", f"{area:.3f}")
            for name, (seconds, area) in results.items()
        ),
    )


if __name__ == "__main__":
    main()
