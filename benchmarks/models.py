"""Every model through `claimsift.train`, on the thesis's claims of 1994–95, judged on 1996.

Run as `python -m benchmarks.models`, with CLAIMSIFT_DATA naming the folder of public data.
Times are CPU seconds of training on one core, and the ratio is to logistic regression's.
"""

import argparse
import time
import warnings

import claimsift
from benchmarks.tables import Task, delivered, print_table, thesis
from claimsift.models.registry import MODEL_NAMES


def measure(name: str, task: Task) -> tuple[list[str], float]:
    start = time.process_time()
    if name == "profile-one-class":
        model = claimsift.train(task.earlier.drop(columns=task.target), model=name, jobs=1)
    else:
        model = claimsift.train(task.earlier, task.target, model=name, jobs=1)
    seconds = time.process_time() - start
    got = delivered(model.score(task.later, reasons="none")["fraud_score"].to_numpy(), task.fraud)
    said = model.expected.get("auc")
    forecast = f"{said.value:.3f}" if said else "none"
    return [name, forecast, f"{got['auc']:.3f}", f"{got['top_tenth']:.0f}"], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=MODEL_NAMES, help="[default: every model]")
    task, names = thesis(), parser.parse_args().names
    warnings.simplefilter("ignore", claimsift.Notice)
    results = {name: measure(name, task) for name in dict.fromkeys(["logistic", *names])}
    unit = results["logistic"][1]
    print_table(
        ("model", "AUC forecast", "AUC in 1996", "frauds in the top 408", "time against logistic"),
        ([*cells, f"{seconds / unit:.1f}"] for cells, seconds in results.values()),
    )
    print(f"\nlogistic took {unit:.1f} s.")


if __name__ == "__main__":
    main()
