"""A study on two jobs against one, the thesis study's time, and why its forest looked so good.

Run as `python -m benchmarks.study`, with CLAIMSIFT_DATA naming the folder of carclaims.csv. Each
study is a fresh `claimsift study` process, timed by the clock from start to report.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.tables import public_file
from claimsift.dataset.prepare import prepare
from claimsift.demo.synthetic import make_claims
from claimsift.evaluation.folds import stratified_splits
from claimsift.evaluation.rates import confusion
from claimsift.models.balancing import balance_sample, parse_balance
from claimsift.models.family import Candidate
from claimsift.models.fitting import fit_candidate
from claimsift.study.plan import read_plan

THESIS = Path(__file__).parent.parent / "examples" / "thesis.toml"
DEEP_FOREST = {"leaves": 2048, "leaf_claims": 1}
PLAN = """
target = "fraud"
folds = {folds}

[[candidates]]
model = ["logistic", "svm-linear", "svm-radial", "tree", "forest", "boosting"]
balance = ["none", "20/80", "50/50"]
"""


def timed_study(plan: Path, claims: Path, jobs: int) -> tuple[float, pd.DataFrame]:
    with TemporaryDirectory() as out:
        command = ["study", str(plan), "--claims", str(claims), "--out", out, "--jobs", str(jobs)]
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "claimsift", *command], check=True, stdout=subprocess.DEVNULL
        )
        return time.perf_counter() - start, pd.read_csv(Path(out, "results.csv"))


def two_jobs(rows: int, folds: int) -> None:
    with TemporaryDirectory() as folder:
        plan, claims = Path(folder, "plan.toml"), Path(folder, "claims.csv")
        plan.write_text(PLAN.format(folds=folds))
        make_claims(rows).claims.to_csv(claims, index=False)
        runs = {jobs: timed_study(plan, claims, jobs) for jobs in (1, 2)}
    alone, expected = runs[1]
    print(f"\n## {len(expected)} fits on {rows:,} synthetic claims\n")
    print("| jobs | seconds | speed against one job | same results |\n|---|---|---|---|")
    for jobs, (seconds, results) in runs.items():
        same = results.drop(columns="seconds").equals(expected.drop(columns="seconds"))
        print(f"| {jobs} | {seconds:.1f} | {alone / seconds:.2f} | {'yes' if same else 'NO'} |")


def thesis_time(claims: Path) -> None:
    seconds, results = timed_study(THESIS, claims, jobs=2)
    print(f"\n## The thesis study on two jobs: {seconds / 60:.1f} minutes\n")
    print("| stage | candidates | seconds, summed over jobs |\n|---|---|---|")
    for stage, rows in results.groupby("stage", sort=False):
        print(f"| {stage} | {rows['candidate'].nunique()} | {rows['seconds'].sum():.0f} |")


def balancing_order(claims: Path, folds: int) -> None:
    sample = prepare(claims, read_plan(THESIS, {})).labelled.sample
    ways = {
        "after splitting": (sample, Candidate("forest", DEEP_FOREST, "50/50")),
        "before splitting": (
            balance_sample(sample, parse_balance("50/50"), seed=0),
            Candidate("forest", DEEP_FOREST),
        ),
    }
    print(f"\n## A deep forest at 50/50: the mean of {folds} of ten folds\n")
    print("| balanced | total error | miss rate | false-alarm rate |\n|---|---|---|---|")
    for way, (part, forest) in ways.items():
        rates = []
        for split in stratified_splits(part.fraud, 10, seed=0)[:folds]:
            fitted, judged = fit_candidate(forest, part.take(split.fit), 0), part.take(split.judge)
            table = confusion(fitted.decide(judged.features) > 0, judged.fraud)
            rates.append([table.total_error, table.miss_rate, table.false_alarm_rate])
        print(f"| {way} | {' | '.join(f'{rate:.3f}' for rate in np.mean(rates, axis=0))} |")


def main() -> None:
    parts = ["jobs", "thesis", "forest"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="smaller, without the thesis study")
    parser.add_argument("--only", choices=parts)
    asked = parser.parse_args()
    parts = [asked.only] if asked.only else [p for p in parts if p != "thesis" or not asked.quick]
    if "jobs" in parts:
        two_jobs(*((3_000, 3) if asked.quick else (15_000, 8)))
    if "thesis" in parts:
        thesis_time(public_file("carclaims.csv"))
    if "forest" in parts:
        balancing_order(public_file("carclaims.csv"), 3 if asked.quick else 10)


if __name__ == "__main__":
    main()
