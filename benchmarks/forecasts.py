"""Do the 90% ranges hold on real tables? Each year is forecast from the years before it.

Run as `python benchmarks/forecasts.py --save FILE`. It uses only the public API, so it also runs
with an earlier release, whose saved results `--against FILE` then compares with.
"""

import argparse
import json
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import logit
from sklearn.metrics import average_precision_score, roc_auc_score

import claimsift

# Each table's target, its value for fraud, and the column that holds the year.
TABLES = {
    "panel/fleets.csv.gz": ("event", "1", "time"),
    "panel/mines.csv.gz": ("event", "1", "time"),
    "panel/policies.csv.gz": ("event", "1", "time"),
    "panel/property.csv.gz": ("event", "1", "time"),
    "carclaims.csv": ("FraudFound", "Yes", "Year"),
    "travelers_2018_train.csv": ("fraud", "1", "claim_date"),
}
COUNTS = ("referred", "frauds_caught", "frauds_at_capacity")

# A figure as delivered, and its forecast's value, low and high.
Figures = dict[str, tuple[float, float, float, float]]


def years_of(file: str) -> tuple[pd.DataFrame, pd.Series]:
    target, _, time = TABLES[file]
    claims = pd.read_csv(Path(os.environ["CLAIMSIFT_DATA"], file), dtype=str, keep_default_na=False)
    claims = claims[claims[target] != "-1"]
    return claims, claims[time].str.extract(r"(\d{4})")[0].astype(int)


def cases() -> Iterator[tuple[str, int]]:
    for file in TABLES:
        yield from ((file, int(year)) for year in sorted(set(years_of(file)[1]))[1:])


def forecast_and_delivery(file: str, year: int, shuffled: bool = False) -> Figures:
    """With `shuffled`, the time is hidden, so the forecast comes from shuffled splits."""
    warnings.simplefilter("ignore", claimsift.Notice)
    (claims, years), (target, positive, time) = years_of(file), TABLES[file]
    claims = claims.drop(columns=time) if shuffled else claims
    earlier, later = claims[years < year], claims[years == year]
    # The panel's tables name their time, while the others leave it to be found.
    named = time if time == "time" and earlier.get(time, years[:0]).nunique() > 1 else None
    earlier = (
        earlier.drop(columns=time, errors="ignore") if time == "time" and not named else earlier
    )
    model = claimsift.train(earlier, target, time=named, period_claims=len(later), jobs=1)
    worklist, fraud = model.score(later, reasons="none"), (later[target] == positive).to_numpy()
    refer, expected = worklist["refer"].to_numpy(), model.expected
    best = worklist["fraud_rank"].to_numpy() <= round(expected["referred"].value)
    delivered = {
        "auc": roc_auc_score(fraud, worklist["fraud_score"]),
        "average_precision": average_precision_score(fraud, worklist["fraud_score"]),
        "referred": refer.sum(),
        "frauds_caught": fraud[refer].sum(),
        "frauds_at_capacity": fraud[best].sum(),
        "precision": fraud[refer].sum() / max(refer.sum(), 1),
        "recall": refer[fraud].mean(),
    }
    # A release with no forecast at a fixed capacity is held to its forecast of the catch.
    expected = {"frauds_at_capacity": expected["frauds_caught"]} | expected
    return {
        name: (float(figure), expected[name].value, expected[name].low, expected[name].high)
        for name, figure in delivered.items()
    }


def held(results: dict[str, Figures], name: str) -> list[bool]:
    return [low <= got <= high for got, _, low, high in (f[name] for f in results.values())]


def interval_score(results: dict[str, Figures], name: str) -> float:
    """Gneiting and Raftery's: the width, plus 20 times any miss. Lower is better.

    Counts are taken relative to the year's frauds, so that no large table outweighs the rest.
    """
    scores = []
    for figures in results.values():
        got, _, low, high = figures[name]
        frauds = figures["frauds_caught"][0] / max(figures["recall"][0], 1e-9) or 1
        miss = max(low - got, got - high, 0)
        scores.append((high - low + 20 * miss) / (frauds if name in COUNTS else 1))
    return float(np.mean(scores))


def print_results(results: dict[str, Figures], earlier: dict[str, Figures] | None) -> None:
    shown = {"auc": ".3f", "frauds_at_capacity": ".0f", "frauds_caught": ".0f", "referred": ".0f"}
    print(f"| year | {' | '.join(shown)} |\n|---|{'--:|' * len(shown)}")
    for case, figures in results.items():
        cells = ("{1:{4}} ({2:{4}}–{3:{4}}): {0:{4}}".format(*figures[n], shown[n]) for n in shown)
        print(f"| {case} | {' | '.join(cells)} |")
    print("\n| figure | held | held before | interval score, against before |\n|---|--:|--:|--:|")
    names = list(next(iter(results.values())))
    for name in names:
        before = "– | –"
        if earlier:
            ratio = interval_score(results, name) / interval_score(earlier, name)
            before = f"{sum(held(earlier, name))} | {ratio:.2f}"
        print(f"| {name} | {sum(held(results, name))} of {len(results)} | {before} |")
    print(f"\nAll ranges: {np.mean([held(results, name) for name in names]):.1%} held.")
    got, forecast = logit([figures["auc"][:2] for figures in results.values()]).T
    overstated = np.sqrt(np.mean((forecast - got).clip(0) ** 2))
    print(f"The AUC's log-odds were overstated by {overstated:.2f} (root mean square).")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", type=Path)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--shuffled", action="store_true", help="hide the time from training")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    years = list(cases())
    runs = (delayed(forecast_and_delivery)(*case, arguments.shuffled) for case in years)
    names = (f"{Path(file).name.partition('.')[0]} {year}" for file, year in years)
    results = dict(zip(names, Parallel(arguments.jobs)(runs), strict=True))
    if arguments.save:
        arguments.save.write_text(json.dumps(results))
    print_results(results, arguments.against and json.loads(arguments.against.read_text()))


if __name__ == "__main__":
    main()
