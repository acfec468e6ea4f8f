"""Reading and typing claims, beside a plain pandas.read_csv of the same file.

Run as `python -m benchmarks.reading`. Each measurement has a process of its own; times leave out
the imports and are the best of five, and memory is that process's peak.
"""

import argparse
import multiprocessing
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from claimsift.reading.columns.column import ColumnType
from claimsift.reading.columns.kinds import infer_columns, read_columns
from claimsift.reading.columns.stream import stream_columns
from claimsift.reading.sources.reader import read_table, table_from_records

COLUMNS = 33
REQUESTS = 1_000
REPEATS = 5
# For each way of saving: how pandas writes it, and what pandas is told when it reads.
STYLES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "plain": ({}, {}),
    "every field quoted": ({"quoting": 1}, {}),
    "semicolons, decimal commas, day first": (
        {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"},
        {"sep": ";", "decimal": ","},
    ),
}


def write_claims(path: Path, rows: int, style: dict[str, Any]) -> None:
    from claimsift.demo.synthetic import make_claims

    extra = COLUMNS - make_claims(10).claims.shape[1]
    make_claims(rows, extra_columns=extra).claims.to_csv(path, index=False, **style)


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds by the clock, and of CPU."""
    clock, cpu = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - clock, time.process_time() - cpu


def with_pandas(path: Path, told: dict[str, Any]) -> tuple[float, float]:
    import pandas as pd

    return timed(lambda: pd.read_csv(path, **told))


def whole(path: Path) -> tuple[float, float]:
    return timed(lambda: infer_columns(read_table(path, expect=["fraud"])))


def column_types(path: Path) -> list[ColumnType]:
    return [column.type for column in infer_columns(read_table(path)).columns.values()]


def streamed(path: Path, types: list[ColumnType]) -> float:
    start = time.process_time()
    for _ in stream_columns(path, types):
        pass
    return time.process_time() - start


def one_claim(path: Path, types: list[ColumnType]) -> float:
    import pandas as pd

    records: Any = pd.read_csv(path, nrows=REQUESTS).to_dict("records")
    names = [kind.name for kind in types]
    start = time.process_time()
    for record in records:
        read_columns(table_from_records([record], names), types)
    return (time.process_time() - start) / len(records)


def _with_peak(job: Callable[..., Any], *arguments: Any) -> tuple[Any, str]:
    result = job(*arguments)
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return result, f"{int(peak[1]) / 1024:,.0f}" if peak else "not known"


def alone(job: Callable[..., Any], *arguments: Any) -> tuple[Any, str]:
    """The job's result, and the peak megabytes of its process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, job, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="100,000 claims, not a million")
    rows = 100_000 if parser.parse_args().quick else 1_000_000
    print(f"{rows:,} synthetic claims of {COLUMNS} columns\n")
    print("| file | pandas s | claimsift s | ratio | CPU ratio | pandas MB | claimsift MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"claims-{index}.csv") for index in range(len(STYLES))]
        for path, (name, (style, told)) in zip(paths, STYLES.items(), strict=True):
            alone(write_claims, path, rows, style)
            runs = [(alone(with_pandas, path, told), alone(whole, path)) for _ in range(REPEATS)]
            (peer, peer_peak), (ours, peak) = map(min, zip(*runs, strict=True))
            figures = peer[0], ours[0], ours[0] / peer[0], ours[1] / peer[1]
            times = " | ".join(f"{figure:.2f}" for figure in figures)
            print(f"| {name} | {times} | {peer_peak} | {peak} |")
        types, _ = alone(column_types, paths[0])
        seconds, peak = alone(streamed, paths[0], types)
        print("\n| reading a model's columns | CPU time | MB |\n|---|--:|--:|")
        print(f"| the plain file, in batches | {seconds:.2f} s | {peak} |")
        print(f"| one JSON claim | {1000 * alone(one_claim, paths[0], types)[0]:.2f} ms | |")


if __name__ == "__main__":
    main()
