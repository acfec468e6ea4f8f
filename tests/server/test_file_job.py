import json
from dataclasses import replace

import numpy as np
import pytest

from claimsift.io.table import ReadOptions
from claimsift.scoring.worklist import WorklistOptions, score_claims
from claimsift.server import page_data
from claimsift.server.documents import TooLarge
from claimsift.server.file_job import FileJob, run_job
from claimsift.server.settings import Limits, Service


@pytest.fixture
def job(trained):
    service = Service(trained.model.read_bytes())
    return FileJob(service, trained.claims, "March.csv", ReadOptions(), WorklistOptions(), False)


def texts(coded):
    return np.array(coded["texts"], object)[coded["codes"]]


@pytest.mark.filterwarnings("ignore::claimsift.findings.Notice")
def test_the_page_gets_the_worklists_own_figures(job, model, trained):
    page, worklist = json.loads(run_job(job)), model.score(trained.claims, reasons="all")
    assert page["probability"] == worklist["fraud_probability"].tolist()
    assert page["saving"] == worklist["expected_saving"].tolist()
    assert worklist["fraud_rank"][page["order"]].tolist() == list(range(1, len(worklist) + 1))
    assert worklist["refer"][page["order"][: page["referred"]]].sum() == worklist["refer"].sum()
    reasons = worklist[["reason_1", "reason_2", "reason_3"]].fillna("").to_numpy()
    assert (texts(page["reasons"]).reshape(-1, 3) == reasons).all()
    assert {c["name"]: list(texts(c)) for c in page["columns"]} == trained.frame.to_dict("list")
    assert page["identifier"] == "claim_id"
    assert page["forecast"]["referred"]["value"] == pytest.approx(
        model.referred_share * len(worklist)
    )


def test_the_bars_add_up_to_the_score_and_include_the_reasons(model, trained, monkeypatch):
    monkeypatch.setattr(page_data, "_BARS", 4)
    page = page_data.page_data(
        score_claims(model, trained.claims, ReadOptions(), WorklistOptions())
    )
    explained = page["bar_parts"].reshape(-1, 4).sum(axis=1) + page["bar_rest"]
    assert np.ptp(page["score"]) > 1
    assert np.ptp(page["score"] - explained) < 0.01
    drawn, reasons = page["bar_inputs"].reshape(-1, 4), texts(page["reasons"]).reshape(-1, 3)
    for inputs, sentences in zip(drawn, reasons, strict=True):
        labels = tuple(f"{model.inputs[position].label} is " for position in inputs)
        assert all(text.startswith((*labels, "No single")) for text in sentences if text)


@pytest.mark.parametrize("limits", [Limits(file_claims=100), Limits(file_cells=1000)])
def test_a_file_past_the_pages_limit_is_refused_by_its_own_name(job, limits):
    error = run_job(replace(job, service=replace(job.service, limits=limits)))
    assert isinstance(error, TooLarge)
    assert error.message.startswith("March.csv has more than 1")
