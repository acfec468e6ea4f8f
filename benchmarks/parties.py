"""Measure `claimsift match` beside Splink: pairwise precision, recall and F1, time and memory.

Run as `python -m benchmarks.parties`. The first run installs Splink in .benchmarks/splink. Both
tools run as whole commands, from a CSV file to a CSV file.
"""

import argparse
import json
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.people import made_up_people, pairwise_scores, public_people, with_relatives
from benchmarks.processes import CLAIMSIFT, HERE, measure, peer_python
from benchmarks.tables import print_table


def febrl_with_relatives() -> pd.DataFrame:
    return with_relatives(public_people("febrl3.csv"), share=0.3)


FILES = {
    "febrl3": partial(public_people, "febrl3.csv"),
    "historical": partial(public_people, "historical.csv.gz"),
    "relatives": febrl_with_relatives,
    "100,000": partial(made_up_people, 100_000),
    "million": partial(made_up_people, 1_000_000),
    "common": partial(made_up_people, 1_000_000, common_share=0.1),
}
# Splink compares every pair with one address, which in this file is five billion pairs.
WITHOUT_SPLINK = ("common",)


def write_inputs(name: str, folder: Path) -> None:
    people = FILES[name]()
    people.to_csv(folder / "people.csv", index=False)
    others = [field for field in ("birth_date", "address", "town", "postcode") if field in people]
    fields = ", ".join(f"{field} = {json.dumps(field)}" for field in others)
    (folder / "parties.toml").write_text(
        f'[[parties]]\nname = "party"\nfields = {{ name = ["given_name", "surname"], {fields} }}\n'
    )


def judge(folder: Path) -> tuple[float, float, float]:
    truth = pd.read_csv(folder / "people.csv", usecols=["person"], dtype=str)["person"]
    found = pd.read_csv(folder / "out.csv", usecols=["party_id"], dtype=str)["party_id"]
    return pairwise_scores(truth, found)


def measure_files(names: list[str], splink: Path) -> Iterator[tuple[str, ...]]:
    # Large frames stay in another process, since a child's peak memory starts at its parent's.
    with ProcessPoolExecutor(1) as helper, TemporaryDirectory() as scratch:
        folder = Path(scratch)
        people, config, out = (folder / name for name in ("people.csv", "parties.toml", "out.csv"))
        commands = {
            "claimsift": (*CLAIMSIFT, "match", people, "--config", config, "--out", out),
            "Splink": (splink, "-P", HERE / "splink_run.py", people, out),
        }
        for name in names:
            helper.submit(write_inputs, name, folder).result()
            for tool, command in commands.items():
                if tool == "Splink" and name in WITHOUT_SPLINK:
                    continue
                usage = measure(*command)
                scores = (f"{score:.3f}" for score in helper.submit(judge, folder).result())
                yield name, tool, *scores, f"{usage.seconds:.1f}", f"{usage.megabytes:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--python", type=Path, help="A Python that already has Splink.")
    asked = parser.parse_args()
    header = ("file", "tool", "precision", "recall", "F1", "seconds", "MB")
    print_table(header, measure_files(asked.files, asked.python or peer_python("splink")))


if __name__ == "__main__":
    main()
