"""Does the desk stay quick as its store grows? Times its jobs in a small and a large store.

Run as `python -m benchmarks.desk`, and with --postgres for a server that it starts on this machine.
The exit status is 1 if a job takes more than 3 times as long in the large store.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import claimsift
from claimsift.demo.exports import as_exported
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims
from claimsift.desk.intake import load_claims, post_claims
from claimsift.desk.models import install_model
from claimsift.desk.queue import case_page
from claimsift.desk.search import search
from claimsift.desk.store import Store, open_store
from claimsift.desk.views import claim_view
from tests.postgres_server import programs, running

SMALL, REPEATS, MOST_RATIO = 10_000, 60, 3
_HISTORY, _LOADED_AT_ONCE = 0.8, 250_000


def train(folder: Path) -> bytes:
    """A model with five links and a text, whose own claims are none of the stored ones."""
    claims = as_exported(with_rings(make_claims(6_000, seed=1), 1).claims)
    claims["claim_id"] = "T" + claims["claim_id"]
    roles = {"id": "claim_id", "outcome_date": "closed", "link": "auto", "text": "description"}
    claimsift.train(claims, "fraud", out=folder, model="logistic", capacity="10%", **roles)
    return (folder / "model.claimsift").read_bytes()


def fill(store: Store, model: bytes, size: int) -> tuple[pd.DataFrame, list[dict]]:
    """Store `size` claims. Gives some of them, and later ones to post."""
    claims = with_rings(make_claims(size + REPEATS, seed=2), 2).claims
    old, stored = round(_HISTORY * size), claims[:size]
    start = time.perf_counter()
    install_model(store, model, "model.claimsift", None, "benchmark")
    for part, history in ((as_exported(stored[:old]), True), (stored[old:], False)):
        part = part if history else part.drop(columns="fraud")
        for first in range(0, len(part), _LOADED_AT_ONCE):
            load_claims(store, part[first : first + _LOADED_AT_ONCE], "benchmark", history=history)
    print(f"Stored {size:,} claims in {time.perf_counter() - start:,.0f} s", flush=True)
    later = claims[size:].drop(columns="fraud").to_json(orient="records", date_format="iso")
    return stored[stored["phone"].str.len() > 11].sample(REPEATS, random_state=0), json.loads(later)


def jobs(store: Store, sample: pd.DataFrame, later: list[dict]) -> dict[str, Callable]:
    cases = [claim.id for claim in case_page(store, limit=REPEATS).items]

    def found(column: str) -> Callable[[int], None]:
        def find(turn: int) -> None:
            assert search(store, sample[column].iloc[turn], limit=10).items

        return find

    return {
        "The queue's first page": lambda turn: case_page(store),
        "A case, with its linked claims": lambda turn: claim_view(store, cases[turn]),
        "A search for an id": found("claim_id"),
        "A search for a phone": found("phone"),
        "A search for a garage": found("garage"),
        "A search for words": lambda turn: search(store, "mill lane", limit=10),
        "A posting of one claim": lambda turn: post_claims(store, [later[turn]], "benchmark"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claims", type=int, default=1_000_000)
    parser.add_argument("--postgres", action="store_true")
    given = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        server = stack.enter_context(running(programs())) if given.postgres else None
        model, both = train(folder), []
        for name, size in (("small", SMALL), ("large", given.claims)):
            location = server.new_database(name) if server else folder / f"{name}.db"
            with open_store(location, create=True) as store:
                claims = fill(store, model, size)
            # Opened anew, a store remembers nothing of its filling.
            both.append(jobs(stack.enter_context(open_store(location)), *claims))
        print(f"\n| job | {SMALL:,} claims | {given.claims:,} claims | ratio |\n|---|--:|--:|--:|")
        ratios = []
        for name in both[0]:
            took = np.empty((REPEATS, 2))
            # The stores take turns, so that a busy machine slows both alike.
            for turn, side in np.ndindex(took.shape):
                start = time.perf_counter()
                both[side][name](turn)
                took[turn, side] = 1000 * (time.perf_counter() - start)
            small, large = map(median, took.T)
            ratios.append(large / small)
            print(f"| {name} | {small:.1f} ms | {large:.1f} ms | {ratios[-1]:.2f} |", flush=True)
    sys.exit(bool(max(ratios) > MOST_RATIO))


if __name__ == "__main__":
    main()
