"""claimsift beside AutoGluon, FLAML and LightGBM, forward in time.

Run as `python -m benchmarks.peers`. The first run installs the peers in .benchmarks/peers. Each
peer runs with its defaults, and with an expert's help: identifiers dropped, a second date turned
into days, validation on the latest claims, and then a refit on all.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.processes import CLAIMSIFT, Usage, measure
from benchmarks.tables import Task, delivered, print_table

HERE = Path(__file__).parent
TASKS = {
    task.__name__: task
    for task in (tables.thesis, tables.travelers, tables.databricks, tables.synthetic)
}
PEERS = ("AutoGluon", "FLAML", "LightGBM")
FIGURES = {
    "forecast": ("AUC reported", 3),
    "auc": ("AUC delivered", 3),
    "average_precision": ("average precision", 3),
    "top_tenth": ("frauds in the top 10%", 0),
    "brier": ("Brier", 4),
    "seconds": ("seconds", 0),
    "megabytes": ("MB", 0),
}
Run = tuple[float | None, np.ndarray, Usage]


def peers_python() -> Path:
    home = HERE.parent / ".benchmarks" / "peers"
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        install = ["-m", "pip", "install", "--quiet", "-r", str(HERE / "peers-requirements.txt")]
        subprocess.run([home / "bin" / "python", *install], check=True)
        (home / "ready").touch()
    return home / "bin" / "python"


def run_claimsift(task: Task, folder: Path, seed: int) -> Run:
    training = "train", folder / "earlier.csv", "--target", task.target, "--seed", seed
    scoring = "score", folder / "model.claimsift", folder / "later.csv"
    steps = [
        measure(*CLAIMSIFT, *training, "--out", folder),
        measure(*CLAIMSIFT, *scoring, "--out", folder / "worklist.csv"),
    ]
    summary = json.loads((folder / "summary.json").read_text("utf-8"))
    probability = pd.read_csv(folder / "worklist.csv")["fraud_probability"].to_numpy()
    usage = Usage(sum(own.seconds for own in steps), max(own.megabytes for own in steps))
    return summary["expected"]["auc"]["value"], probability, usage


def run_peer(python: Path, folder: Path, tool: str, mode: str, seed: int) -> Run:
    usage = measure(python, "-P", HERE / "peer_run.py", folder, tool, mode, seed)
    result = json.loads((folder / "result.json").read_text())
    return result["forecast"], np.array(result["probability"]), usage


def row(name: str, task: Task, runs: list[Run]) -> list[str]:
    results = [
        {"forecast": forecast, **delivered(probability, task.fraud), **vars(usage)}
        for forecast, probability, usage in runs
    ]
    cells = [name]
    for key, (_, digits) in FIGURES.items():
        values = [result[key] for result in results if result[key] is not None]
        mean, low, high = (f"{f(values or [np.nan]):.{digits}f}" for f in (np.mean, min, max))
        spread = f" ({low}–{high})" if low != high and key != "megabytes" else ""
        cells.append(mean + spread if values else "none")
    return cells


def rows(task: Task, python: Path, peers: list[str], seeds: range) -> Iterator[list[str]]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        task.earlier.to_csv(folder / "earlier.csv", index=False)
        task.later.assign(**{task.target: task.earlier[task.target].iloc[0]}).to_csv(
            folder / "later.csv", index=False
        )
        roles = {key: getattr(task, key) for key in ("target", "positive", "time", "identifiers")}
        (folder / "task.json").write_text(json.dumps(roles))
        yield row("claimsift", task, [run_claimsift(task, folder, seed) for seed in seeds])
        for tool in peers:
            for mode in ("defaults", "expert"):
                runs = [run_peer(python, folder, tool, mode, seed) for seed in seeds]
                yield row(f"{tool}, {mode}", task, runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tables", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--python", type=Path, help="an interpreter that already has the peers")
    arguments = parser.parse_args()
    python = arguments.python or peers_python()
    for name in arguments.tables:
        task = TASKS[name]()
        print(f"\n{task.name}: {len(task.later):,} later claims, {task.fraud.sum():,} frauds")
        header = ["tool", *(title for title, _ in FIGURES.values())]
        print_table(header, rows(task, python, arguments.peers, range(arguments.seeds)))


if __name__ == "__main__":
    main()
