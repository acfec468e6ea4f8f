"""A server that is killed under load has lost nothing that it acknowledged."""

import itertools
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from claimsift.demo import desk as demo
from claimsift.demo.people import PARTIES
from claimsift.desk.storage.store import open_store
from claimsift.desk.verification import verify
from claimsift.desk.views import claim_view
from claimsift.reading.sources.reader import read_table

from .conftest import TOKEN

CALLERS, IN_A_REQUEST, BEFORE_THE_KILL = 4, 3, 24
PARTY_COLUMNS = [column for party in PARTIES for column in party["fields"].values()]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.slow
def test_kill_9_loses_no_acknowledged_write(
    database, request, serving, demo_folder, tmp_path, suspect
):
    postgres = request.getfixturevalue("postgres") if database == "postgresql" else None
    location = postgres.new_database("killed") if postgres else tmp_path / "desk.db"
    scores, settled, busy = {}, [], threading.Event()

    def write(server, caller):
        with suppress(httpx.TransportError):
            for turn in itertools.count():
                ids = [f"{caller}x{turn}/{place}" for place in range(IN_A_REQUEST)]
                # The claims share nothing, so that none is scored again for a later one.
                alone = dict.fromkeys(("policyholder", "account", *PARTY_COLUMNS))
                claims = [suspect | alone | {"claim_id": name} for name in ids]
                answer = server.client.post("/v1/claims", json={"claims": claims})
                for claim in answer.raise_for_status().json()["claims"]:
                    scores[claim["id"]] = claim["fraud_score"]
                found = {"outcome": "honest", "note": f"Seen {ids[0]}"}
                server.client.put(f"/v1/claims/{ids[0]}/outcome", json=found).raise_for_status()
                settled.append(ids[0])
                if len(settled) >= BEFORE_THE_KILL:
                    busy.set()

    flags = "--store", location, "--rules", demo_folder / demo.RULES
    with (
        serving(*flags, token=TOKEN, model=demo_folder / demo.MODEL) as server,
        ThreadPoolExecutor(CALLERS) as pool,
    ):
        server.client.headers["Authorization"] = f"Bearer {TOKEN}"
        callers = [pool.submit(write, server, caller) for caller in range(CALLERS)]
        was_busy = busy.wait(120)
        os.killpg(server.process.pid, signal.SIGKILL)
        if postgres:
            postgres.crash()
            postgres.start()
    assert [caller.exception() for caller in callers] == [None] * CALLERS and was_busy

    stored = read_table(location).cells["claim_id"].to_pylist()
    assert set(scores) <= set(stored)
    # A request that was under way is there whole, or not at all.
    assert len(stored) == IN_A_REQUEST * len({name.partition("/")[0] for name in stored})
    with open_store(location) as store:
        assert verify(store).differences == []
        views = {name: claim_view(store, name) for name in stored}
    assert all(view.claim.case for view in views.values())
    assert {name: views[name].claim.answer["fraud_score"] for name in scores} == scores
    for name in settled:
        assert views[name].claim.outcome == "honest"
        assert views[name].events[-1].details["note"] == f"Seen {name}"
