"""Training and scoring a million claims of 33 columns, and the time to start.

Run as `python -m benchmarks.scale`. Every figure is for a whole command in a process of its own.
"""

import argparse
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.processes import CLAIMSIFT, Usage, measure

COLUMNS = 33
ME = (sys.executable, "-m", "benchmarks.scale")
BARE_TYPER = (
    "import typer; app = typer.Typer(rich_markup_mode=None); app.command()(lambda: None); app()"
)


def write(path: str, rows: str) -> None:
    from claimsift.demo.synthetic import make_claims

    extra = COLUMNS - make_claims(10).claims.shape[1]
    make_claims(int(rows), extra_columns=extra).claims.to_csv(path, index=False)


def plain(step: str, path: str, model: str) -> None:
    """The script that an analyst would write with pandas and default LightGBM."""
    import lightgbm
    import numpy as np
    import pandas as pd

    claims = pd.read_csv(path)
    inputs = claims.drop(columns=["claim_id", "claim_date", "fraud"])
    days = pd.to_datetime(claims["claim_date"]) - pd.to_datetime(claims["policy_start"])
    inputs["policy_start"] = days.dt.days
    inputs = inputs.astype(dict.fromkeys(inputs.select_dtypes(exclude="number"), "category"))
    if step == "train":
        labelled = lightgbm.Dataset(inputs, claims["fraud"] == "Yes")
        lightgbm.train({"objective": "binary", "verbosity": -1}, labelled).save_model(model)
        return
    booster = lightgbm.Booster(model_file=model)
    claims["probability"] = booster.predict(inputs)
    claims["rank"] = claims["probability"].rank(ascending=False, method="first").astype(int)
    claims["refer"] = refer = claims["rank"] <= len(claims) // 10
    parts = np.asarray(booster.predict(inputs[refer], pred_contrib=True))[:, :-1]
    for place, columns in enumerate(np.argsort(-parts)[:, :3].T, 1):
        claims.loc[refer, f"reason_{place}"] = inputs.columns[columns]
    claims.to_csv(Path(model).with_suffix(".csv"), index=False)


def repeat(source: Path, target: Path, times: int) -> None:
    with source.open("rb") as claims, target.open("wb") as repeated:
        repeated.write(header := claims.readline())
        for _ in range(times):
            claims.seek(len(header))
            shutil.copyfileobj(claims, repeated)


def report(job: str, ours: Usage, rival: str = "", theirs: Usage | None = None) -> None:
    beside = f"{theirs.seconds:.2f} s, {theirs.megabytes:,.0f} MB" if theirs else ""
    ratio = f"{ours.seconds / theirs.seconds:.2f}" if theirs else ""
    cells = job, f"{ours.seconds:.2f}", f"{ours.megabytes:,.0f}", f"{rival} {beside}", ratio
    print(f"| {' | '.join(cells)} |", flush=True)


def quickest(*command: object) -> Usage:
    return min((measure(*command) for _ in range(15)), key=lambda usage: usage.seconds)


def run(folder: Path, rows: int) -> None:
    print("| job | seconds | MB | beside | time ratio |\n|---|--:|--:|---|--:|")
    bare = quickest(sys.executable, "-c", BARE_TYPER, "--help")
    report("--help", quickest(*CLAIMSIFT, "--help"), "an empty Typer program:", bare)

    small, large, huge = (folder / f"{name}.csv" for name in ("small", "large", "huge"))
    trainings = []
    for path, count in ((small, rows // 10), (large, rows)):
        measure(*ME, "--step", "write", path, count)
        trainings.append(measure(*CLAIMSIFT, "train", path, "--target", "fraud", "--out", folder))
    report(f"train {rows:,}", trainings[1], f"train {rows // 10:,}:", trainings[0])

    def score(path: Path) -> Usage:
        model, out = folder / "model.claimsift", folder / "worklist.csv"
        return measure(*CLAIMSIFT, "score", model, path, "--out", out)

    measure(*ME, "--step", "train", large, folder / "plain.txt")
    theirs = measure(*ME, "--step", "score", large, folder / "plain.txt")
    report(f"score {rows:,}", ours := score(large), "pandas and LightGBM:", theirs)
    watched = measure(*CLAIMSIFT, "monitor", folder / "model.claimsift", large)
    report(f"monitor {rows:,}", watched, f"score {rows:,}:", ours)
    repeat(large, huge, 10)
    report(f"score {10 * rows:,}", score(huge), f"score {rows:,}:", ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a twentieth of the claims")
    parser.add_argument("--step", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.step and arguments.step[0] == "write":
        write(*arguments.step[1:])
    elif arguments.step:
        plain(*arguments.step)
    else:
        with TemporaryDirectory() as folder:
            run(Path(folder), 50_000 if arguments.quick else 1_000_000)


if __name__ == "__main__":
    main()
