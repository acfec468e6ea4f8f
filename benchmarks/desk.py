"""Does the desk stay quick as its store grows? Times its jobs in a small and a large store.

Run as `python -m benchmarks.desk`, and with --postgres for a server that it starts on this machine.
The exit status is 1 if a job takes more than 3 times as long in the large store.
"""

import argparse
import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event

import numpy as np
import pandas as pd
from starlette.testclient import TestClient

import claimsift
from claimsift.demo.exports import as_exported
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims
from claimsift.desk.access.people import add_person
from claimsift.desk.installation import Installation, install
from claimsift.desk.intake import load_claims
from claimsift.desk.storage.store import Store, open_store
from claimsift.scoring.model_file.storage import ModelFiles, read_model_files
from claimsift.web.app import create_app
from claimsift.web.settings import DeskSettings, Service
from tests.postgres_server import programs, running

SMALL, REPEATS, MAX_RATIO = 10_000, 60, 3
PASSWORD = "a password of the benchmark"
_HISTORY, _LOADED_AT_ONCE = 0.8, 200_000


def train(folder: Path) -> ModelFiles:
    """A model with five links and a text, whose own claims are none of the stored ones."""
    claims = as_exported(with_rings(make_claims(6_000, seed=1), 1).claims)
    claims["claim_id"] = "T" + claims["claim_id"]
    roles = {"id": "claim_id", "outcome_date": "closed", "link": "auto", "text": "description"}
    claimsift.train(claims, "fraud", out=folder, model="logistic", capacity="10%", **roles)
    return read_model_files(folder / "model.claimsift")


@contextmanager
def writing_meanwhile(location: str | Path) -> Iterator[list[float]]:
    """Ask for the write lock twice a second, as a busy team would, and list the waits."""
    waits, is_over = [], Event()

    def write() -> None:
        with open_store(location) as store:
            while not is_over.is_set():
                start = time.perf_counter()
                with store.writing():
                    waits.append(time.perf_counter() - start)
                is_over.wait(0.5)

    with ThreadPoolExecutor(1) as thread:
        writer = thread.submit(write)
        try:
            yield waits
        finally:
            is_over.set()
    writer.result()


def fill(
    store: Store, location: str | Path, model: ModelFiles, size: int
) -> tuple[pd.DataFrame, list[dict]]:
    """Store `size` claims. Gives some of them, and later ones to post."""
    claims = with_rings(make_claims(size + REPEATS, seed=2), 2).claims
    old, stored = round(_HISTORY * size), claims[:size]
    start = time.perf_counter()
    install(store, Installation(model, "model.claimsift"), "benchmark")
    with writing_meanwhile(location) as waits:
        for part, history in ((as_exported(stored[:old]), True), (stored[old:], False)):
            part = part if history else part.drop(columns="fraud")
            for first in range(0, len(part), _LOADED_AT_ONCE):
                file = part[first : first + _LOADED_AT_ONCE]
                load_claims(store, file, "benchmark", history=history)
    print(
        f"Stored {size:,} claims in {time.perf_counter() - start:,.0f} s. Another writer waited "
        f"{median(waits):.2f} s at the median, and {max(waits):.1f} s at most.",
        flush=True,
    )
    later = claims[size:].drop(columns="fraud").to_json(orient="records", date_format="iso")
    return stored[stored["phone"].str.len() > 11].sample(REPEATS, random_state=0), json.loads(later)


def jobs(browser: TestClient, sample: pd.DataFrame, later: list[dict]) -> dict[str, Callable]:
    """Whole requests to the application, signed in, without the network."""
    guard = re.search(r'name="guard" value="([^"]*)"', browser.get("/desk/sign-in").text)[1]
    browser.post("/desk/sign-in", data={"guard": guard, "name": "manager", "password": PASSWORD})
    cases = [case["id"] for case in browser.get("/v1/cases").json()["cases"]]

    def shows(words: str, path: str, **query: str) -> None:
        assert words in browser.get(path, params=query).raise_for_status().text

    def found(column: str) -> Callable[[int], None]:
        return lambda turn: shows("CL", "/desk/search", q=sample[column].iloc[turn])

    def post(turn: int) -> None:
        browser.post("/v1/claims", json={"claims": [later[turn]]}).raise_for_status()

    return {
        "The queue": lambda turn: shows(cases[0], "/"),
        "A case": lambda turn: shows(cases[turn], "/desk/claim", id=cases[turn]),
        "A search for an id": found("claim_id"),
        "A search for a phone": found("phone"),
        "A search for a garage": found("garage"),
        "A search for words": lambda turn: shows("CL", "/desk/search", q="mill lane"),
        "A posting of one claim": post,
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
                claims = fill(store, location, model, size)
                add_person(store, "manager", "manager", PASSWORD, "benchmark")
            app = create_app(Service(desk=DeskSettings(str(location))))
            both.append(jobs(stack.enter_context(TestClient(app, "http://localhost")), *claims))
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
    sys.exit(bool(max(ratios) > MAX_RATIO))


if __name__ == "__main__":
    main()
