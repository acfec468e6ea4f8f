"""Every model through `claimsift.train`, on the thesis's claims of 1994–95, judged on 1996.

Run as `python -m benchmarks.models`, with CLAIMSIFT_DATA naming the folder of public data.
Times are CPU seconds of training on one core, and the ratio is to logistic regression's.
"""

import argparse
import os
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import claimsift
from claimsift.findings import Notice
from claimsift.measures.ranking import among_best, auc
from claimsift.models.registry import MODEL_NAMES

TARGET, TOP = "FraudFound", 408
QUICK = ("logistic", "lda", "tree", "profile-one-class")


def measure(name: str, history: pd.DataFrame, later: pd.DataFrame) -> tuple[list[str], float]:
    start = time.process_time()
    if name == "profile-one-class":
        model = claimsift.train(history.drop(columns=TARGET), model=name, jobs=1)
    else:
        model = claimsift.train(history, TARGET, model=name, jobs=1)
    seconds = time.process_time() - start
    score = model.score(later.drop(columns=TARGET), reasons="none")["fraud_score"].to_numpy()
    fraud = (later[TARGET] == "Yes").to_numpy()
    caught = among_best(score, np.ones(len(later)), TOP / len(later)) @ fraud
    said = model.expected.get("auc")
    forecast = f"{said.value:.3f} ({said.low:.3f} to {said.high:.3f})" if said else "none"
    return [name, forecast, f"{auc(score, fraud):.3f}", f"{caught:.0f}"], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help=f"only {', '.join(QUICK)}")
    names = QUICK if parser.parse_args().quick else MODEL_NAMES
    if not (folder := os.environ.get("CLAIMSIFT_DATA")):
        parser.error("set CLAIMSIFT_DATA to the folder that holds carclaims.csv")
    warnings.simplefilter("ignore", Notice)
    claims = pd.read_csv(Path(folder) / "carclaims.csv", dtype=str, keep_default_na=False)
    history, later = claims[claims["Year"] < "1996"], claims[claims["Year"] == "1996"]
    frauds = (later[TARGET] == "Yes").sum()
    print(
        f"1996 has {frauds} frauds; {TOP} claims at random hold {frauds * TOP / len(later):.0f}.\n"
    )
    print(f"| model | AUC forecast | AUC in 1996 | frauds in the top {TOP} | seconds | ratio |")
    print("|---|---|---|---|---|---|")
    unit = 0.0
    for name in names:
        cells, seconds = measure(name, history, later)
        unit = unit or seconds
        print(f"| {' | '.join(cells)} | {seconds:.1f} | {seconds / unit:.1f} |", flush=True)


if __name__ == "__main__":
    main()
