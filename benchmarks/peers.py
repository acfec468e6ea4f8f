"""claimsift beside AutoGluon, FLAML, LightGBM and scikit-learn, forward in time.

Run as `python -m benchmarks.peers`. The first run installs the peers in .benchmarks/peers, and each
peer's result is kept beside them. Peers get an expert's help: identifiers dropped, a second date
turned into days, counts for links, validation on the latest claims, and then a refit on all.
"""

import argparse
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import linked_tables, tables
from benchmarks.linked_tables import LinkedTask
from benchmarks.processes import CLAIMSIFT, HERE, KEPT, measure, peer_python
from benchmarks.tables import Task, delivered, print_table

TASKS = {
    "thesis": tables.thesis,
    "travelers": tables.travelers,
    "databricks": tables.databricks,
    "ifraud": tables.ifraud,
    "five_tables": tables.five_tables,
    **{name: partial(tables.panel, name) for name in ("fleets", "mines", "policies", "property")},
    "synthetic": tables.synthetic,
    "handbook": linked_tables.handbook,
    "rings": linked_tables.rings,
}
PEERS = ("AutoGluon", "FLAML", "LightGBM", "logistic", "forest")
FIGURES = {
    "forecast": ("AUC reported", 3),
    "auc": ("AUC delivered", 3),
    "average_precision": ("average precision", 3),
    "top_tenth": ("frauds in the top 10%", 0),
    "brier": ("Brier", 4),
    "seconds": ("seconds", 0),
    "megabytes": ("MB", 0),
}
# A run's forecast, its probability for each later claim, and its usage.
Run = dict


def write(task: Task, folder: Path) -> None:
    """Later outcomes are hidden, except where they feed links as they become known."""
    task.earlier.to_csv(folder / "earlier.csv", index=False)
    hidden = task.later.assign(**{task.target: task.earlier[task.target].iloc[0]})
    (task.later if isinstance(task, LinkedTask) else hidden).to_csv(
        folder / "later.csv", index=False
    )
    roles = {key: getattr(task, key) for key in ("target", "positive", "time", "identifiers")}
    (folder / "task.json").write_text(json.dumps(roles))


def run_claimsift(task: Task, seed: int) -> Run:
    with TemporaryDirectory() as name:
        write(task, folder := Path(name))
        training = ["train", folder / "earlier.csv", "--target", task.target, "--seed", seed]
        scoring = ["score", folder / "model.claimsift", folder / "later.csv"]
        if isinstance(task, LinkedTask):
            task.history.to_csv(folder / "history.csv", index=False)
            training += task.flags
            scoring += "--history", folder / "history.csv"
        steps = [
            measure(*CLAIMSIFT, *training, "--out", folder),
            measure(*CLAIMSIFT, *scoring, "--out", folder / "worklist.csv"),
        ]
        summary = json.loads((folder / "summary.json").read_text("utf-8"))
        return {
            "forecast": summary["expected"]["auc"]["value"],
            "probability": pd.read_csv(folder / "worklist.csv")["fraud_probability"],
            "seconds": sum(step.seconds for step in steps),
            "megabytes": max(step.megabytes for step in steps),
        }


def run_peer(python: Path, task: Task, tool: str, mode: str, seed: int) -> Run:
    kept = KEPT / "results" / f"{task.name}-{tool}-{mode}-{seed}.json"
    if not kept.exists():
        with TemporaryDirectory() as name:
            write(task, folder := Path(name))
            usage = measure(python, "-P", HERE / "peer_run.py", folder, tool, mode, seed)
            result = json.loads((folder / "result.json").read_text())
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(result | vars(usage)))
    return json.loads(kept.read_text())


def runs(task: Task, asked: argparse.Namespace) -> Iterator[tuple[str, list[Run]]]:
    seeds, counted = range(asked.seeds), task.counted if isinstance(task, LinkedTask) else task
    if "claimsift" in asked.tools:
        yield "claimsift", [run_claimsift(task, seed) for seed in seeds]
    for tool in (tool for tool in PEERS if tool in asked.tools):
        python = asked.python or peer_python("peers")
        yield tool, [run_peer(python, counted, tool, "expert", seed) for seed in seeds]
        if asked.defaults:
            yield f"{tool}, defaults", [run_peer(python, task, tool, "defaults", s) for s in seeds]


def judged(task: Task, run: Run) -> dict[str, float]:
    rows, fraud = slice(None), task.fraud
    if isinstance(task, LinkedTask):
        rows, fraud = task.judged, task.counted.fraud
    return run | delivered(np.array(run["probability"])[rows], fraud[rows])


def cells(results: list[dict[str, float]]) -> Iterator[str]:
    for key, (_, digits) in FIGURES.items():
        values = [result[key] for result in results if result[key] is not None]
        mean, low, high = (f"{f(values or [np.nan]):.{digits}f}" for f in (np.mean, min, max))
        spread = f" ({low}–{high})" if low != high and key != "megabytes" else ""
        yield mean + spread if values else "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tables", nargs="+", choices=TASKS, default=list(TASKS))
    tools = ["claimsift", *PEERS]
    parser.add_argument("--tools", nargs="+", choices=tools, default=tools)
    parser.add_argument("--defaults", action="store_true", help="also run peers with no help")
    parser.add_argument("--python", type=Path, help="an interpreter that already has the peers")
    asked, aucs = parser.parse_args(), {}
    for name in asked.tables:
        task = TASKS[name]()
        results = {tool: [judged(task, run) for run in seeds] for tool, seeds in runs(task, asked)}
        print(f"\n{task.name}: {len(task.later):,} later claims")
        header = ["tool", *(title for title, _ in FIGURES.values())]
        print_table(header, ([tool, *cells(seeds)] for tool, seeds in results.items()))
        aucs[task.name] = {
            tool: np.mean([r["auc"] for r in seeds]) for tool, seeds in results.items()
        }
    table = pd.DataFrame(aucs).T
    table.loc["mean"] = table.mean()
    print_table(["AUC", *table], table.map("{:.3f}".format).itertuples())


if __name__ == "__main__":
    main()
